#!/usr/bin/env python3
"""Abuses a real cluster for a long time, and checks that nothing is lost, repeated or leaked.

Exit status: 0 if all held, 1 if not, 2 for wrong usage, and 77 if namespaces are not permitted.
"""

import argparse
import sys
from pathlib import Path

from harness.errors import exit_status_of
from soaks.faults import FAULTS
from soaks.run import Plan, run_soak

MOST_MINUTES = 720  # the at-least-once output stays on a small disk


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True, help="a build of the target bora_soak")
    parser.add_argument("--minutes", type=float, default=30, help="the least time that it runs (default: 30)")
    parser.add_argument("--rounds", type=int, help="of submit and kill (default: 200 for each 30 minutes)")
    parser.add_argument("--seed", type=int, default=1, help="chooses faults, victims and rounds (default: 1)")
    parser.add_argument("--fault", action="append", choices=FAULTS, help="only this one; it may be repeated")
    arguments = parser.parse_args()
    program, library = (arguments.build_dir.resolve() / path for path in ("bin/bora", "bench/soak.so"))
    if not (program.is_file() and library.is_file()):
        parser.error(f"build the target bora_soak in {arguments.build_dir} first")
    if not 0 < arguments.minutes <= MOST_MINUTES:
        parser.error(f"--minutes must be above 0 and at most {MOST_MINUTES}")
    rounds = round(arguments.minutes * 200 / 30) if arguments.rounds is None else arguments.rounds
    if rounds < 0:
        parser.error("--rounds must not be negative")

    plan = Plan(arguments.minutes, rounds, arguments.seed, arguments.fault or list(FAULTS))
    return exit_status_of("soak", lambda: run_soak(program, library, plan))


if __name__ == "__main__":
    sys.exit(main())
