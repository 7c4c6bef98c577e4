"""Runs each example of event time with `bora run`, and compares its output with SQLite's or a plain computation's."""

import json
import os
import random
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import unittest
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.flights import (
    NEW_YEAR_2011,
    check_days,
    check_windows,
    epoch_seconds,
    late_for_their_day,
    read_flights,
    sqlite_windows,
    write_flights,
)
from harness.process import Process, Record

PATIENCE_SECONDS = 120


def iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S")


def query(events: Sequence[tuple[str, int]], sql: str, **parameters: int) -> list[Any]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE events (name TEXT, time INTEGER)")
        database.executemany("INSERT INTO events VALUES (?, ?)", events)
        return database.execute(sql, parameters).fetchall()


class Example(unittest.TestCase):
    name = ""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name: str, lines: Sequence[str]) -> Path:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))
        return self.folder / name

    def command(self, *arguments: object, guarantee: str = "at-least-once") -> list[str]:
        program = os.environ["BORA_PROGRAM"]
        config = ["-c", f"topology.guarantee={guarantee}", "-c", "topology.seed=1"]
        return [program, "run", self.name, *config, "--", *map(str, arguments)]

    def results(self, *arguments: object, guarantee: str = "at-least-once") -> list[Record]:
        command = self.command(*arguments, guarantee=guarantee)
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.log = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def assert_refused(self, arguments: Sequence[object], cause: str) -> None:
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertIn(cause, done.stderr)


class FlightDelays(Example):
    name = "flight_delays"

    def setUp(self) -> None:
        super().setUp()
        self.path = self.folder / "flights.csv"
        write_flights(self.path, 6000, seed=7, rows_a_week=2500)
        self.flights = read_flights(self.path)

    def test_equals_sqlite(self) -> None:
        for arguments, hours, slide in [((), 24, 6), ((9, 24, 24), 24, 24), ((8, 5, 2), 5, 2), ((9, 3), 3, 3)]:
            with self.subTest(arguments=arguments):
                # Without acks nothing holds the watermark back, so a delay that was too short would show.
                for guarantee in ("at-least-once", "at-most-once"):
                    results = self.results(self.path, *arguments, guarantee=guarantee)
                    check_windows(results, sqlite_windows(self.flights, hours, slide))
                    self.assertNotIn(" late ", self.log)

    def test_counts_a_flight_that_has_no_delay(self) -> None:
        path = self.file("few.csv", ["dep_ts,carrier,arr_delay", "1293861600,AA,", "1293861660,AA,5", "1293861600,B6,"])
        check_windows(self.results(path), sqlite_windows(read_flights(path), 24, 6))

    def test_short_delay_accounts_for_every_row(self) -> None:
        due = late_for_their_day(self.flights, 1)
        self.assertGreater(due.total(), 50)
        output = self.results(self.path, 1, 24, 24, "--late", guarantee="at-most-once")
        self.assertEqual(check_days(self.flights, output, self.log), due)
        output = self.results(self.path, "--late", 1, 24, 24)
        self.assertLessEqual(check_days(self.flights, output, self.log), due)

    def test_reports_late_rows_that_it_does_not_print(self) -> None:
        late = late_for_their_day(self.flights, 0).total()
        results = self.results(self.path, 0, 24, 24, guarantee="at-most-once")
        self.assertIn(f"; {late} late at 'delays'", self.log)
        self.assertEqual(sum(result["count"] for result in results), len(self.flights) - late)

    def test_refuses_wrong_arguments(self) -> None:
        self.assert_refused([], "flight_delays takes FILE [DELAY_HOURS")
        self.assert_refused([self.path, "9h"], "DELAY_HOURS must be a whole number from 0 to 100000, not '9h'")
        self.assert_refused([self.path, 9, 0], "WINDOW_HOURS must be")
        self.assert_refused([self.path, 9, 4, 5], "SLIDE_HOURS must be a whole number from 1 to 4")
        self.assert_refused([self.folder / "none.csv"], "none.csv")
        self.assert_refused([self.file("other.csv", ["dep_ts,airline,arr_delay", "1293861600,AA,1"])], "carrier")


