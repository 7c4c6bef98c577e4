"""Memory while spouts face a bolt that has stopped."""

from collections.abc import Iterator
from itertools import product

from harness import memory
from harness.bench import Bench
from harness.process import Sample
from harness.report import Row

# The trickle is slow enough that batches leave nearly empty, and fast enough to reach every limit
# in the first half of a run.
RATES = {"flat-out": 0, "trickling": 10_000}
GUARANTEES = {"on": "at-least-once", "off": "at-most-once"}


def run(bench: Bench) -> Iterator[Row]:
    for pace, acks in product(RATES, GUARANTEES):
        case = f"{pace} spout, stalled bolt, acks {acks}"
        runs: list[list[Sample]] = []
        for _ in bench.each_round(case):
            with bench.start_bora("stalled", RATES[pace], config=[f"topology.guarantee={GUARANTEES[acks]}"]) as process:
                process.await_record()
                runs.append(process.observe(bench.sizes.seconds))
        yield Row(f"Peak memory, {case}", "MB", [samples[-1].peak_mb for samples in runs], (), memory.PEAK)
        yield Row("  growth in the second half", "MB", [memory.growth_mb(samples) for samples in runs], (), memory.FLAT)
