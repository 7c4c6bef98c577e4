"""The verdict on a topology's output: which lines it owes, and which it must not write."""

from collections.abc import Iterable

from harness.errors import BenchError


class Ledger:
    def __init__(self, name: str, exactly_once: bool) -> None:
        self._name = name
        self._exactly_once = exactly_once
        self._owed: dict[str, int] = {}  # each with the input that makes it due, oldest first
        self._seen: set[str] = set()
        self.repeats = 0

    @property
    def lines(self) -> int:
        return len(self._seen)

    def expect(self, number: int, lines: Iterable[str]) -> None:
        """The lines that the input `number` makes due. Numbers must rise."""
        self._owed.update(dict.fromkeys(lines, number))

    def take(self, lines: Iterable[str]) -> None:
        for line in lines:
            if self._owed.pop(line, None) is not None:
                self._seen.add(line)
            elif line not in self._seen:
                raise BenchError(f"{self._name} wrote {line!r}, which does not follow from its input")
            elif self._exactly_once:
                raise BenchError(f"{self._name} wrote {line!r} twice")
            else:
                self.repeats += 1

    def debt(self, end: int) -> str | None:
        """What is missing of the output for the inputs below `end`, if anything."""
        missing = [line for line, number in self._owed.items() if number < end]
        return f"{self._name} lacks {len(missing)} lines, first of all {missing[0]!r}" if missing else None
