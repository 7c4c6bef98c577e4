"""Latency over one keyed hop at a steady rate, from when each event was due."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from harness.bench import Bench
from harness.errors import expect_equal
from harness.process import Record
from harness.report import Row, Target
from harness.turns import FLINK, Runs, Trial, measure

RATE = 100_000
FLINK_BUFFER_TIMEOUT_MS = 0  # it flushes after every record


def percentile_ms(histogram: Counter[int], fraction: float) -> float:
    """By the same rank as flink/Meter.java."""
    micros = sorted(histogram)
    ranks = list(accumulate(histogram[value] for value in micros))
    return micros[bisect_right(ranks, int(ranks[-1] * fraction))] / 1000


def run_bora(bench: Bench) -> Record:
    with bench.start_bora("latency", RATE, bench.sizes.seconds) as process:
        tasks = process.finish()
    events = RATE * bench.sizes.seconds
    checksum = sum(task["checksum"] for task in tasks)
    expect_equal("the number of events", {"Bora": sum(task["events"] for task in tasks), "the schedule": events})
    expect_equal("the latency run's checksum", {"Bora": checksum, "the schedule": events * (events - 1) // 2})
    histogram: Counter[int] = Counter()
    for task in tasks:
        histogram.update({int(micros): count for micros, count in task["histogram_us"].items()})
    return {"checksum": checksum, "p50_ms": percentile_ms(histogram, 0.5), "p99_ms": percentile_ms(histogram, 0.99)}


def run_flink(bench: Bench) -> Record:
    return bench.run_flink("latency", RATE, bench.sizes.seconds, FLINK_BUFFER_TIMEOUT_MS)


@measure(Trial("latency", "Bora", run_bora), Trial("latency", FLINK, run_flink))
def percentiles(bora: Runs, flink: Runs) -> Iterator[Row]:
    for name, target in (("p50", None), ("p99", Target("under", 1, of_peer=True))):
        ours, theirs = ([one[f"{name}_ms"] for one in runs] for runs in (bora, flink))
        yield Row(f"Latency at {RATE:,} tuples/s, {name}", "ms", ours, theirs, target)
