"""Runs a script of SQL in each system, and times it."""

import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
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


def run_bora_sql(bench: Bench, script: str) -> SqlRun:
    """The time is that of the whole process."""
    command = [str(bench.built("bin/bora")), "sql", "--parallelism", str(PARALLELISM), "--file", "-"]
    started = time.monotonic()
    done = subprocess.run(command, input=script, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False)
    seconds = time.monotonic() - started
    if done.returncode != 0:
        raise BenchError(f"bora sql ended with status {done.returncode}\n{done.stderr}")
    return SqlRun([json.loads(line) for line in done.stdout.splitlines()], seconds)


def run_flink_sql(bench: Bench, script: str, settings: Sequence[str]) -> SqlRun:
    """The time is that of the jobs alone, from when each has been planned and submitted."""
    with TemporaryDirectory(prefix="bora-flink-sql-") as folder:
        path = Path(folder) / "script.sql"
        path.write_text(script)
        *rows, report = bench.flink_records("sql", path, *settings)
    return SqlRun(rows, report["seconds"])
