"""The kinds of topology. Each follows files of rising numbers, from which its whole output can be told."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from harness.errors import BenchError
from soaks.ledger import Ledger

FILES = 4
KEYS = 200  # as in topologies/soak.cpp; a multiple of FILES, so that a key stays in one file
WINDOW = 100
BUCKETS = 5
ROCKSDB_BYTES = 8 << 20  # the least

WINDOWS_SQL = """
CREATE TABLE events (ts TIMESTAMP, bucket BIGINT, number BIGINT)
  WITH (path = '{input}', format = 'json', follow = true, event_time = 'ts', epoch = 'seconds');
CREATE TABLE sums (least_number BIGINT, numbers BIGINT, total BIGINT) WITH (path = '{output}');
INSERT INTO sums
  SELECT min(number), count(*), sum(number) FROM events GROUP BY bucket, tumble(ts, INTERVAL '{window} seconds');
"""


class Job(ABC):
    """Any thread may call it."""

    exactly_once = True

    def __init__(self, name: str, home: Path, output: Path, workers: int) -> None:
        self.name = name
        self.workers = workers
        self.input = home / "input"
        self.output = output
        self.ledger = Ledger(name, self.exactly_once)
        self.fed = 0
        self._lock = threading.Lock()
        self.input.mkdir(parents=True)
        self.output.mkdir(exist_ok=True)

    def feed(self, count: int) -> None:
        """`count` is a multiple of FILES, so all files have passed a window's end once one has."""
        with self._lock:
            numbers = range(self.fed, self.fed + count)
            for number in numbers:
                self.ledger.expect(number, self._results(number))
            for index in range(FILES):
                with (self.input / "abcdefgh"[index]).open("a") as file:
                    file.write("".join(f"{self._row(number)}\n" for number in numbers[index::FILES]))
            self.fed += count

    def collect(self) -> None:
        """Checks the output that has appeared."""
        with self._lock:
            self.ledger.take(self._new_lines())

    def debt(self, end: int) -> str | None:
        self.collect()
        with self._lock:
            return self.ledger.debt(end)

    def submission(self, library: Path, state: Path) -> list[object]:
        """The words for `bora submit`."""
        settings = [f"topology.workers={self.workers}", "topology.message.timeout.secs=10"]
        if self.exactly_once:
            settings += ["topology.guarantee=exactly-once", f"state.dir={state}"]
        options = [word for setting in settings for word in ("-c", setting)]
        return ["--name", self.name, *options, *self._program(library)]

    @abstractmethod
    def _program(self, library: Path) -> list[object]: ...

    @abstractmethod
    def _results(self, number: int) -> list[str]: ...

    def _row(self, number: int) -> str:
        return str(number)

    def _new_lines(self) -> Iterator[str]:
        """Takes committed files away, as a consumer does. So whatever stays on the disk is Bora's."""
        for path in sorted(self.output.glob("[!.]*")):
            text = path.read_text(errors="replace")
            if not text.endswith("\n"):
                raise BenchError(f"{self.name} committed {path.name}, which does not end with a whole line")
            path.unlink()
            yield from text.splitlines()


class Copy(Job):
    """At-least-once, with acks and without checkpoints."""

    exactly_once = False
    FILE = "appended"
    LINE_BYTES = 16

    def __init__(self, name: str, home: Path, output: Path, workers: int) -> None:
        super().__init__(name, home, output, workers)
        (output / self.FILE).touch()
        self._offset = 0

    def _program(self, library: Path) -> list[object]:
        return [library, "--", "copy", self.input, self.output]

    def _results(self, number: int) -> list[str]:
        return [str(number)]

    def _new_lines(self) -> Iterator[str]:
        with (self.output / self.FILE).open("rb") as file:
            file.seek(self._offset)
            while len(line := file.read(self.LINE_BYTES)) == self.LINE_BYTES:
                self._offset += len(line)
                yield line.decode(errors="replace").strip()


class Count(Job):
    """Each number, with a count of its key from managed state."""

    def _program(self, library: Path) -> list[object]:
        return [library, "--", "count", self.input, self.output]

    def _results(self, number: int) -> list[str]:
        return [f'{{"number":{number},"count":{number // KEYS + 1}}}']


class RocksDbCount(Count):
    def _program(self, library: Path) -> list[object]:
        store = ["-c", "topology.state.provider=rocksdb", "-c", f"state.rocksdb.memory.bytes={ROCKSDB_BYTES}"]
        return [*store, *super()._program(library)]


class Windows(Job):
    """Tumbling windows in SQL. A number is also its row's event time, in seconds."""

    def _program(self, library: Path) -> list[object]:
        script = self.input.with_name("windows.sql")
        script.write_text(WINDOWS_SQL.format(input=self.input, output=self.output, window=WINDOW))
        return [script]

    def _row(self, number: int) -> str:
        return f'{{"ts":{number},"bucket":{number % BUCKETS},"number":{number}}}'

    def _results(self, number: int) -> list[str]:
        if number == 0 or number % WINDOW != 0:
            return []
        groups = (range(number - WINDOW + bucket, number, BUCKETS) for bucket in range(BUCKETS))
        return [f'{{"least_number":{group[0]},"numbers":{len(group)},"total":{sum(group)}}}' for group in groups]
