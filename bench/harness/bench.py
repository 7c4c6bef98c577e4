"""What a benchmark is given: its sizes, and the way to start each system."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.errors import BenchError
from harness.process import Process, Record
from harness.text import Text, write_distinct_words

FLINK = Path(__file__).resolve().parents[1] / "flink" / "run"


@dataclass(frozen=True)
class Sizes:
    words: int
    seconds: int  # of a run that is paced, or that never ends
    seeds: int
    keys: int  # in the largest state
    kills: int  # in each run of the crash suite, unless the user names a number
    events: int  # in the longest generated stream of event time
    rows: int  # in the CSV file of a topology

    @property
    def distinct_words(self) -> int:
        """A million at full size."""
        return self.words // 100

    @property
    def sql_rows(self) -> int:
        """In the CSV files of a query: a gigabyte at full size."""
        return self.rows * 28 // 5

    @property
    def nexmark_events(self) -> int:
        return self.events // 20


FULL = Sizes(words=100_000_000, seconds=10, seeds=1000, keys=20_000_000, kills=100, events=120_000_000, rows=5_000_000)
QUICK = Sizes(words=2_000_000, seconds=1, seeds=5, keys=200_000, kills=9, events=2_400_000, rows=200_000)


@dataclass
class Bench:
    build_dir: Path
    scratch_dir: Path  # removed at the end
    text_path: Path | None
    flights_path: Path | None
    data_dir: Path
    plots_dir: Path | None
    rounds: int
    sizes: Sizes
    with_flink: bool
    seed: int
    kills: int

    @cached_property
    def text(self) -> Text:
        if self.text_path is None:
            raise BenchError("there is no text to count; name a book in UTF-8 with --text FILE")
        return Text(self.text_path)

    @cached_property
    def many_keys_text(self) -> Text:
        path = self.scratch_dir / "many-keys.txt"
        write_distinct_words(path, self.sizes.distinct_words)
        return Text(path)

    def each_round(self, what: str) -> Iterator[int]:
        for index in range(self.rounds):
            print(f"{what}, round {index + 1} of {self.rounds}", file=sys.stderr)
            yield index

    def built(self, relative: str) -> Path:
        path = self.build_dir / relative
        if not path.is_file():
            raise BenchError(f"{path} is missing; build the target bora_bench")
        return path

    def start_bora(self, topology: str, *arguments: object, config: Sequence[str] = (), log: str = "info") -> Process:
        """Runs one of topologies/, with default settings but for the `key=value`s of `config`."""
        options = [word for setting in config for word in ("-c", setting)]
        command = [self.built("bin/bora"), "run", self.built(f"bench/{topology}.so"), *options, "--", *arguments]
        return Process(f"Bora's {topology}", ["env", f"BORA_LOG={log}", *command])

    def run_flink(self, workload: str, *arguments: object) -> Record:
        return self.flink_records(workload, *arguments)[-1]

    def flink_records(self, workload: str, *arguments: object, heap: str | None = None) -> list[Record]:
        if shutil.which("javac") is None:
            raise BenchError("Flink needs a JDK 17; install one, or pass --no-flink")
        environment = ["env", f"FLINK_HEAP={heap}"] if heap else []
        with Process(f"Flink's {workload}", [*environment, FLINK, workload, *arguments]) as process:
            return process.finish()
