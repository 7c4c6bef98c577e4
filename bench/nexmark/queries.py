"""Nexmark's queries 0 to 5, 7 and 8, as scripts for `bora sql` and for Flink SQL."""

from dataclasses import dataclass
from pathlib import Path

from nexmark.events import INTEGER_COLUMNS, TABLES, TIME_COLUMNS

WATERMARK_DELAY_SECONDS = 4


@dataclass(frozen=True)
class Query:
    name: str
    title: str
    columns: dict[str, str]  # of the result, with their types
    text: str  # with the blanks that each dialect fills in
    is_printed: bool = False  # a stream would give updates, which Flink cannot write to files


_BIDS_IN_HOPS = """SELECT auction, count(*) AS num, window_start AS starttime, window_end AS endtime
            FROM {bid_in_hops} GROUP BY auction, {hop}"""

QUERIES = [
    Query(
        "q0",
        "pass through",
        {"auction": "BIGINT", "bidder": "BIGINT", "price": "BIGINT", "millis": "BIGINT", "extra": "VARCHAR"},
        "SELECT auction, bidder, price, {bid_millis}, extra FROM bid b",
    ),
    Query(
        "q1",
        "currency conversion",
        {"auction": "BIGINT", "bidder": "BIGINT", "euros": "DOUBLE", "millis": "BIGINT", "extra": "VARCHAR"},
        "SELECT auction, bidder, 0.908e0 * price, {bid_millis}, extra FROM bid b",
    ),
    Query(
        "q2",
        "selection",
        {"auction": "BIGINT", "price": "BIGINT"},
        "SELECT auction, price FROM bid WHERE mod(auction, 123) = 0",
    ),
    Query(
        "q3",
        "local item suggestion",
        {"name": "VARCHAR", "city": "VARCHAR", "state": "VARCHAR", "id": "BIGINT"},
        """SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id
        WHERE a.category = 10 AND (p.state = 'OR' OR p.state = 'ID' OR p.state = 'CA')""",
    ),
    Query(
        "q4",
        "average price for a category",
        {"category": "BIGINT", "mean": "DOUBLE"},
        """SELECT category, avg(CAST(winning AS DOUBLE PRECISION)) AS mean
        FROM (SELECT max(b.price) AS winning, a.category FROM bid b, auction a
            WHERE a.id = b.auction AND b.date_time BETWEEN a.date_time AND a.expires
            GROUP BY a.id, a.category) q
        GROUP BY category""",
        is_printed=True,
    ),
    Query(
        "q5",
        "hot items",
        {"auction": "BIGINT", "num": "BIGINT"},
        f"""SELECT counts.auction, counts.num FROM ({_BIDS_IN_HOPS}) counts
        JOIN (SELECT max(num) AS most, starttime, endtime FROM ({_BIDS_IN_HOPS}) c GROUP BY starttime, endtime) top
        ON counts.starttime = top.starttime AND counts.endtime = top.endtime AND counts.num >= top.most""",
    ),
    Query(
        "q7",
        "highest bid",
        {"auction": "BIGINT", "price": "BIGINT", "bidder": "BIGINT", "millis": "BIGINT", "extra": "VARCHAR"},
        """SELECT b.auction, b.price, b.bidder, {bid_millis}, b.extra FROM bid b
        JOIN (SELECT max(price) AS highest, window_end AS endtime FROM {bid_in_tumbles} GROUP BY {tumble}) top
        ON b.price = top.highest
        WHERE b.date_time BETWEEN top.endtime - INTERVAL '10' SECOND AND top.endtime""",
    ),
    Query(
        "q8",
        "monitor new users",
        {"id": "BIGINT", "name": "VARCHAR", "starttime": "TIMESTAMP"},
        """SELECT p.id, p.name, p.starttime
        FROM (SELECT id, name, window_start AS starttime, window_end AS endtime
            FROM {person_in_tumbles} GROUP BY id, name, {tumble}) p
        JOIN (SELECT seller, window_start AS starttime, window_end AS endtime
            FROM {auction_in_tumbles} GROUP BY seller, {tumble}) a
        ON p.id = a.seller AND p.starttime = a.starttime AND p.endtime = a.endtime""",
    ),
]

_TUMBLE = "INTERVAL '10' SECOND"
_HOP = "INTERVAL '2' SECOND, INTERVAL '10' SECOND"

_BORA_DIALECT = {
    "bid_millis": "CAST(round(extract(epoch FROM b.date_time) * 1000) AS BIGINT)",
    "bid_in_hops": "bid",
    "hop": f"hop(date_time, {_HOP})",
    **{f"{table}_in_tumbles": table for table in TABLES},
    "tumble": f"tumble(date_time, {_TUMBLE})",
}
_FLINK_DIALECT = {
    "bid_millis": "b.date_time_millis",
    "bid_in_hops": f"HOP(TABLE bid, DESCRIPTOR(date_time), {_HOP})",
    "hop": "window_start, window_end",
    **{f"{table}_in_tumbles": f"TUMBLE(TABLE {table}, DESCRIPTOR(date_time), {_TUMBLE})" for table in TABLES},
    "tumble": "window_start, window_end",
}


def bora_script(query: Query, events: Path, results: Path) -> str:
    tables = "".join(_bora_table(table, events) for table in TABLES)
    return tables + _statements(query, _BORA_DIALECT, f"path = '{results}', format = 'csv'")


def flink_script(query: Query, events: Path, results: Path) -> str:
    """It drops its tables, so that another can follow it."""
    tables = "".join(_flink_table(table, events) for table in TABLES)
    sink = f"{_flink_files(results)}, 'csv.disable-quote-character' = 'true'"
    drops = "".join(f"DROP TABLE IF EXISTS {table};\n" for table in [*TABLES, "results"])
    return tables + _statements(query, _FLINK_DIALECT, sink) + drops


def _statements(query: Query, dialect: dict[str, str], sink: str) -> str:
    select = query.text.format_map(dialect)
    if query.is_printed:
        return f"{select};\n"
    columns = ", ".join(f"{name} {kind}" for name, kind in query.columns.items())
    return f"CREATE TABLE results ({columns}) WITH ({sink});\nINSERT INTO results {select};\n"


def _declared(column: str) -> str:
    return f"{column} {'BIGINT' if column in INTEGER_COLUMNS else 'VARCHAR'}"


def _bora_table(table: str, events: Path) -> str:
    columns = [f"{name} TIMESTAMP" if name in TIME_COLUMNS else _declared(name) for name in TABLES[table]]
    return f"""CREATE TABLE {table} ({", ".join(columns)})
        WITH (path = '{events / table}', format = 'csv', header = false, epoch = 'milliseconds',
            event_time = 'date_time', delay = '{WATERMARK_DELAY_SECONDS} seconds');\n"""


def _flink_table(table: str, events: Path) -> str:
    columns = [f"{name}_millis BIGINT" if name in TIME_COLUMNS else _declared(name) for name in TABLES[table]]
    columns += [f"{name} AS TO_TIMESTAMP_LTZ({name}_millis, 3)" for name in TABLES[table] if name in TIME_COLUMNS]
    columns.append(f"WATERMARK FOR date_time AS date_time - INTERVAL '{WATERMARK_DELAY_SECONDS}' SECOND")
    return f"CREATE TABLE {table} ({', '.join(columns)}) WITH ({_flink_files(events / table)});\n"


def _flink_files(folder: Path) -> str:
    return f"'connector' = 'filesystem', 'path' = '{folder}', 'format' = 'csv'"
