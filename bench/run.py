#!/usr/bin/env python3
"""Runs Bora and Flink in turns, and prints each measure beside its target.

Exit status: 0 if every run was correct, whether or not it met its target; 1 if a run failed or
checksums differ; 2 for wrong usage.
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.bench import FULL, QUICK, Bench
from harness.errors import exit_status_of
from harness.report import Row, format_table
from suites import SUITES, run_suites, suites_named

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = f"of {', '.join(SUITES)}; speed and accuracy are all their parts (default: all)"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    parser.add_argument("--build-dir", type=Path, required=True, help="a release build of the target bora_bench")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="real data sets (default: ../shared/data)")
    parser.add_argument("--text", type=Path, help="a book in UTF-8 (default: moby_dick.txt among the data)")
    parser.add_argument(
        "--flights",
        type=Path,
        default=os.environ.get("BORA_FLIGHTS") or None,
        help="for flights: a CSV file with dep_ts, carrier and arr_delay (default: $BORA_FLIGHTS)",
    )
    parser.add_argument("--rounds", type=int, default=5, help="runs to take the median of (default: 5)")
    parser.add_argument("--no-flink", action="store_true", help="measure Bora alone")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, which only show that everything runs")
    parser.add_argument("--seed", type=int, default=1, help="for exactly-once and nexmark (default: 1)")
    parser.add_argument("--kills", type=int, help=f"for exactly-once: in each run (default: {FULL.kills})")
    parser.add_argument("--seeds", type=int, help=f"for accuracy: runs of each case (default: {FULL.seeds})")
    parser.add_argument("--plots", type=Path, help="for accuracy.speed: a folder for its plots, such as docs/img")
    arguments = parser.parse_intermixed_args()

    for name in arguments.names:
        if not suites_named(name):
            parser.error(f"there is no benchmark '{name}'; choose from {', '.join(SUITES)}")
    for option in ("rounds", "kills", "seeds"):
        if (number := getattr(arguments, option)) is not None and number < 1:
            parser.error(f"--{option} must be at least 1")
    if arguments.text is None and (book := arguments.data / "moby_dick.txt").is_file():
        arguments.text = book
    return arguments


def bench_for(arguments: argparse.Namespace, scratch_dir: Path) -> Bench:
    sizes = QUICK if arguments.quick else FULL
    return Bench(
        build_dir=arguments.build_dir.resolve(),
        scratch_dir=scratch_dir,
        text_path=arguments.text,
        flights_path=arguments.flights,
        data_dir=arguments.data,
        plots_dir=arguments.plots,
        rounds=arguments.rounds,
        sizes=replace(sizes, seeds=arguments.seeds or sizes.seeds),
        with_flink=not arguments.no_flink,
        seed=arguments.seed,
        kills=arguments.kills or sizes.kills,
    )


def run(arguments: argparse.Namespace) -> None:
    names = [suite for name in arguments.names for suite in suites_named(name)] or list(SUITES)
    rows: list[Row] = []
    try:
        with TemporaryDirectory(prefix="bora-bench-") as scratch:
            rows.extend(run_suites(bench_for(arguments, Path(scratch)), names))
    finally:
        if rows:
            print(format_table(rows))
            print(f"\nMedians of {arguments.rounds}." + (" Quick sizes: not a measurement." if arguments.quick else ""))


def main() -> int:
    arguments = parse_arguments()
    return exit_status_of("bench", lambda: run(arguments))


if __name__ == "__main__":
    sys.exit(main())
