"""The time that the scheduler takes to place a large topology on simulated supervisors."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.process import Process
from harness.report import Row, Target


def run(bench: Bench) -> Iterator[Row]:
    seconds = []
    for _ in bench.each_round("scheduler"):
        with Process("the scheduler", [bench.built("bench/scheduler_speed")]) as process:
            seconds.append(process.finish()[-1]["seconds"])
    yield Row("Placing 10,000 executors on 500 supervisors", "s", seconds, (), Target("under", 1))
