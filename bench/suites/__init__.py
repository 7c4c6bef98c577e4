"""The benchmarks, by the names that run.py takes. Each gives rows of the table."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from harness.bench import Bench
from harness.report import Row
from harness.turns import Measure, take_turns
from suites import (
    chaos,
    checkpoint_time,
    cluster_start,
    csv_speed,
    exactly_once,
    flights,
    idle,
    kafka,
    large_state,
    large_tuples,
    latency,
    metrics,
    nexmark,
    python_bolt,
    scheduler,
    sliding,
    sql_group_by,
    stalled,
    steady,
    window_memory,
    word_count,
    ysb,
)
from suites.accuracy import coverage, error_goal, rare_groups, sketches, speed, surge, words

SUITES: dict[str, Measure | Callable[[Bench], Iterable[Row]]] = {
    "speed.word_count": word_count.acked,
    "speed.exactly_once": word_count.exactly_once,
    "speed.workers": word_count.two_workers,
    "speed.parallelism": word_count.parallelism,
    "speed.combining": word_count.in_streams,
    "speed.ysb": ysb.in_streams,
    "speed.latency": latency.percentiles,
    "speed.keys": word_count.many_keys,
    "speed.large_tuples": large_tuples.kilobyte,
    "speed.ten_times": word_count.ten_times,
    "footprint": word_count.footprint,
    "stalled": stalled.run,
    "idle": idle.run,
    "steady": steady.run,
    "metrics": metrics.run,
    "at_least_once": word_count.at_least_once,
    "checkpoint_time": checkpoint_time.run,
    "large_state": large_state.run,
    "ysb": ysb.other_layouts,
    "sliding": sliding.run,
    "csv": csv_speed.run,
    "window_memory": window_memory.run,
    "flights": flights.run,
    "sql": sql_group_by.run,
    "nexmark": nexmark.run,
    "kafka": kafka.run,
    "python_bolt": python_bolt.run,
    "accuracy.coverage": coverage.run,
    "accuracy.words": words.run,
    "accuracy.error_goal": error_goal.run,
    "accuracy.surge": surge.run,
    "accuracy.speed": speed.run,
    "accuracy.rare_groups": rare_groups.run,
    "accuracy.sketches": sketches.run,
    "cluster_start": cluster_start.run,
    "scheduler": scheduler.run,
    "chaos": chaos.run,
    "exactly-once": exactly_once.run,
}


def suites_named(name: str) -> list[str]:
    """What comes before a dot stands for all its parts."""
    return [suite for suite in SUITES if name in (suite, suite.partition(".")[0])]


def run_suites(bench: Bench, names: Sequence[str]) -> Iterator[Row]:
    """The measures among them come first and together, so that they share runs."""
    suites = [SUITES[name] for name in dict.fromkeys(names)]
    yield from take_turns(bench, [suite for suite in suites if isinstance(suite, Measure)])
    for suite in suites:
        if not isinstance(suite, Measure):
            yield from suite(bench)
