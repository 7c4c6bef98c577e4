"""Files of flights: made-up ones, and what SQLite says that the example flight_delays should find in any."""

import csv
import math
import random
import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from harness.errors import BenchError, expect_equal
from harness.process import Record

HOUR = 3600
WEEK = 7 * 24 * HOUR
NEW_YEAR_2011 = 1_293_840_000
HEADER = "dep_ts,elapsed_min,carrier,origin,dest,dep_delay,arr_delay,distance\n"
CARRIERS = "AA AS B6 CO DL EV F9 FL MQ OO UA US WN XE YV".split()
AIRPORTS = "ATL BOS CLT DAL DEN DFW EWR HNL LAS LAX MIA MSY ORD PHX SEA SFO".split()


class Flight(NamedTuple):
    departure: int
    carrier: str
    arr_delay: float | None


# A count and a mean, by carrier and the window's start and end.
Windows = dict[tuple[str, int, int], tuple[int, float | None]]


def write_flights(path: Path, rows: int, seed: int, rows_a_week: int = 14_000, header: str = HEADER) -> int:
    """Writes a weekly schedule over and over, in order of landing. Returns the sum of the arrival delays."""
    rng = random.Random(seed)
    week = []
    for landing in sorted(rng.randrange(WEEK // 60) for _ in range(rows_a_week)):
        minutes = min(40 + int(rng.expovariate(1 / 90)), 8 * 60)
        delay = int(rng.expovariate(1 / 25)) - 18
        cells = [minutes, rng.choice(CARRIERS), rng.choice(["HOU", "IAH"]), rng.choice(AIRPORTS)]
        cells += [delay + rng.randrange(-9, 10), delay, 7 * minutes]
        week.append((NEW_YEAR_2011 + 60 * (landing - minutes), ",".join(map(str, cells)), delay))
    total = 0
    with path.open("w") as file:
        file.write(header)
        for index, first in enumerate(range(0, rows, rows_a_week)):
            part = week[: rows - first]
            file.write("".join([f"{departure + index * WEEK},{rest}\n" for departure, rest, _ in part]))
            total += sum(delay for _, _, delay in part)
    return total


def read_flights(path: Path) -> list[Flight]:
    try:
        with path.open(newline="") as file:
            return [
                Flight(int(row["dep_ts"]), row["carrier"], float(row["arr_delay"]) if row["arr_delay"] else None)
                for row in csv.DictReader(file)
            ]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise BenchError(f"{path} must be CSV with dep_ts in epoch seconds, carrier and arr_delay: {error}") from error


def epoch_seconds(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp())


def sqlite_windows(flights: Sequence[Flight], hours: int, slide_hours: int) -> Windows:
    query = """
        WITH RECURSIVE steps(back) AS (SELECT 0 UNION ALL SELECT back + :slide FROM steps WHERE back + :slide < :size)
        SELECT carrier, departure / :slide * :slide - back AS start, count(*), avg(arr_delay)
        FROM flights, steps WHERE departure < start + :size GROUP BY carrier, start"""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE flights (departure INTEGER, carrier TEXT, arr_delay REAL)")
        database.executemany("INSERT INTO flights VALUES (?, ?, ?)", flights)
        rows = database.execute(query, {"size": hours * HOUR, "slide": slide_hours * HOUR})
        return {(carrier, start, start + hours * HOUR): (count, mean) for carrier, start, count, mean in rows}


def check_windows(results: Sequence[Record], expected: Windows) -> None:
    expect_equal("the number of windows", {"Bora": len(results), "SQLite": len(expected)})
    unseen = dict(expected)
    for result in results:
        window = (result["carrier"], epoch_seconds(result["window_start"]), epoch_seconds(result["window_end"]))
        count, mean = unseen.pop(window, (0, None))
        found = result["mean_arr_delay"]
        same_mean = found == mean if found is None or mean is None else math.isclose(found, mean, abs_tol=1e-9)
        if result["count"] != count or not same_mean:
            raise BenchError(f"Bora has {result}, where SQLite has the count {count} and the mean {mean}")


def check_days(flights: Sequence[Flight], output: Sequence[Record], log: str) -> Counter[Flight]:
    """Checks that daily results, printed with --late, are of just the other rows. Returns the late ones."""
    late = Counter(
        Flight(epoch_seconds(row["dep_ts"]), row["carrier"], row["arr_delay"]) for row in output if "dep_ts" in row
    )
    if invented := late - Counter(flights):
        raise BenchError(f"the late stream has {next(iter(invented))} more often than the file")
    summary = re.search(r"; (\d+) late at 'delays'", log)
    reported = int(summary[1]) if summary else 0
    expect_equal("the number of late rows", {"the stream": late.total(), "the summary": reported})
    counted = list((Counter(flights) - late).elements())
    check_windows([row for row in output if "dep_ts" not in row], sqlite_windows(counted, 24, 24))
    return late


def late_for_their_day(flights: Sequence[Flight], delay_hours: int) -> Counter[Flight]:
    """Those whose day the watermark has passed, if it follows each row at once."""
    late: Counter[Flight] = Counter()
    latest = 0
    for flight in flights:
        if latest - delay_hours * HOUR >= (flight.departure // (24 * HOUR) + 1) * 24 * HOUR:
            late[flight] += 1
        latest = max(latest, flight.departure)
    return late
