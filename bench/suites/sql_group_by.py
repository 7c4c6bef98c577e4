"""A windowed group-by over a gigabyte of CSV, in `bora sql` and in Flink SQL."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from harness.bench import Bench
from harness.errors import BenchError, expect_equal
from harness.flights import write_flights
from harness.report import Row, Target
from harness.sql import FLINK_MODES, PARALLELISM, SqlRun, run_bora_sql, run_flink_sql

ROWS_A_WEEK = 140_000  # so that a full file spans fewer days than the longest delay that Flink takes
OTHER_COLUMNS = """elapsed_min BIGINT, carrier VARCHAR, origin VARCHAR, dest VARCHAR, dep_delay BIGINT,
    arr_delay BIGINT, distance BIGINT"""
RESULTS = "carrier, window_start, count(*) AS flights, sum(arr_delay) AS total, max(arr_delay) AS worst"


def bora_script(folder: str) -> str:
    return f"""
        CREATE TABLE flights (dep_ts TIMESTAMP, {OTHER_COLUMNS})
            WITH (path = '{folder}', format = 'csv', header = false, epoch = 'seconds');
        SELECT {RESULTS} FROM flights GROUP BY carrier, tumble(dep_ts, INTERVAL '1 day');"""


def flink_script(folder: str, mode: str) -> str:
    # A stream's windows need a watermark. This one, like Bora's, closes none before the end.
    watermark = ", WATERMARK FOR ts AS ts - INTERVAL '999' DAY(3)" if mode == "streaming" else ""
    return f"""
        CREATE TABLE flights (dep_ts BIGINT, {OTHER_COLUMNS}, ts AS TO_TIMESTAMP_LTZ(dep_ts, 0){watermark})
            WITH ('connector' = 'filesystem', 'path' = '{folder}', 'format' = 'csv');
        SELECT {RESULTS} FROM TUMBLE(TABLE flights, DESCRIPTOR(ts), INTERVAL '1' DAY)
            GROUP BY carrier, window_start, window_end;"""


def checked(system: str, run: SqlRun, rows: int, total: int) -> list[tuple[object, ...]]:
    """The results in a form that the systems share, once they add up to what was generated."""
    expect_equal("the number of flights", {system: sum(row["flights"] for row in run.rows), "the files": rows})
    expect_equal("the sum of their delays", {system: sum(row["total"] for row in run.rows), "the files": total})
    return sorted(
        (row["carrier"], datetime.fromisoformat(row["window_start"]).date(), row["flights"], row["total"], row["worst"])
        for row in run.rows
    )


def run(bench: Bench) -> Iterator[Row]:
    bora: list[float] = []
    flink: dict[str, list[float]] = {mode: [] for mode in FLINK_MODES if bench.with_flink}
    with TemporaryDirectory(prefix="bora-flights-") as folder:
        # Flink cannot split a CSV file, so there is one for each of its readers.
        paths = [Path(folder) / f"flights-{part}.csv" for part in range(PARALLELISM)]
        each = bench.sizes.sql_rows // len(paths)
        total = sum(write_flights(path, each, seed, ROWS_A_WEEK, header="") for seed, path in enumerate(paths))
        size_mb = sum(path.stat().st_size for path in paths) / 1e6
        for _ in bench.each_round("SQL group-by"):
            ours = run_bora_sql(bench, bora_script(folder))
            results = checked("Bora", ours, each * len(paths), total)
            bora.append(size_mb / ours.seconds)
            for mode, speeds in flink.items():
                theirs = run_flink_sql(bench, flink_script(folder, mode), FLINK_MODES[mode])
                if checked("Flink", theirs, each * len(paths), total) != results:
                    raise BenchError(f"Bora's windows differ from those of Flink in {mode} mode")
                speeds.append(size_mb / theirs.seconds)

    fastest: list[float] = max(flink.values(), key=median, default=[])
    yield Row(f"SQL group-by, {size_mb:.0f} MB of CSV", "MB/s", bora, fastest, Target("at least", 3, of_peer=True))
    for mode, speeds in flink.items():
        yield Row(f"  beside Flink's {mode} mode", "MB/s", bora, speeds)
