#!/usr/bin/env python3
"""Sends numbered lines through a real cluster while faults strike it, and checks that none is lost.

It judges no times; the benchmark "chaos" of run.py does. Exit status: 0 if all held, 1 if not,
2 for wrong usage, and 77 if the scenario needs network namespaces and they are not permitted.
"""

import argparse
import sys
from pathlib import Path

from harness.errors import exit_status_of
from testbed.scenarios import FULL, SCENARIOS, SHORT, run_scenario


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("--build-dir", type=Path, required=True, help="a build of the target bora_chaos")
    parser.add_argument("--seed", type=int, default=1, help="chooses faults, victims and sizes (default: 1)")
    parser.add_argument("--short", action="store_true", help="shorter outages and timeouts, and fewer mixed faults")
    arguments = parser.parse_args()
    program, topology = (arguments.build_dir.resolve() / path for path in ("bin/bora", "bench/numbered_lines.so"))
    if not (program.is_file() and topology.is_file()):
        parser.error(f"build the target bora_chaos in {arguments.build_dir} first")

    sizes = SHORT if arguments.short else FULL
    return exit_status_of("chaos", lambda: run_scenario(arguments.scenario, program, topology, sizes, arguments.seed))


if __name__ == "__main__":
    sys.exit(main())
