"""The text that the word counts run on, and what they must find in it."""

import math
import re
from collections import Counter
from pathlib import Path

from harness.errors import BenchError


class Text:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        try:
            self._counts = Counter(re.findall(rb"[^\x00- ]+", path.read_bytes()))
        except OSError as error:
            raise BenchError(f"cannot read {path}: {error.strerror}") from error
        self.words = self._counts.total()
        if self.words == 0:
            raise BenchError(f"{path} has no words")

    def passes_for(self, words: int) -> int:
        return math.ceil(words / self.words)

    def checksum(self, passes: int) -> int:
        """The sum of all running counts."""
        return sum(passes * count * (passes * count + 1) // 2 for count in self._counts.values())
