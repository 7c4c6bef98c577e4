"""The Yahoo streaming benchmark: a filter, a lookup and a keyed window of event time."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.errors import expect_equal
from harness.process import Record, megabytes
from harness.report import Row, Target
from harness.windows import run_checked


def speeds(runs: list[Record]) -> list[float]:
    return [one["events_per_second"] / 1e6 for one in runs]


def run(bench: Bench) -> Iterator[Row]:
    bora: dict[str, list[Record]] = {name: [] for name in ("acked", "staged", "stream", "stream-of-spout", "chained")}
    flink: list[Record] = []
    for _ in bench.each_round("YSB"):
        for layout, runs in bora.items():
            runs.append(run_checked(bench, "ysb", bench.sizes.events, layout))
        if bench.with_flink:
            flink.append(bench.run_flink("ysb", bench.sizes.events))
            expect_equal("YSB's checksum", {"Bora": bora["chained"][-1]["checksum"], "Flink": flink[-1]["checksum"]})

    yield Row("YSB", "M events/s", speeds(bora["chained"]), speeds(flink), Target("at least", 2, of_peer=True))
    yield Row("  with acking on", "M events/s", speeds(bora["acked"]), speeds(flink))
    yield Row("  with the filter and lookup in a bolt", "M events/s", speeds(bora["staged"]), speeds(flink))
    four_times = Target("at least", 4, of_peer=True)
    yield Row("YSB in the stream API", "M events/s", speeds(bora["stream"]), speeds(flink), four_times)
    yield Row("  with each event a spout's tuple", "M events/s", speeds(bora["stream-of-spout"]), speeds(flink))
    yield Row(
        "Peak memory, YSB",
        "MB",
        [megabytes(one["peak_rss_kb"]) for one in bora["chained"]],
        [megabytes(one["peak_rss_kb"]) for one in flink],
    )
