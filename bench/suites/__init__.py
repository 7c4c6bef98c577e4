"""The benchmarks, by the names that run.py takes. Each module runs one and returns its rows."""

from collections.abc import Callable, Iterable

from harness.bench import Bench
from harness.report import Row
from suites import (
    chaos,
    checkpoint_time,
    cluster_start,
    cluster_word_count,
    csv_speed,
    exactly_once,
    flights,
    idle,
    kafka,
    large_state,
    latency,
    managed_word_count,
    metrics,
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

SUITES: dict[str, Callable[[Bench], Iterable[Row]]] = {
    "word_count": word_count.run,
    "latency": latency.run,
    "stalled": stalled.run,
    "idle": idle.run,
    "steady": steady.run,
    "metrics": metrics.run,
    "managed_word_count": managed_word_count.run,
    "checkpoint_time": checkpoint_time.run,
    "large_state": large_state.run,
    "ysb": ysb.run,
    "sliding": sliding.run,
    "csv": csv_speed.run,
    "window_memory": window_memory.run,
    "flights": flights.run,
    "sql": sql_group_by.run,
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
    "cluster_word_count": cluster_word_count.run,
    "scheduler": scheduler.run,
    "chaos": chaos.run,
    "exactly-once": exactly_once.run,
}


def suites_named(name: str) -> list[str]:
    """What comes before a dot stands for all its parts."""
    return [suite for suite in SUITES if name in (suite, suite.partition(".")[0])]
