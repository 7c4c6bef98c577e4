"""Writes what a release stores as its frozen programs run, and reads their output."""

import gzip
import json
import shutil
import tarfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from brokers import mock_brokers, produce
from workspace import BORA, Workspace, eventually, workspace

# Those that read events.csv to its end.
JOBS = ["operators.so", "operators.yaml", "queries.sql"]
FOLLOWER = "followed.sql"
SOURCES = "sources.yaml"
EVENTS = 240
BOUNDS = ("_low", "_high", "_error")
# A sample's cluster gets this one, so that no real secret is stored.
SECRET = "0" * 64 + "\n"


def run_of(job: str, *options: str) -> list[str]:
    settings = ["state.dir=state", "topology.guarantee=exactly-once", "topology.seed=1", "sql.parallelism=1",
                "state.checkpoints.kept=1", "topology.state.checkpoint.interval.ms=200", *options]
    return ["run", job, *(word for setting in settings for word in ("-c", setting))]


def rows_of(lines: list[str], with_bounds: bool = True) -> Counter[str]:
    """Less those that were retracted. A later release may narrow the bounds of estimates, or round differently."""
    rows: Counter[str] = Counter()
    for line in lines:
        row = json.loads(line, parse_float=lambda text: float(f"{float(text):.9g}"))
        sign = -1 if row.pop("retract", False) else 1
        kept = {key: value for key, value in row.items() if with_bounds or not key.endswith(BOUNDS)}
        rows[json.dumps(kept)] += sign
    return Counter({row: count for row, count in rows.items() if count})


def output_lines(space: Workspace) -> list[str]:
    return [line for file in space.folder.glob("out/part-*") for line in file.read_text().splitlines()]


def give_events(space: Workspace, name: str, start: int, end: int) -> None:
    header, *rows = (space.folder / "events.csv").read_text().splitlines(keepends=True)
    (space.folder / "in").mkdir(exist_ok=True)
    (space.folder / "in" / name).write_text("".join([header, *rows[start:end]]))


def run_whole(release: str, job: str) -> list[str]:
    with workspace(release) as space:
        give_events(space, "all.csv", 0, EVENTS)
        space.edit(FOLLOWER, "follow = true", "follow = false")
        space.bora(*run_of(job))
        return output_lines(space)


def start_cluster(space: Workspace) -> None:
    space.home.mkdir(mode=0o700, exist_ok=True)
    (space.home / "secret").touch(mode=0o600)
    (space.home / "secret").write_text(SECRET)
    space.bora("cluster", "up", "--supervisors", "1")


def pack(space: Workspace, archive: Path, *names: str) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member

    with tarfile.open(space.folder / "draft", "w:xz") as tar:
        for name in names:
            tar.add(space.folder / name, name, filter=anonymous)
    archive.parent.mkdir(exist_ok=True)
    shutil.move(space.folder / "draft", archive)


def write_run(job: str, release: str, archive: Path) -> None:
    """Kills it halfway. `expected` has the output of a run that was left alone."""
    with workspace(release) as space:
        (space.folder / "expected").write_text("\n".join(sorted(run_whole(release, job))))
        give_events(space, "first.csv", 0, EVENTS // 2)
        space.edit("queries.sql", "rate = 1000000", "rate = 20")
        with space.running(*run_of(job, *(["rate=20"] if job.startswith("operators") else []))):
            assert eventually((space.folder / "state/latest").exists)
            time.sleep(EVENTS / 2 / 20)
        pack(space, archive, "expected", "state", "out")


def give_unread_record(brokers: str) -> None:
    """It is there before the spout's first start."""
    produce(brokers, "events-old", 2, range(-1, 0))


def give_first_records(brokers: str) -> None:
    produce(brokers, "events-old", 0, range(EVENTS // 8))
    produce(brokers, "events-old", 1, range(EVENTS // 8, EVENTS // 2))


def write_sources(release: str, archive: Path) -> None:
    """Kills it once it has read the first records from Kafka, and a part of the compressed file."""
    with workspace(release) as space, mock_brokers() as brokers:
        (space.folder / "events.csv.gz").write_bytes(gzip.compress((space.folder / "events.csv").read_bytes()))
        give_unread_record(brokers)
        with space.running(*run_of(SOURCES, f"brokers={brokers}", "rate=10")):
            assert eventually(lambda: len(output_lines(space)) > 30)  # by when it has found the topic's end
            give_first_records(brokers)
            assert eventually(lambda: len(output_lines(space)) > EVENTS * 3 / 4)
        assert sum("value" in line for line in output_lines(space)) == EVENTS // 2
        pack(space, archive, "events.csv.gz", "state", "out")


def write_cluster(release: str, archive: Path) -> None:
    """Stops one whose topologies are halfway, and have been changed in each way that ZooKeeper keeps."""
    with workspace(release) as space:
        start_cluster(space)
        for name in ("counts", "copy"):
            space.bora("submit", f"{name}.yaml", "--name", name, "--resource", "events.csv", "-c", "rate=5")
            assert eventually(lambda: space.json("describe", name)["counts"]["emitted"] >= 10)
            space.bora("deactivate", name)
        space.bora("rebalance", "counts", "-e", "count=3")
        space.bora("goal", "counts", "mean", "--error", "7%")
        space.bora("log-level", "counts", "-l", "count=debug")
        shutil.copytree(space.bora("savepoint", "counts").strip(), space.folder / "savepoint")
        space.run(BORA, "sql", "--submit", "job", "--resource", "events.csv", "--parallelism", "1", """
            CREATE TABLE events () WITH (path = 'events.csv', rate = 0.01);
            CREATE TABLE nothing (n BIGINT) WITH (path = '/proc/self/cwd/out');
            INSERT INTO nothing SELECT count(*) FROM events""")
        space.bora("deactivate", "job")
        space.bora("cluster", "down")
        shutil.rmtree(space.home / "state/savepoints")
        pack(space, archive, "savepoint", "home/cluster/zookeeper/data", "home/state", "home/data/nimbus/code")


# By the sample's name. Each takes a release and an archive.
WRITERS: dict[str, Callable[[str, Path], None]] = {
    **{job: partial(write_run, job) for job in [*JOBS, FOLLOWER]}, SOURCES: write_sources, "cluster": write_cluster}
