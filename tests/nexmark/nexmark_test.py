"""Runs the Nexmark benchmark's queries with `bora sql`, and compares their rows with SQLite's."""

import csv
import json
import os
import sqlite3
import subprocess
import tempfile
import unittest
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from nexmark.events import INTEGER_COLUMNS, TABLES, TIME_COLUMNS, write_events
from nexmark.queries import QUERIES, Query, bora_script
from nexmark.results import ResultRow, digest_of, printed_rows, result_rows

EVENTS = 250_000  # 25 s of event time, so windows close by the watermark and at the end

IN_SQLITE = {
    "q0": "SELECT * FROM bid",
    "q1": "SELECT auction, bidder, 0.908 * price, date_time, extra FROM bid",
    "q2": "SELECT auction, price FROM bid WHERE auction % 123 = 0",
    "q3": """SELECT name, city, state, a.id FROM auction a JOIN person p ON seller = p.id
        WHERE category = 10 AND state IN ('OR', 'ID', 'CA')""",
    "q4": """SELECT category, avg(winning) FROM (SELECT category, max(price) AS winning
        FROM bid b JOIN auction a ON id = auction AND b.date_time BETWEEN a.date_time AND expires GROUP BY id)
        GROUP BY category""",
    "q5": """WITH steps(back) AS (VALUES (0), (1), (2), (3), (4))
        SELECT auction, num FROM (
            SELECT auction, count(*) AS num, rank() OVER (PARTITION BY date_time / 2000 - back ORDER BY count(*) DESC) r
            FROM bid, steps GROUP BY auction, date_time / 2000 - back)
        WHERE r = 1""",
    "q7": """SELECT auction, price, bidder, date_time, extra FROM bid
        JOIN (SELECT max(price) AS highest, date_time / 10000 * 10000 AS start FROM bid GROUP BY start)
        ON price = highest AND date_time BETWEEN start AND start + 10000""",
    "q8": """SELECT id, name, date_time / 10000 * 10000 FROM person
        WHERE (id, date_time / 10000) IN (SELECT seller, date_time / 10000 FROM auction)""",
}


def load(database: sqlite3.Connection, events: Path) -> None:
    for table, names in TABLES.items():
        columns = [f"{name} {'INTEGER' if name in INTEGER_COLUMNS | TIME_COLUMNS else 'TEXT'}" for name in names]
        database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        for path in (events / table).iterdir():
            with path.open(newline="") as file:
                database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", csv.reader(file))
    database.text_factory = bytes


class Nexmark(unittest.TestCase):
    folder: Path
    database: sqlite3.Connection

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_events(cls.folder / "events", EVENTS, seed=1)
        cls.database = sqlite3.connect(":memory:")
        cls.addClassCleanup(cls.database.close)
        load(cls.database, cls.folder / "events")

    def bora_rows(self, query: Query) -> Counter[ResultRow]:
        script = bora_script(query, self.folder / "events", self.folder / query.name)
        command = [os.environ["BORA_PROGRAM"], "sql", "--parallelism", "2", script]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return Counter(result_rows(query, map(json.loads, done.stdout.splitlines()), self.folder / query.name))

    def sqlite_rows(self, query: Query) -> Counter[ResultRow]:
        rows = self.database.execute(IN_SQLITE[query.name]).fetchall()
        if query.name == "q8":
            return Counter((person, name, datetime.fromtimestamp(start / 1000, UTC)) for person, name, start in rows)
        return Counter(rows)

    def number(self, query: str) -> float:
        return float(self.database.execute(query).fetchone()[0])

    def test_each_query_gives_sqlites_rows(self) -> None:
        self.assertEqual([query.name for query in QUERIES], list(IN_SQLITE))
        for query in QUERIES:
            with self.subTest(query.name):
                found, expected = self.bora_rows(query), self.sqlite_rows(query)
                self.assertGreaterEqual(expected.total(), 3)
                self.assertEqual((found - expected).most_common(3), [], "rows that SQLite lacks")
                self.assertEqual((expected - found).most_common(3), [], "rows that Bora lacks")

    def test_events_have_nexmarks_proportions_skew_and_sizes(self) -> None:
        counts = [self.number(f"SELECT count(*) FROM {table}") for table in TABLES]
        self.assertEqual(counts, [EVENTS * 0.02, EVENTS * 0.06, EVENTS * 0.92])
        self.assertAlmostEqual(self.number("SELECT avg(auction % 100 = 0) FROM bid"), 0.5, delta=0.02)
        self.assertAlmostEqual(self.number("SELECT avg(bidder % 100 = 1) FROM bid"), 0.75, delta=0.02)
        self.assertAlmostEqual(self.number("SELECT avg(seller % 100 = 0) FROM auction"), 0.75, delta=0.02)
        for table, size in {"person": 200, "auction": 500, "bid": 100}.items():
            sizes = ["8" if name in INTEGER_COLUMNS | TIME_COLUMNS else f"length({name})" for name in TABLES[table]]
            self.assertAlmostEqual(self.number(f"SELECT avg({' + '.join(sizes)}) FROM {table}"), size, delta=2)

    def test_a_digest_sees_all_but_the_order(self) -> None:
        rows: list[ResultRow] = [(1, 10), (2, 20), (2, 20)]
        self.assertEqual(digest_of(rows), digest_of(reversed(rows)))
        for others in ([(1, 20), (2, 10), (2, 20)], [(1, 10), (1, 10), (2, 20)], [(1, 10), (2, 20)]):
            self.assertNotEqual(digest_of(rows), digest_of(others))

    def test_a_retraction_takes_a_row_back(self) -> None:
        (query,) = (query for query in QUERIES if query.is_printed)
        first, second = {"category": 10, "mean": 1.5}, {"category": 10, "mean": 2.5}
        self.assertEqual(printed_rows(query, [first, {**first, "retract": True}, second]), [(10, 2.5)])


if __name__ == "__main__":
    unittest.main()
