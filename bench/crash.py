#!/usr/bin/env python3
"""Kills a running count under exactly-once again and again, and checks that each line comes out once.

Exit status: 0 if all held, 1 if not, and 2 for wrong usage.
"""

import argparse
import sys
from itertools import product
from pathlib import Path

from crashes.trials import PLACES, STORES, TOPOLOGIES, Trial, run_trials
from harness.bench import FULL
from harness.errors import exit_status_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True, help="a build of the target bora_chaos")
    parser.add_argument("--topology", choices=TOPOLOGIES, help="(default: both)")
    parser.add_argument("--store", choices=STORES, help="(default: both)")
    parser.add_argument("--place", choices=PLACES, help="(default: both)")
    parser.add_argument("--kills", type=int, default=FULL.kills, help=f"in each run (default: {FULL.kills})")
    parser.add_argument("--seed", type=int, default=1, help="chooses the text, moments and victims (default: 1)")
    arguments = parser.parse_args()
    build_dir = arguments.build_dir.resolve()
    if not all((build_dir / path).is_file() for path in ("bin/bora", "bench/awkward_count.so")):
        parser.error(f"build the target bora_chaos in {arguments.build_dir} first")
    if arguments.kills < 1:
        parser.error("--kills must be at least 1")

    asked = [(arguments.topology, TOPOLOGIES), (arguments.store, STORES), (arguments.place, PLACES)]
    trials = [Trial(*choice) for choice in product(*([one] if one else every for one, every in asked))]
    return exit_status_of("crash", lambda: run_trials(build_dir, trials, arguments.kills, arguments.seed))


if __name__ == "__main__":
    sys.exit(main())
