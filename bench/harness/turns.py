"""Runs that take turns, so that a machine that speeds up or slows down favours none of them."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.bench import Bench
from harness.errors import expect_equal
from harness.process import Record
from harness.report import Row

FLINK = "Flink"

Runs = Sequence[Record]  # one for each round; none of a Flink that is left out


@dataclass(frozen=True)
class Trial:
    """One system on one workload. Its record has a `checksum`, which all systems must agree on."""

    workload: str
    system: str
    run: Callable[[Bench], Record]
    has_own_input: bool = False  # so it takes turns with the others, but has another checksum


@dataclass(frozen=True)
class Measure:
    trials: Sequence[Trial]
    rows: Callable[..., Iterable[Row]]  # takes the `Runs` of each trial


def measure(*trials: Trial) -> Callable[[Callable[..., Iterable[Row]]], Measure]:
    return lambda rows: Measure(trials, rows)


def millions_a_second(runs: Runs) -> list[float]:
    return [one["events_per_second"] / 1e6 for one in runs]


def take_turns(bench: Bench, measures: Sequence[Measure]) -> Iterator[Row]:
    """Takes all rounds of one workload, then of the next. A trial runs once a round, however many measures use it."""
    by_workload: dict[str, list[Trial]] = defaultdict(list)
    for trial in dict.fromkeys(trial for one in measures for trial in one.trials):
        if not _is_left_out(bench, trial):
            by_workload[trial.workload].append(trial)

    runs: dict[Trial, list[Record]] = defaultdict(list)
    for workload, trials in by_workload.items():
        for _ in bench.each_round(workload):
            for trial in trials:
                runs[trial].append(_run_and_tell(bench, trial))
            checksums = {trial.system: runs[trial][-1]["checksum"] for trial in trials if not trial.has_own_input}
            expect_equal(f"the checksum of {workload}", checksums)
        # A later failure then leaves the rows that were finished.
        while measures and all(runs[trial] or _is_left_out(bench, trial) for trial in measures[0].trials):
            first, *measures = measures
            yield from first.rows(*(runs[trial] for trial in first.trials))


def _is_left_out(bench: Bench, trial: Trial) -> bool:
    return trial.system == FLINK and not bench.with_flink


def _run_and_tell(bench: Bench, trial: Trial) -> Record:
    started = time.monotonic()
    record = trial.run(bench)
    speed = f", {record['events_per_second'] / 1e6:.3g} M/s" if "events_per_second" in record else ""
    print(f"  {trial.system}: {time.monotonic() - started:.1f} s{speed}", file=sys.stderr)
    return record
