"""The text that the word counts run on, and what they must find in it."""

import math
import random
import re
import string
from collections import Counter
from itertools import islice
from pathlib import Path

from harness.errors import BenchError

WORD_LETTERS = 8
WORDS_IN_LINE = 10
SHUFFLES = 5  # with one, each pass would visit a table's entries in the order in which they were allocated


def write_distinct_words(path: Path, distinct: int) -> None:
    """Random words, which are all as frequent and in no order."""
    shuffler = random.Random(1)
    letters = string.ascii_lowercase
    numbers = shuffler.sample(range(len(letters) ** WORD_LETTERS), distinct)
    powers = [len(letters) ** place for place in range(WORD_LETTERS)]
    words = ["".join([letters[number // power % len(letters)] for power in powers]) for number in numbers]
    with path.open("w") as file:
        for _ in range(SHUFFLES):
            shuffler.shuffle(words)
            rest = iter(words)
            while line := " ".join(islice(rest, WORDS_IN_LINE)):
                print(line, file=file)


class Text:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        try:
            self._counts = Counter(word[0] for word in re.finditer(rb"[^\x00- ]+", path.read_bytes()))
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
