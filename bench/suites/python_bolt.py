"""A Python bolt in a topology with acking on, against the same script fed the same messages from a file.

A first run records what Bora sends. Then the two take turns, and the script times itself in both. From the file it
writes to /dev/null, and so never waits.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.bench import Bench
from harness.errors import BenchError
from harness.report import Row, Target

SCRIPT = Path(__file__).resolve().parents[1] / "topologies" / "timed_bolt.py"
# The measure, the script's mode, its emits for each input, and inputs for each second of the bench's size.
CASES = [("Python bolt, one emit a tuple", "pass", 1, 30_000), ("Python bolt, ten emits a tuple", "split", 10, 8_000)]


@dataclass(frozen=True)
class Trial:
    bench: Bench
    folder: Path
    mode: str
    inputs: int
    outputs: int

    @property
    def script(self) -> list[str]:
        return [sys.executable, str(SCRIPT), self.mode, str(self.folder / "speed")]

    def record(self) -> None:
        recorded = self.folder / "recorded"
        self.in_topology(["sh", "-c", 'tee "$0" | "$@"', str(recorded)])
        with recorded.open() as source, (self.folder / "messages").open("w") as messages:
            # The folder that the handshake named is gone.
            print(json.dumps(json.loads(source.readline()) | {"pidDir": str(self.folder)}), file=messages)
            shutil.copyfileobj(source, messages)

    def in_topology(self, wrapper: Sequence[str] = ()) -> float:
        with self.bench.start_bora("python_bolt", self.inputs, *wrapper, *self.script) as process:
            outputs = process.finish()[-1]["tuples"]
        if outputs != self.outputs:
            raise BenchError(f"the Python bolt emitted {outputs} tuples, and not {self.outputs}")
        return self._take_speed()

    def from_file(self) -> float:
        environment = os.environ | {"PYTHONPATH": str(SCRIPT.parents[2] / "python")}
        with (self.folder / "messages").open() as messages:
            if subprocess.run(self.script, stdin=messages, stdout=subprocess.DEVNULL, env=environment).returncode != 0:
                raise BenchError("the Python bolt failed when it was fed from a file")
        return self._take_speed()

    def _take_speed(self) -> float:
        result = self.folder / "speed"
        speed = float(result.read_text())
        result.unlink()
        return speed


def run(bench: Bench) -> Iterator[Row]:
    for measure, mode, emits, inputs_a_second in CASES:
        inputs = inputs_a_second * bench.sizes.seconds
        with tempfile.TemporaryDirectory(prefix="bora-python-bolt-") as folder:
            trial = Trial(bench, Path(folder), mode, inputs, inputs * emits)
            trial.record()
            pairs = [(trial.in_topology(), trial.from_file()) for _ in bench.each_round(measure)]
        yield Row(measure, "k tuples/s", [ours / 1e3 for ours, _ in pairs])
        yield Row("  the same script, fed from a file", "k tuples/s", [bare / 1e3 for _, bare in pairs])
        yield Row("  share of that", "%", [100 * ours / bare for ours, bare in pairs], (), Target("at least", 70))
