"""timed_bolt.py split|pass FILE: a bolt that writes to FILE how many tuples it took a second, from first to finish."""

import sys
import time
from pathlib import Path

import bora


class Timed(bora.BasicBolt):
    def __init__(self, splits: bool, result: Path) -> None:
        self.splits = splits
        self.result = result
        self.tuples = 0
        self.started = 0.0

    def execute(self, tup: bora.Tuple) -> None:
        if not self.tuples:
            self.started = time.monotonic()
        self.tuples += 1
        number, line = tup.values
        if self.splits:
            for word in line.split():
                self.emit(word)
        else:
            self.emit(number)

    def finish(self) -> None:
        self.result.write_text(str(self.tuples / (time.monotonic() - self.started)))


if __name__ == "__main__":
    Timed(sys.argv[1] == "split", Path(sys.argv[2])).run()
