"""Runs a script of SQL in each system, and times it."""

import json
import resource
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.bench import Bench
from harness.errors import BenchError
from harness.process import PATIENCE_SECONDS, Record

PARALLELISM = 2  # as in flink/FlinkBench.java

_FLINK_TUNING = ["taskmanager.memory.managed.size=512m", "table.optimizer.agg-phase-strategy=TWO_PHASE"]
FLINK_MODES = {
    "batch": [*_FLINK_TUNING, "execution.runtime-mode=BATCH"],
    "streaming": [
        *_FLINK_TUNING,
        "execution.runtime-mode=STREAMING",
        "table.exec.mini-batch.enabled=true",
        "table.exec.mini-batch.allow-latency=5s",
        "table.exec.mini-batch.size=100000",
    ],
}


@dataclass(frozen=True)
class SqlRun:
    rows: list[Record]
    seconds: float
    cpu_seconds: float


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_bora_sql(bench: Bench, script: str) -> SqlRun:
    """The time is that of the whole process."""
    command = [str(bench.built("bin/bora")), "sql", "--parallelism", str(PARALLELISM), "--file", "-"]
    started, cpu_before = time.monotonic(), _cpu_seconds_of_children()
    done = subprocess.run(command, input=script, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False)
    seconds, cpu_seconds = time.monotonic() - started, _cpu_seconds_of_children() - cpu_before
    if done.returncode != 0:
        raise BenchError(f"bora sql ended with status {done.returncode}\n{done.stderr}")
    return SqlRun([json.loads(line) for line in done.stdout.splitlines()], seconds, cpu_seconds)


def run_flink_jobs(bench: Bench, script: str, settings: Sequence[str], heap: str | None = None) -> list[SqlRun]:
    """A run for each SELECT and INSERT. Its time starts when it has been planned and submitted."""
    with TemporaryDirectory(prefix="bora-flink-sql-") as folder:
        path = Path(folder) / "script.sql"
        path.write_text(script)
        *records, report = bench.flink_records("sql", path, *settings, heap=heap)
    rows = iter(records)
    return [SqlRun(list(islice(rows, job["rows"])), job["seconds"], job["cpu_seconds"]) for job in report["jobs"]]


def run_flink_sql(bench: Bench, script: str, settings: Sequence[str]) -> SqlRun:
    """For a script of one query."""
    (job,) = run_flink_jobs(bench, script, settings)
    return job
