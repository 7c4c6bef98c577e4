"""How long `bora cluster up` takes, and how long a submission takes to bring its first tuple."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness.bench import Bench
from harness.errors import BenchError
from harness.report import Row, Target
from testbed.cluster import Shape, running_cluster
from testbed.flow import WORKERS, Flow


def cluster_up_seconds(program: Path) -> float:
    with tempfile.TemporaryDirectory() as home:

        def cluster(action: str) -> None:
            environment = os.environ | {"BORA_HOME": home}
            result = subprocess.run([program, "cluster", action], env=environment, capture_output=True, text=True)
            if result.returncode != 0:
                raise BenchError(f"bora cluster {action} failed: {result.stderr.strip()}")

        start = time.monotonic()
        try:
            cluster("up")
            return time.monotonic() - start
        finally:
            cluster("down")


def first_tuple_seconds(program: Path, topology: Path) -> float:
    """On a new cluster, so that the code has to be uploaded, fetched and unpacked."""
    with running_cluster(program, Shape(machines=WORKERS)) as cluster:
        return Flow(cluster, topology, lines=100_000).first_line_seconds()


def run(bench: Bench) -> Iterator[Row]:
    program, topology = bench.built("bin/bora"), bench.built("bench/numbered_lines.so")
    up, first = [], []
    for _ in bench.each_round("cluster start"):
        up.append(cluster_up_seconds(program))
        first.append(first_tuple_seconds(program, topology))
    yield Row("bora cluster up", "s", up, (), Target("under", 5))
    yield Row(f"Submit to first tuple, {WORKERS} workers", "s", first, (), Target("under", 1))
