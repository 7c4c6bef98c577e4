"""The files under records/: sets of facts, of which later releases may lose none."""

import hashlib
from collections import defaultdict

from workspace import HERE, RELEASES

COMMAND = "./dev build compatibility_records"


class Record:
    """Facts that differ only in their last word share a line, whose words follow a bar."""

    def __init__(self, name: str) -> None:
        self.path = HERE / "records" / f"{name}.txt"
        self.facts: set[str] = set()
        for line in self.path.read_text().splitlines() if self.path.exists() else []:
            start, bar, ends = line.partition(" | ")
            self.facts |= {f"{start} {end}" for end in ends.split()} if bar else {line}

    def require_kept(self, facts: set[str], remedy: str) -> None:
        lost = sorted(self.facts - facts)
        assert not lost, "\n  ".join([f"these facts of {self.path.name} no longer hold; {remedy}:", *lost])

    def require_listed(self, facts: set[str]) -> None:
        new = sorted(facts - self.facts)
        assert not new, "\n  ".join([f"{self.path.name} does not guard these yet; run {COMMAND}:", *new])

    def add(self, facts: set[str]) -> None:
        self.facts |= facts
        ends = defaultdict(list)
        for fact in sorted(self.facts):
            start, _, end = fact.rpartition(" ")
            ends[start].append(end)
        lines = (f"{start}{' | ' if len(words) > 1 else ' '}{' '.join(words)}\n" for start, words in ends.items())
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("".join(lines))


def frozen_files() -> set[str]:
    files = (file for release in RELEASES for file in (HERE / release).rglob("*") if file.is_file())
    return {f"{file.relative_to(HERE)} {hashlib.sha256(file.read_bytes()).hexdigest()[:16]}" for file in files}
