"""Whether a goal of 2% at 95% is kept while the data drifts, and at what cost."""

import sys
from collections.abc import Iterator

from harness.bench import Bench
from harness.report import Row, Target
from suites.accuracy.trials import run_together

DRIFTS = {
    "waves": "a mean in waves",
    "steps": "a mean in steps",
    "skew": "a skewed mean in waves",
    "sum": "a sum in waves",
}
SEEDS_AT_ONCE = 2  # each keeps to the clock, and leaves most of a core idle


def run(bench: Bench) -> Iterator[Row]:
    seeds = range(max(bench.sizes.seeds // 100, 1))
    windows: dict[str, list[dict[str, float]]] = {drift: [] for drift in DRIFTS}
    for first in seeds[::SEEDS_AT_ONCE]:
        print(f"error goal, seed {first + 1} of {len(seeds)}", file=sys.stderr)
        trials = [("error_goal", drift, seed) for seed in seeds[first:][:SEEDS_AT_ONCE] for drift in DRIFTS]
        for (_, drift, _), records in zip(trials, run_together(bench, trials)):
            windows[drift] += records

    for drift, name in DRIFTS.items():
        count = len(windows[drift])
        total = {key: sum(window[key] for window in windows[drift]) for key in windows[drift][0]}
        within, reported = 100 * total["within"] / count, 100 * total["goal_met"] / count
        yield Row(f"Goal of 2%, {name}: within it, of {count:,} windows", "%", [within], (), Target("at least", 95))
        yield Row("  rows that say `goal_met`", "%", [reported])
        cost = total["sample"] / total["hindsight"]
        kept = total["sample"] / total["rows"]
        yield Row(f"  sample ({kept:.0%} of the input) over hindsight's", "x", [cost], (), Target("at most", 3))
