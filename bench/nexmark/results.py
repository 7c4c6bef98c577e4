"""Reduces a query's result to a digest that does not depend on the order of its rows, or on how values are spelt."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harness.errors import BenchError
from harness.process import Record
from nexmark.queries import Query

BLOCK_BYTES = 1 << 18

ResultRow = tuple[object, ...]


@dataclass(frozen=True)
class Digest:
    """Only those of one process can be compared, since each salts Python's hashes anew."""

    rows: int
    checksum: int


def digest_of(rows: Iterable[ResultRow]) -> Digest:
    count = checksum = 0
    for value in map(hash, rows):
        count += 1
        checksum += value * value  # a plain sum often stays the same when two rows swap their last cells
    return Digest(count, checksum)


def _time(cell: bytes) -> datetime:
    return datetime.fromisoformat(cell.decode()).replace(tzinfo=UTC)


_READERS: dict[str, Callable[[bytes], object]] = {"BIGINT": int, "DOUBLE": float, "VARCHAR": bytes, "TIMESTAMP": _time}


def written_rows(query: Query, folder: Path) -> Iterator[ResultRow]:
    """Those of the files that have been committed. No generated text has a comma or a quote."""
    header = ",".join(query.columns).encode() + b"\n"
    readers = [_READERS[kind] for kind in query.columns.values()]
    width = len(readers)
    for path in folder.glob("part-*"):
        with path.open("rb") as file:
            if file.readline() != header:
                file.seek(0)
            while block := file.read(BLOCK_BYTES) + file.readline():
                cells = block.replace(b'"', b"").replace(b"\n", b",").split(b",")[:-1]
                try:
                    yield from zip(*(map(read, cells[at::width]) for at, read in enumerate(readers)), strict=True)
                except ValueError as error:
                    raise BenchError(f"{path.name} does not have the columns of {query.name}: {error}") from error


def printed_rows(query: Query, records: Iterable[Record]) -> list[ResultRow]:
    """Those that are left once retractions have been applied."""
    rows: list[ResultRow] = []
    for record in records:
        row = tuple(record[name] for name in query.columns)
        if record.get("retract"):
            rows.remove(row)
        else:
            rows.append(row)
    return rows


def result_rows(query: Query, printed: Iterable[Record], folder: Path) -> Iterable[ResultRow]:
    return printed_rows(query, printed) if query.is_printed else written_rows(query, folder)
