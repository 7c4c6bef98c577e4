"""What metrics cost: the word count with latencies timed and all figures read each second, and with neither."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.errors import BenchError
from harness.report import Row, Target
from harness.word_counts import WordCount


def words_per_second(bench: Bench, watched: bool) -> float:
    count = WordCount(bench, bench.text, bench.sizes.words)
    config = ["bench.watched=true"] if watched else ["topology.metrics.latencies=false"]
    with bench.start_bora("word_count", bench.text.path, count.passes, 0, "map", config=config) as process:
        records = process.finish()
    if watched and not any(record.get("percentiles") for record in records):
        raise BenchError("the word count gave no latencies, so their cost was not measured")
    return float(count.sum_of_tasks([record for record in records if "words" in record])["events_per_second"])


def run(bench: Bench) -> Iterator[Row]:
    speeds: dict[bool, list[float]] = {True: [], False: []}
    for _ in bench.each_round("metrics"):
        # In this order, a machine that speeds up or slows down favours neither.
        turns = [(watched, words_per_second(bench, watched)) for watched in (True, False, False, True)]
        for side, rounds in speeds.items():
            rounds.append(sum(speed for watched, speed in turns if watched == side) / 2)

    yield Row("Word count with metrics, read each second", "M words/s", [speed / 1e6 for speed in speeds[True]])
    yield Row("  neither timed nor read", "M words/s", [speed / 1e6 for speed in speeds[False]])
    ratios = [100 * watched / bare for watched, bare in zip(speeds[True], speeds[False])]
    yield Row("  the first, of the second", "%", ratios, (), Target("at least", 97))
