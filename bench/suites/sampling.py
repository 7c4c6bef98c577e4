"""How often the 95% intervals of sampled word counts hold the true count."""

import sys
from collections.abc import Iterator

from harness.bench import Bench
from harness.process import Process
from harness.report import Row, Target


def run(bench: Bench) -> Iterator[Row]:
    seeds = bench.sizes.seeds
    print(f"sampling, {seeds:,} seeds", file=sys.stderr)
    # The seeds are fixed, so further rounds would give the same figure.
    with Process("sampling_coverage", [bench.built("bench/sampling_coverage"), bench.text.path, seeds]) as process:
        result = process.finish()[-1]
    measure = f"Coverage, 5% of lines, {seeds:,} seeds, {result['intervals']:,} intervals"
    yield Row(measure, "%", [100 * result["coverage"]], (), Target("at least", 93))
