"""A whole run: laps of faults and rounds side by side, a measure after each, the drain, and the report."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BenchError
from harness.report import format_cells
from soaks.faults import Striker
from soaks.flatness import LAPS, Series
from soaks.gauges import Gauges
from soaks.rounds import Rounds
from soaks.site import SHAPE, Site, Stopped
from testbed.cluster import running_cluster


@dataclass(frozen=True)
class Plan:
    minutes: float
    rounds: int
    seed: int
    faults: list[str]


class Soak:
    def __init__(self, site: Site, plan: Plan, threads: ThreadPoolExecutor) -> None:
        self._site = site
        self._plan = plan
        self._threads = threads
        self._tasks: list[Future[None]] = []
        self._striker = Striker(site, plan.seed, plan.faults)
        self._rounds = Rounds(site, plan.seed)
        self._gauges = Gauges(site)

    def run(self) -> None:
        site = self._site
        try:
            site.start()
            feeder = self._in_background(site.feed)
            for lap in range(1, LAPS + 1):
                self._lap(lap)
            site.end_input()
            feeder.result()
            site.recover()
            lifetime = site.age()
            site.kill_jobs()
            print(self._report(lifetime), flush=True)
            site.until(site.left_behind)
        except (Stopped, BenchError):
            for task in self._tasks:
                if task.done() and (cause := task.exception()) and not isinstance(cause, Stopped):
                    raise cause
            raise
        finally:
            site.stopping.set()
            site.cluster.end_commands()
        if grown := [series for series in self._gauges.series if not series.is_flat()]:
            raise BenchError("; ".join(map(_history, grown)))

    def _in_background(self, work: Callable[[], None]) -> Future[None]:
        def stop_on_failure(task: Future[None]) -> None:
            if task.exception():
                self._site.stopping.set()

        self._tasks.append(task := self._threads.submit(work))
        task.add_done_callback(stop_on_failure)
        return task

    def _lap(self, lap: int) -> None:
        site = self._site
        end = 60 * self._plan.minutes * lap / LAPS
        rounds = self._in_background(lambda: self._play(self._plan.rounds * lap // LAPS, end))
        self._striker.strike()
        while site.age() < end:
            self._striker.strike()
        site.recover()
        self._striker.restore_elder()
        site.recover()
        rounds.result()
        site.until(lambda: site.strays(site.jobs))
        site.until(site.state_of_killed)
        self._gauges.measure()
        counts = f"{self._striker.counts.total()} faults, {self._rounds.done} rounds"
        print(f"  lap {lap} of {LAPS}: {site.age() / 60:.1f} min, {counts}", file=sys.stderr)

    def _play(self, goal: int, end: float) -> None:
        """Spreads the rounds over the lap."""
        while (left := goal - self._rounds.done) > 0:
            following = self._site.age() + (end - self._site.age()) / (left + 1)
            self._rounds.play()
            self._site.pause(max(0, following - self._site.age()))

    def _report(self, lifetime: float) -> str:
        site, rounds, faults = self._site, self._rounds, self._striker.counts
        outputs = [(job.name, str(job.ledger.lines), str(job.ledger.repeats)) for job in site.jobs]
        return "\n\n".join([
            f"Seed {self._plan.seed}, {faults.total()} faults: "
            + ", ".join(f"{name} ({faults[name]})" for name in self._plan.faults) + ".",
            f"{rounds.done} rounds of submit and kill, and {rounds.refused} more that a fault broke off.",
            f"These lived through all rounds, for {lifetime / 60:.1f} minutes: {', '.join(site.elders)}. "
            f"That Nimbus led at the end of {rounds.under_elder} rounds.",
            format_cells([("Topology", "Lines, none lost", "Repeats"), *outputs]),
            format_cells([("Of", "Early and late"), *_growth_rows(self._gauges.series)]),
        ])


def _growth_rows(all_series: list[Series]) -> list[tuple[str, str]]:
    cells: dict[str, list[str]] = {}
    for series in all_series:
        text = f"{round(series.early(), 1):g} to {round(series.late(), 1):g} {series.quantity.name}"
        cells.setdefault(series.owner, []).append(text if series.is_flat() else f"{text} (GROWS)")
    return [(owner, ", ".join(texts)) for owner, texts in cells.items()]


def _history(series: Series) -> str:
    return f"{series.owner} grows: {', '.join(f'{value:.4g}' for value in series.values)} {series.quantity.name}"


def run_soak(program: Path, library: Path, plan: Plan) -> None:
    """Raises `NotPermitted` before it starts anything."""
    with running_cluster(program, SHAPE) as cluster, ThreadPoolExecutor() as threads:
        Soak(Site(cluster, library), plan, threads).run()
