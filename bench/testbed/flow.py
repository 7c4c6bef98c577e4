"""The topology of topologies/numbered_lines.cpp on a cluster, and what its output file shows."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from harness.errors import BenchError
from harness.process import Record
from testbed.cluster import Cluster
from testbed.waiting import wait_for

NAME = "numbers"
WORKERS = 3
LINE_BYTES = 32
# More lines than this can reach the file only if acks reach the spouts.
MAX_PENDING = 100
MAX_SPOUTS = 2
# A longer gap between two lines is a pause. Lines come about a millisecond apart.
PAUSE_SECONDS = 0.25


class Flow:
    def __init__(self, cluster: Cluster, topology: Path, lines: int) -> None:
        self.cluster = cluster
        self._lines = lines
        self._folder = cluster.folder / "flow"
        self._folder.mkdir()
        (self._folder / "input").write_text("".join(f"{number}\n" for number in range(lines)))
        self._output = self._folder / "output"
        self._output.touch()
        self._counts: Counter[int] = Counter()
        self._times: list[float] = []

        self.submitted = time.monotonic()
        settings = ["-c", f"topology.workers={WORKERS}", "-c", f"topology.max.spout.pending={MAX_PENDING}"]
        cluster.bora("submit", topology, "--name", NAME, *settings, "--", self._folder)

    def written(self) -> int:
        return self._output.stat().st_size // LINE_BYTES

    def await_lines(self, count: int = 3 * MAX_SPOUTS * MAX_PENDING) -> None:
        goal = self.written() + count
        wait_for(f"{count} more lines", lambda: self.written() >= goal)

    def flow_for(self, seconds: float) -> None:
        """Lets a fault last, and then checks that lines still come."""
        time.sleep(seconds)
        self.await_lines()

    def status(self) -> str:
        return str(self.cluster.describe(NAME)["status"])

    def await_workers(self, gone: int | None = None) -> list[Record]:
        """Waits until Nimbus says that all workers run, and that none is the process `gone`."""

        def running() -> list[Record] | None:
            report = self.cluster.describe(NAME)
            if report["status"] in ("FINISHED", "FAILED"):
                raise BenchError(f"the topology is {report['status']} too early: {report['problem']}")
            workers: list[Record] = report["workers"]
            ready = all(worker["state"] == "active" and worker["pid"] != gone for worker in workers)
            return workers if ready and report["status"] == "ACTIVE" else None

        return wait_for("all workers to run", running, pause=0.2)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Stops the slow bolt, so that nothing can drain."""
        (self._folder / "hold").touch()
        yield
        (self._folder / "hold").unlink()

    def _read(self) -> None:
        with self._output.open("rb") as file:
            file.seek(len(self._times) * LINE_BYTES)
            fields = file.read((self.written() - len(self._times)) * LINE_BYTES).split()
        self._counts.update(map(int, fields[0::2]))
        self._times.extend(int(nanos) / 1e9 for nanos in fields[1::2])
        self._times.sort()

    def first_line_seconds(self) -> float:
        self.await_lines(1)
        self._read()
        return self._times[0] - self.submitted

    def _gaps(self, start: float) -> list[tuple[float, float]]:
        self._read()
        return list(pairwise([start, *self._times[bisect_left(self._times, start):]]))

    def longest_gap(self, start: float) -> float:
        return max(end - begin for begin, end in self._gaps(start))

    def recovery(self, start: float) -> float:
        """From `start` until the last pause has ended, and more lines have come than can have been in flight."""
        gaps = self._gaps(start)
        _, proven = gaps[MAX_SPOUTS * MAX_PENDING]
        return max([proven, *(end for begin, end in gaps if end - begin >= PAUSE_SECONDS)]) - start

    def duplicates(self) -> int:
        self._read()
        return len(self._times) - len(self._counts)

    def copies_of(self, number: int) -> int:
        self._read()
        return self._counts[number]

    def finish(self) -> None:
        """Runs the rest of the input flat out, and checks that every line is in the file."""
        (self._folder / "hurry").touch()
        wait_for("the topology to finish", lambda: self.status() == "FINISHED", pause=0.2)
        wait_for("its workers to exit", lambda: not self.cluster.worker_pids())
        self._read()
        if lost := [number for number in range(self._lines) if number not in self._counts]:
            raise BenchError(f"{len(lost)} of {self._lines} lines were lost, first of all {lost[:10]}")
        if len(self._counts) != self._lines:
            raise BenchError("the output has lines that the input does not")
