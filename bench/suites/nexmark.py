"""Nexmark's queries in `bora sql` and in Flink SQL, on the same generated files."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from harness.bench import Bench
from harness.errors import BenchError, expect_equal
from harness.report import Row, Target
from harness.sql import FLINK_MODES, SqlRun, run_bora_sql, run_flink_jobs
from nexmark.events import write_events
from nexmark.queries import QUERIES, Query, bora_script, flink_script
from nexmark.results import Digest, digest_of, result_rows

WARM_UP_SHARE = 40  # Flink first runs every query on one such part of the events
# As a stream, queries 4 and 7 keep every bid on the heap. As a batch, they should not have to spill.
FLINK_HEAP = "6g"
FLINK_MEMORY = "taskmanager.memory.managed.size=2g"


@dataclass
class Runs:
    """Those of one system, by query."""

    seconds: dict[str, list[float]] = field(default_factory=dict)
    cpu_seconds: dict[str, list[float]] = field(default_factory=dict)

    def add(self, query: Query, measured: SqlRun) -> None:
        self.seconds.setdefault(query.name, []).append(measured.seconds)
        self.cpu_seconds.setdefault(query.name, []).append(measured.cpu_seconds)


def take_result(query: Query, measured: SqlRun, folder: Path) -> Digest:
    """Removes the files, so that no later run waits for the disk to take them."""
    digest = digest_of(result_rows(query, measured.rows, folder))
    shutil.rmtree(folder, ignore_errors=True)
    return digest


def expect_same(query: Query, digests: dict[str, Digest]) -> None:
    expect_equal(f"the number of rows of {query.name}", {who: digest.rows for who, digest in digests.items()})
    expect_equal(f"the checksum of {query.name}", {who: digest.checksum for who, digest in digests.items()})


def run_bora(bench: Bench, folder: Path, runs: Runs, expected: dict[str, Digest]) -> None:
    for query in QUERIES:
        measured = run_bora_sql(bench, bora_script(query, folder / "events", folder / query.name))
        digest = take_result(query, measured, folder / query.name)
        if digest.rows == 0:
            raise BenchError(f"Bora's {query.name} gave no rows")
        expect_same(query, {"Bora": digest, "its first run": expected.setdefault(query.name, digest)})
        runs.add(query, measured)


def run_flink(bench: Bench, mode: str, folder: Path, runs: Runs, expected: dict[str, Digest]) -> None:
    """All in one JVM, as on a session cluster."""
    scripts = [flink_script(query, folder / "warm-up", folder / "unused" / query.name) for query in QUERIES]
    scripts += [flink_script(query, folder / "events", folder / query.name) for query in QUERIES]
    jobs = run_flink_jobs(bench, "".join(scripts), [*FLINK_MODES[mode], FLINK_MEMORY], FLINK_HEAP)
    shutil.rmtree(folder / "unused")
    warm_ups = len(QUERIES)
    for query, measured in zip(QUERIES, jobs[warm_ups:], strict=True):
        digest = take_result(query, measured, folder / query.name)
        expect_same(query, {f"Flink in {mode} mode": digest, "Bora": expected[query.name]})
        runs.add(query, measured)


def report(events: int, bora: Runs, flink: dict[str, Runs]) -> Iterator[Row]:
    def rates(runs: Runs, query: Query) -> list[float]:
        return [events / 1e6 / seconds for seconds in runs.seconds[query.name]]

    def mean_rate(by_query: list[list[float]]) -> list[float]:
        return [geometric_mean(map(median, by_query))] if all(by_query) else []

    ours = [rates(bora, query) for query in QUERIES]
    theirs = {mode: [rates(runs, query) for query in QUERIES] for mode, runs in flink.items()}
    fastest: list[list[float]] = []
    for at, query in enumerate(QUERIES):
        mode = max(flink, key=lambda mode: median(theirs[mode][at]), default=None)
        fastest.append(theirs[mode][at] if mode else [])
        yield Row(f"Nexmark {query.name}, {query.title}", "M events/s", ours[at], fastest[-1])
        their_cpu = flink[mode].cpu_seconds[query.name] if mode else []
        label = f"  its CPU time (Flink: {mode})" if mode else "  its CPU time"
        yield Row(label, "s", bora.cpu_seconds[query.name], their_cpu)

    # The ratio of these means is the geometric mean of the ratios.
    target = Target("at least", 4, of_peer=True)
    yield Row("Nexmark, geometric mean", "M events/s", mean_rate(ours), mean_rate(fastest), target)
    for mode, by_query in theirs.items():
        yield Row(f"  beside Flink's {mode} mode", "M events/s", mean_rate(ours), mean_rate(by_query))


def run(bench: Bench) -> Iterator[Row]:
    events = bench.sizes.nexmark_events
    bora = Runs()
    flink = {mode: Runs() for mode in FLINK_MODES if bench.with_flink}
    expected: dict[str, Digest] = {}
    with TemporaryDirectory(prefix="bora-nexmark-") as name:
        folder = Path(name)
        write_events(folder / "events", events, bench.seed)
        write_events(folder / "warm-up", events // WARM_UP_SHARE, bench.seed)
        for _ in bench.each_round("Nexmark"):
            run_bora(bench, folder, bora, expected)
            for mode, runs in flink.items():
                run_flink(bench, mode, folder, runs, expected)
    yield from report(events, bora, flink)