class FraudDetection(Example):
    name = "fraud_detection"

    def test_finds_what_was_planted_in_made_up_payments(self) -> None:
        for guarantee in ("at-least-once", "at-most-once"):
            alerts = sorted((row["card"], row["alert"]) for row in self.results(guarantee=guarantee))
            self.assertEqual(alerts, [(100 + thief, "probed" if thief % 3 == 2 else "drained") for thief in range(10)])
            self.assertNotIn(" late ", self.log)

    def test_reads_a_file_in_any_order(self) -> None:
        endings = {"drained": (599, 800, "BR"), "slow": (600, 800, "BR"), "home": (50, 800, "NL"), "low": (50, 9, "BR")}
        payments = [(card, second, 0.5, "BR") for card in endings for second in (0, 10, 20)]
        payments += [(card, *ending) for card, ending in endings.items()]
        payments += [("two", 0, 0.5, "BR"), ("two", 10, 0.5, "BR"), ("two", 20, 800, "BR")]
        random.Random(3).shuffle(payments)
        lines = [f"{card},{iso(NEW_YEAR_2011 + second)},{amount},{land}" for card, second, amount, land in payments]
        rows = self.results(self.file("payments.csv", ["card,time,amount,country", *lines]))
        self.assertEqual(
            sorted((row["card"], row["alert"], row["amount"]) for row in rows),
            [("drained", "drained", 800), ("home", "probed", None), ("low", "probed", None), ("slow", "probed", None)],
        )
        self.assertEqual({epoch_seconds(row["since"]) for row in rows}, {NEW_YEAR_2011})

    def test_refuses_wrong_arguments(self) -> None:
        self.assert_refused(["a.csv", "b.csv"], "fraud_detection takes one file at most")
        self.assert_refused([self.file("other.csv", ["card,time,amount", "1,1293861600,5"])], "country")


class Sessions(Example):
    name = "sessions"

    def sessions(self, *arguments: object) -> list[tuple[Any, int, int, int]]:
        return sorted(
            (row["key"], epoch_seconds(row["window_start"]), epoch_seconds(row["window_end"]), row["count"])
            for row in self.results(*arguments)
        )

    def test_merges_as_in_the_dataflow_paper(self) -> None:
        def at(clock: str) -> int:
            return epoch_seconds(f"2015-08-31T{clock}:00Z")

        events = [(1, "13:02"), (2, "13:14"), (1, "13:57"), (1, "13:20")]
        path = self.file("events.csv", ["key,time", *(f"{key},2015-08-31 {clock}" for key, clock in events)])
        self.assertEqual(
            self.sessions(path),
            [(1, at("13:02"), at("13:50"), 2), (1, at("13:57"), at("14:27"), 1), (2, at("13:14"), at("13:44"), 1)],
        )

    def test_equals_sqlite_on_rows_in_no_order(self) -> None:
        rng = random.Random(11)
        events = [(f"user{rng.randrange(20)}", NEW_YEAR_2011 + 60 * rng.randrange(3000)) for _ in range(3000)]
        as_csv = self.file("events.csv", ["time,key", *(f"{iso(at)},{key}" for key, at in events)])
        as_json = self.file("events.jsonl", [json.dumps({"key": key, "time": at}) for key, at in events])
        sql = """
            WITH marked AS (SELECT *, ifnull(time - lag(time) OVER by_key >= :gap, 1) AS opens FROM events
                            WINDOW by_key AS (PARTITION BY name ORDER BY time)),
                 numbered AS (SELECT *, sum(opens) OVER (PARTITION BY name ORDER BY time) AS session FROM marked)
            SELECT name, min(time), max(time) + :gap, count(*) FROM numbered GROUP BY name, session ORDER BY 1, 2"""
        self.assertEqual(self.sessions(as_csv), query(events, sql, gap=30 * 60))
        self.assertEqual(self.sessions(as_json, 7), query(events, sql, gap=7 * 60))

    def test_refuses_wrong_arguments(self) -> None:
        self.assert_refused([], "sessions takes FILE [GAP_MINUTES]")
        self.assert_refused(["events.csv", -5], "GAP_MINUTES must be")


