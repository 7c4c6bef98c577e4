"""The manual's pages, as prose and blocks. docs/development.md says what is done with each kind of block."""

import functools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^(?:<!-- not run: (?P<reason>.+) -->\n)?```(?P<language>.*)\n(?P<text>(?:.*\n)*?)```$",
                   re.MULTILINE)
FILE_NAME = re.compile(r"(?://|#|--) ([\w-]+\.\w+)\n")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int  # of the text's start
    language: str
    text: str
    is_left_out: bool

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def file_name(self) -> str | None:
        """Of a whole file, whose first line is a comment with its name."""
        match = FILE_NAME.match(self.text)
        return match[1] if match else None


@dataclass(frozen=True)
class Page:
    path: Path
    blocks: list[Block]
    prose: str

    @property
    def anchors(self) -> set[str]:
        """As GitHub makes them of the headings."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
        return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}

    @property
    def links(self) -> list[str]:
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", self.prose))


@functools.cache
def read_page(path: Path) -> Page:
    text = path.read_text()
    found = [Block(path, text.count("\n", 0, match.start("text")) + 1, match["language"], match["text"],
                   match["reason"] is not None) for match in BLOCK.finditer(text)]
    return Page(path, found, BLOCK.sub("", text))


def pages() -> list[Page]:
    return [read_page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]]


def blocks(language: str) -> list[Block]:
    """All of that language that are not left out. There must be some."""
    found = [block for page in pages() for block in page.blocks if block.language == language and not block.is_left_out]
    assert found, f"the manual has no {language}"
    return found
