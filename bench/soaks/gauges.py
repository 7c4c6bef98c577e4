"""What is measured at the end of each lap, when no fault is under way and no round's topology exists."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.errors import BenchError
from harness.process import megabytes
from soaks.flatness import Quantity, Series
from soaks.jobs import ROCKSDB_BYTES, Copy
from soaks.site import ROCKSDB_ELDER, Site

MEMORY = Quantity("MB of memory", 2)
# The cache takes longer to fill than a run lasts.
MEMORY_WITH_CACHE = Quantity(MEMORY.name, MEMORY.allowance + ROCKSDB_BYTES / 1e6, from_start=True)
DESCRIPTORS = Quantity("descriptors", 3)
THREADS = Quantity("threads", 1)
NODES = Quantity("nodes", 1)
WATCHES = Quantity("watches", 3)
CONNECTIONS = Quantity("connections", 1)
FILES = Quantity("files", 20)
SLOT_FILES = Quantity(FILES.name, 40)  # a slot keeps a few from its first use on
BYTES = Quantity("MB on disk", 2)
LOGS = Quantity("MB of logs", float("inf"))  # they outlast their topologies on purpose, up to a limit of 1 GiB

# The least of a few readings leaves out what only passes, such as a checkpoint that is being written.
READINGS = 4
READING_SECONDS = 0.7

# Each checkpoint adds one of RocksDB's tables, and a compaction removes a dozen. Only their bytes are counted.
TABLE = ".sst"

Reading = tuple[str, Quantity, float]


def _process(name: str, pid: int) -> Iterator[Reading]:
    try:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        links = list(Path(f"/proc/{pid}/fd").iterdir())
        memory = MEMORY_WITH_CACHE if name == ROCKSDB_ELDER else MEMORY
        yield name, memory, megabytes(sum(int(status[key].split()[0]) for key in ("RssAnon", "VmSwap")))
        yield name, DESCRIPTORS, sum(not os.path.realpath(link).endswith(TABLE) for link in links)
        yield name, THREADS, int(status["Threads"])
    except (OSError, KeyError) as error:
        raise BenchError(f"the {name} has ended, though no fault was to end it") from error


def _usage(folder: Path, left_out: set[Path]) -> tuple[int, float]:
    """Files and folders, and their megabytes."""
    count, size = 0, 0.0
    with suppress(FileNotFoundError):
        for path in set(folder.iterdir()) - left_out:
            with suppress(FileNotFoundError):
                below, their_size = _usage(path, left_out) if path.is_dir() else (0, path.lstat().st_blocks * 512 / 1e6)
                count, size = count + (path.suffix != TABLE) + below, size + their_size
    return count, size


class Gauges:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._series: dict[tuple[str, Quantity], Series] = {}

    @property
    def series(self) -> list[Series]:
        return list(self._series.values())

    def measure(self) -> None:
        least: dict[tuple[str, Quantity], float] = {}
        for _ in range(READINGS):
            self._site.pause(READING_SECONDS)
            for owner, quantity, value in self._read():
                least[owner, quantity] = min(value, least.get((owner, quantity), value))
        for key, value in least.items():
            self._series.setdefault(key, Series(*key)).values.append(value)
        self._site.note("; ".join(f"{owner} {value:.4g} {quantity.name}" for (owner, quantity), value in least.items()))

    def _read(self) -> Iterator[Reading]:
        for name, pid in self._site.elders.items():
            yield from _process(name, pid)
        servers = [server.figures() for server in self._site.cluster.zookeepers]
        yield "ZooKeeper", NODES, max(int(figures["zk_znode_count"]) for figures in servers)
        yield "ZooKeeper", WATCHES, sum(int(figures["zk_watch_count"]) for figures in servers)
        yield "ZooKeeper", CONNECTIONS, sum(int(figures["zk_num_alive_connections"]) for figures in servers)
        yield from self._disks()

    def _disks(self) -> Iterator[Reading]:
        site = self._site
        # Slots are added up over the machines, between which workers move.
        slots, logs = set(), set()
        for machine in site.cluster.machines:
            home = site.cluster.disks[machine.supervisor.folder.name].folder / "supervisor"
            logs.add(home / "logs")
            slots |= {home / "slots" / str(port) for port in machine.slots}
        results = {job.output / Copy.FILE for job in site.jobs}
        for name, disk in site.cluster.disks.items():
            count, size = _usage(disk.folder, logs | slots | results)
            yield f"{name}'s disk", FILES, count
            yield f"{name}'s disk", BYTES, size
        yield "all slots", SLOT_FILES, sum(_usage(slot, set())[0] for slot in slots)
        yield "all slots", BYTES, sum(_usage(slot, set())[1] for slot in slots)
        yield "all supervisors", LOGS, sum(_usage(folder, set())[1] for folder in logs)
