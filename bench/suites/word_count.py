"""The word counts of the speed table, and what else their runs tell."""

from collections.abc import Callable, Iterator
from statistics import mean, median

from harness import memory
from harness.bench import Bench
from harness.process import Record, megabytes
from harness.report import Row, Target
from harness.turns import FLINK, Runs, Trial, measure, millions_a_second
from harness.word_counts import WordCount

Way = Callable[[WordCount], Record]

UNIT = "M words/s"
# Tasks of the spout, the split and the count.
TUTORIAL = (5, 8, 12)
DEFAULT = (2, 2, 2)
OTHER_SETTINGS = [(1, 1, 1), (1, 2, 2)]


def on_book(workload: str, scale: float) -> Callable[[str, Way], Trial]:
    return lambda system, way: Trial(
        workload, system, lambda bench: way(WordCount(bench, bench.text, int(scale * bench.sizes.words)))
    )


def on_many_keys(system: str, way: Way) -> Trial:
    def run(bench: Bench) -> Record:
        return way(WordCount(bench, bench.many_keys_text, bench.sizes.words // 4))

    return Trial("word count of many keys", system, run)


plain = on_book("word count", 1)
with_checkpoints = on_book("word count with checkpoints", 1.5)  # so that the timed half has several
combining = on_book("combining word count", 2)


def with_tasks(tasks: tuple[int, int, int]) -> Trial:
    return plain(f"Bora with parallelism {tasks}", lambda count: count.in_bolts(tasks=tasks))


def seconds_a_word(one: Record) -> float:
    return float((one["end"] - one["first"]) / one["words"])


def run_tenths(bench: Bench) -> Record:
    """Ten runs, which together last as long as the whole, and so meet as much of the machine's noise."""
    runs = [WordCount(bench, bench.text, bench.sizes.words // 10).in_bolts() for _ in range(10)]
    return {
        "seconds_a_word": mean(map(seconds_a_word, runs)),
        "peak_rss_kb": median(one["peak_rss_kb"] for one in runs),
    }


BORA = plain("Bora", WordCount.in_bolts)
PEER = plain(FLINK, WordCount.in_flink)
CHECKPOINTED_PEER = with_checkpoints(FLINK, WordCount.in_flink_with_checkpoints)


def beside_flink(name: str, bora: Runs, flink: Runs, times: float | None = None) -> Row:
    target = None if times is None else Target("at least", times, of_peer=True)
    return Row(name, UNIT, millions_a_second(bora), millions_a_second(flink), target)


def percent_of(runs: Runs, others: Runs) -> list[float]:
    return [100 * one["events_per_second"] / other["events_per_second"] for one, other in zip(runs, others)]


def peaks_mb(runs: Runs) -> list[float]:
    return [megabytes(one["peak_rss_kb"]) for one in runs]


@measure(BORA, PEER, plain("the ceiling", WordCount.by_hand))
def acked(bora: Runs, flink: Runs, ceiling: Runs) -> Iterator[Row]:
    yield beside_flink("Word count, acked", bora, flink, 3)
    yield beside_flink("  the hand-written ceiling", ceiling, flink)
    yield Row("  Bora, of the ceiling", "%", percent_of(bora, ceiling))


@measure(with_checkpoints("Bora", lambda count: count.with_checkpoints("exactly-once")), CHECKPOINTED_PEER)
def exactly_once(bora: Runs, flink: Runs) -> Iterator[Row]:
    yield beside_flink("Word count on managed state, exactly-once", bora, flink, 3)


@measure(
    with_checkpoints("Bora, at-least-once", lambda count: count.with_checkpoints("at-least-once")), CHECKPOINTED_PEER
)
def at_least_once(bora: Runs, flink: Runs) -> Iterator[Row]:
    yield beside_flink("Word count on managed state, at-least-once", bora, flink)


@measure(plain("Bora on two workers", WordCount.on_workers), PEER)
def two_workers(bora: Runs, flink: Runs) -> Iterator[Row]:
    yield beside_flink("Word count on two workers, acked, with CURVE", bora, flink, 1.5)


@measure(with_tasks(TUTORIAL), BORA, *map(with_tasks, OTHER_SETTINGS))
def parallelism(tutorial: Runs, *others: Runs) -> Iterator[Row]:
    settings = dict(zip([TUTORIAL, DEFAULT, *OTHER_SETTINGS], [tutorial, *others]))
    best = max(settings, key=lambda tasks: median(millions_a_second(settings[tasks])))
    yield Row("Word count with parallelism {}, {} and {}".format(*TUTORIAL), UNIT, millions_a_second(tutorial))
    name = "  of the best setting: {}, {} and {}".format(*best)
    yield Row(name, "%", percent_of(tutorial, settings[best]), (), Target("at least", 70))


@measure(combining("Bora", WordCount.in_streams), combining(FLINK, WordCount.in_flink_combining))
def in_streams(bora: Runs, flink: Runs) -> Iterator[Row]:
    yield beside_flink("Word count in the stream API, combining", bora, flink, 3)


@measure(
    on_many_keys("Bora", WordCount.in_bolts),
    on_many_keys(FLINK, WordCount.in_flink),
    on_many_keys("Bora on managed state", lambda count: count.in_bolts("managed")),
)
def many_keys(bora: Runs, flink: Runs, managed: Runs) -> Iterator[Row]:
    yield beside_flink("Word count of a million distinct keys, acked", bora, flink, 2)
    yield beside_flink("  on managed state", managed, flink, 2)


@measure(BORA, Trial(BORA.workload, "Bora on tenths", run_tenths, has_own_input=True))
def ten_times(whole: Runs, part: Runs) -> Iterator[Row]:
    # By the word, since whole passes do not make exactly a tenth.
    times = [10 * seconds_a_word(large) / small["seconds_a_word"] for large, small in zip(whole, part)]
    yield Row("Ten times the input: time", "times", times, (), Target("at most", 11))
    more = [large - small for large, small in zip(peaks_mb(whole), peaks_mb(part))]
    yield Row("  more peak memory", "MB", more, (), memory.FLAT)


@measure(BORA, PEER)
def footprint(bora: Runs, flink: Runs) -> Iterator[Row]:
    yield Row("Peak memory, word count", "MB", peaks_mb(bora), peaks_mb(flink), memory.PEAK)
    yield Row("  growth in the second half", "MB", [memory.growth_mb(one["samples"]) for one in bora], (), memory.FLAT)
    ours, theirs = ([one["first_record_ms"] for one in runs] for runs in (bora, flink))
    yield Row("Process start to first tuple", "ms", ours, theirs, Target("under", 100))
