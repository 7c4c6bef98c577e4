"""CPU while 200 executors have nothing to do."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.process import cpu_percent
from harness.report import Row, Target

SHAPES = {"1 spout and 200 bolts": (1, 200), "100 spouts and 100 bolts": (100, 100)}


def run(bench: Bench) -> Iterator[Row]:
    for shape, (spouts, bolts) in SHAPES.items():
        figures = []
        for _ in bench.each_round(f"idle, {shape}"):
            with bench.start_bora("idle", spouts, bolts) as process:
                process.await_record()
                process.observe(bench.sizes.seconds / 5)  # threads start, and empty spouts back off
                figures.append(cpu_percent(process.observe(bench.sizes.seconds)))
        yield Row(f"CPU idle, {shape}", "% of a core", figures, (), Target("under", 2))
