"""The ways to count words. Each checks its result against the text, and times the second half."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from harness.bench import QUICK, Bench
from harness.checkpoints import checkpoint_seconds, checkpointed
from harness.errors import BenchError, expect_equal
from harness.process import Process, Record
from harness.text import Text
from testbed.cluster import Shape, running_cluster

WORKERS = 2
FEWEST_CHECKPOINTS = 3  # the one that ends a run is among them
FLINK_HOLD_MS = 100  # how long its combiner gathers: its default buffer timeout


def halfway(tasks: Sequence[Record], total: int) -> tuple[float, int]:
    """The first mark at which the tasks together had counted half: its time, and the words by then."""
    # A task's first mark is at its first word.
    marks = sorted((ns, task["step"] if i else 1) for task in tasks for i, ns in enumerate(task["marks_ns"]))
    words = 0
    for nanos, step in marks:
        words += step
        if 2 * words >= total:
            break
    # Each other task is on average half a step past its last mark.
    return nanos / 1e9, words + (len(tasks) - 1) * tasks[0]["step"] // 2


@dataclass(frozen=True)
class WordCount:
    bench: Bench
    text: Text
    words: int  # or the few more that complete a pass

    @property
    def passes(self) -> int:
        return self.text.passes_for(self.words)

    def in_bolts(self, counts: str = "map", tasks: Sequence[int] = (), words_per_second: int = 0) -> Record:
        """`tasks` are those of the spout, the split and the count."""
        arguments = [self.text.path, self.passes, words_per_second, counts, *tasks]
        with self.bench.start_bora("word_count", *arguments) as process:
            record = self.sum_of_tasks(process.finish())
        return record | {"first_record_ms": 1000 * (record["first"] - process.started), "samples": process.samples}

    def with_checkpoints(self, guarantee: str) -> Record:
        arguments = [self.text.path, self.passes, 0, "managed"]
        with checkpointed(self.bench, "word_count", *arguments, guarantee=guarantee) as process:
            record = self.sum_of_tasks(process.finish())
            return self._checkpointed("Bora", record | {"checkpoints": len(checkpoint_seconds(process))})

    def on_workers(self) -> Record:
        with running_cluster(self.bench.built("bin/bora"), Shape(machines=WORKERS)) as cluster:
            options = ["--name", "count", "--wait", "-c", f"topology.workers={WORKERS}"]
            arguments = [self.text.path, self.passes, 0, "map"]
            cluster.bora("submit", self.bench.built("bench/word_count.so"), *options, "--", *arguments)
            tasks = [json.loads(line) for line in cluster.bora("logs", "count").splitlines() if line.startswith("{")]
        if not tasks:
            raise BenchError("the word count left no result in its logs")
        return self.sum_of_tasks(tasks)

    def in_streams(self) -> Record:
        with self.bench.start_bora("stream_word_count", self.text.path, self.passes) as process:
            return self._checked("Bora", process.finish()[-1])

    def by_hand(self) -> Record:
        command = [self.bench.built("bench/word_count_ceiling"), self.text.path, self.passes]
        with Process("the ceiling", command) as process:
            return self._checked("the ceiling", process.finish()[-1])

    def in_flink(self) -> Record:
        return self._checked("Flink", self.bench.run_flink("wordcount", self.text.path, self.passes))

    def in_flink_with_checkpoints(self) -> Record:
        with tempfile.TemporaryDirectory(prefix="bora-bench-") as folder:
            record = self.bench.run_flink("wordcount", self.text.path, self.passes, folder)
        return self._checkpointed("Flink", self._checked("Flink", record))

    def in_flink_combining(self) -> Record:
        return self._checked("Flink", self.bench.run_flink("combined", self.text.path, self.passes, FLINK_HOLD_MS))

    def sum_of_tasks(self, tasks: Sequence[Record]) -> Record:
        """From what the counting tasks of word_count.cpp print. `first`, `halfway` and `end` are in seconds."""
        total = self.passes * self.text.words
        expect_equal("the number of words", {"Bora": sum(task["words"] for task in tasks), "the text": total})
        start, untimed = halfway(tasks, total)
        end = max(task["end_ns"] for task in tasks) / 1e9
        record = {
            "words": total,
            "checksum": sum(task["checksum"] for task in tasks),
            "events_per_second": (total - untimed) / (end - start),
            "peak_rss_kb": max(task["peak_rss_kb"] for task in tasks),
            "first": min(nanos for task in tasks for nanos in task["marks_ns"]) / 1e9,
            "halfway": start,
            "end": end,
        }
        return self._checked("Bora", record)

    def _checked(self, who: str, record: Record) -> Record:
        checksums = {who: record["checksum"], "the text": self.text.checksum(self.passes)}
        expect_equal("the word count's checksum", checksums)
        return record

    def _checkpointed(self, who: str, record: Record) -> Record:
        if record["checkpoints"] < (1 if self.bench.sizes.words == QUICK.words else FEWEST_CHECKPOINTS):
            raise BenchError(f"{who} took {record['checkpoints']} checkpoints, which is too few to measure their cost")
        return record