class Trending(Example):
    name = "trending"

    def test_equals_sqlite(self) -> None:
        rng = random.Random(13)
        times = [rng.randrange(6 * 3600) for _ in range(2000)]
        events = [(f"#topic{at // 3600 + int(rng.expovariate(0.4))}", NEW_YEAR_2011 + at) for at in times]
        path = self.file("mentions.csv", ["time,topic", *(f"{iso(at)},{topic}" for topic, at in events)])
        sql = """
            WITH RECURSIVE steps(back) AS (SELECT 0 UNION ALL SELECT back + :slide FROM steps WHERE back < :size),
                 counts AS (SELECT time / :slide * :slide - back + :size AS until, name, count(*) AS mentions
                            FROM events, steps WHERE time < until GROUP BY until, name),
                 ranked AS (SELECT until, row_number() OVER (PARTITION BY until ORDER BY mentions DESC, name) AS place,
                                   name, mentions FROM counts)
            SELECT * FROM ranked WHERE place <= :top ORDER BY until, place"""
        for arguments, top, minutes, slide in [((), 3, 60, 10), ((5, 25, 7), 5, 25, 7)]:
            with self.subTest(arguments=arguments):
                rows = self.results(path, *arguments)
                found = [(epoch_seconds(row["until"]), row["rank"], row["topic"], row["count"]) for row in rows]
                self.assertEqual(found, query(events, sql, top=top, size=60 * minutes, slide=60 * slide))

    def test_refuses_wrong_arguments(self) -> None:
        self.assert_refused([], "trending takes FILE [TOP")
        self.assert_refused(["mentions.csv", "all"], "TOP must be")


class SocketWordCount(Example):
    name = "socket_word_count"

    def await_condition(self, process: Process, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline, process.log())
            process.observe(0.01)

    def test_closes_windows_while_the_server_is_silent(self) -> None:
        rng = random.Random(17)
        lines = [[f"word{rng.randrange(30)}" for _ in range(rng.randrange(8))] for _ in range(500)]
        words = Counter(word for line in lines for word in line)

        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(PATIENCE_SECONDS)
        process = self.enterContext(Process(self.name, self.command(*server.getsockname())))
        connection = self.enterContext(server.accept()[0])
        sent_at = time.time()
        connection.sendall("".join(" ".join(line) + "\r\n" for line in lines).encode())
        self.await_condition(process, lambda: sum(int(row["count"]) for row in process.records()) >= words.total())
        printed_at = time.time()
        os.kill(process.pid, signal.SIGINT)

        counted: Counter[str] = Counter()
        for row in process.finish():
            start, end = epoch_seconds(row["window_start"]), epoch_seconds(row["window_end"])
            self.assertEqual((start % 5, end - start), (0, 5))
            self.assertTrue(sent_at - 1 < end <= printed_at, row)
            counted[row["word"]] += row["count"]
        self.assertEqual(counted, words)

    def test_refuses_wrong_arguments(self) -> None:
        self.assert_refused([], "socket_word_count takes [HOST] PORT")
        self.assert_refused(["localhost"], "PORT must be a whole number from 1 to 65535, not 'localhost'")
        self.assert_refused(["localhost", 65536], "PORT must be")


class WindowedWordCount(Example):
    name = "windowed_word_count"

    def test_counts_each_word_in_one_window_of_a_second(self) -> None:
        rng = random.Random(23)
        lines = [[f"word{rng.randrange(300)}" for _ in range(rng.randrange(8))] for _ in range(20_000)]

        counted: Counter[str] = Counter()
        for row in self.results(self.file("text", [" " + "\t ".join(line) for line in lines])):
            self.assertEqual(epoch_seconds(row["window_end"]) - epoch_seconds(row["window_start"]), 1)
            counted[row["word"]] += row["count"]
        self.assertEqual(counted, Counter(word for line in lines for word in line))


if __name__ == "__main__":
    unittest.main()
