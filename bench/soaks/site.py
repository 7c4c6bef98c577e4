"""The cluster with its long-lived topologies, and the processes that no fault may end."""

import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from harness.errors import BenchError
from harness.process import Record
from soaks import leftovers
from soaks.jobs import Copy, Count, Job, RocksDbCount, Windows
from testbed.cluster import Cluster, CommandFailed, Shape

# Any one machine has room for all workers, so no topology is ever dealt to fewer.
SHAPE = Shape(zookeepers=3, nimbuses=2, machines=3, slots=18, namespaces=True, disks=True)
PATIENCE_SECONDS = 180.0
FEED_SECONDS = 0.2
FEED_LINES = 20
ROCKSDB_ELDER = "old-rocksdb worker"


class Stopped(Exception):
    """Unwinds a thread, because another has failed or the run was interrupted."""


class Site:
    """Nimbus 0, supervisor 0 and three workers on its machine are the elders: they live through the whole run."""

    def __init__(self, cluster: Cluster, library: Path) -> None:
        self.cluster = cluster
        self.library = library
        self.state = cluster.folder / "state"
        self.output = cluster.folder / "output"
        cluster.add_disk("state", self.state)
        cluster.add_disk("output", self.output)
        self.stopping = threading.Event()
        self.elders: dict[str, int] = {}
        self.state_folders: set[Path] = set()  # of the long-lived topologies
        self._began = time.monotonic()
        self._calm_since = 0.0
        self._input_ended = threading.Event()
        self._journal = cluster.folder / "soak.log"

        # A rollback would end these two workers, so they have no peers.
        self._sheltered = [
            self.make_job(RocksDbCount, "old-rocksdb", 1),
            self.make_job(Windows, "old-windows", 1),
        ]
        self.old_copy = self.make_job(Copy, "old-copy", 3)
        self.exposed = [
            self.make_job(Copy, "copy", 2),
            self.make_job(Count, "memory", 2),
            self.make_job(RocksDbCount, "rocksdb", 2),
            self.make_job(Windows, "windows", 2),
        ]
        self.jobs = [*self._sheltered, self.old_copy, *self.exposed]

    def make_job(self, kind: type[Job], name: str, workers: int) -> Job:
        return kind(name, self.cluster.folder / "jobs" / name, self.output / name, workers)

    def remove_job(self, job: Job) -> None:
        shutil.rmtree(job.input.parent)
        shutil.rmtree(job.output)

    def note(self, event: str) -> None:
        """For whoever reads the logs after a failure. The time is UTC, as in theirs."""
        with self._journal.open("a") as journal:
            print(time.strftime("%H:%M:%S", time.gmtime()), event, file=journal)

    def age(self) -> float:
        return time.monotonic() - self._began

    def disturb(self) -> None:
        """From now until the next recovery, a command may fail."""
        self._calm_since = float("inf")

    def disturbed_since(self, age: float) -> bool:
        return self._calm_since > age

    def start(self) -> None:
        cluster = self.cluster
        first, *others = cluster.machines
        for job in self.jobs:
            job.feed(FEED_LINES)
        for daemon in [cluster.nimbuses[1], *(machine.supervisor for machine in others)]:
            daemon.kill()
        self.until(lambda: self._lack_of_supervisors(1))
        for job in self._sheltered:
            self._submit(job)
        for daemon in [cluster.nimbuses[1], *(machine.supervisor for machine in others)]:
            daemon.start()
        self.until(lambda: self._lack_of_supervisors(len(cluster.machines)))
        for job in [self.old_copy, *self.exposed]:
            self._submit(job)

        self.state_folders = {self.state / cluster.describe(job.name)["id"] for job in self.jobs}
        self.elders = {"nimbus0": cluster.nimbuses[0].pid, "supervisor0": first.supervisor.pid}
        for job in [*self._sheltered, self.old_copy]:
            pids = [worker["pid"] for worker in self.workers_of(job) if cluster.machine_of(worker) is first]
            if not pids:
                raise BenchError(f"{job.name} has no worker on the first machine")
            self.elders[f"{job.name} worker"] = pids[0]
        self._began = time.monotonic()

    def _submit(self, job: Job) -> None:
        self.cluster.bora("submit", *job.submission(self.library, self.state))

    def feed(self) -> None:
        """Runs on a thread of its own. The input grows whatever the cluster does."""
        while not self._input_ended.is_set():
            self.pause(FEED_SECONDS)
            for job in self.jobs:
                job.feed(FEED_LINES)
                job.collect()

    def end_input(self) -> None:
        self._input_ended.set()

    def kill_jobs(self) -> None:
        """Nothing more may be written."""
        for job in self.jobs:
            self.cluster.bora("kill", job.name)
            job.collect()
        self.until(lambda: self.strays([]))

    def left_behind(self) -> str | None:
        """For when all topologies have been killed."""
        paths = [*self.state.iterdir(), *(path for job in self.jobs for path in job.output.glob(".*"))]
        disks = self.cluster.disks
        for nimbus in self.cluster.nimbuses:
            paths += leftovers.of_nimbus(disks[nimbus.folder.name].folder)
        for machine in self.cluster.machines:
            paths += leftovers.of_supervisor(disks[machine.supervisor.folder.name].folder)
        return f"killed topologies have left {len(paths)} files and folders, such as {paths[0]}" if paths else None

    def pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopped

    def until(self, obstacle: Callable[[], str | None]) -> None:
        """Waits until there is none. A command that fails counts as one."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                if (found := obstacle()) is None:
                    return
            except CommandFailed as error:
                found = str(error)
            if time.monotonic() > deadline:
                raise BenchError(f"after {PATIENCE_SECONDS:.0f} s, {found}")
            self.pause(0.3)

    def workers_of(self, job: Job) -> list[Record]:
        workers: list[Record] = self.cluster.describe(job.name)["workers"]
        return workers

    def recover(self) -> None:
        """Waits until all daemons are back, and every topology has written what is due by now."""
        self.cluster.check_daemons()
        for server in self.cluster.zookeepers:
            server.await_mode()
        for job, end in [(job, job.fed) for job in self.jobs]:
            self.catch_up(job, end)
        self.until(lambda: self._lack_of_supervisors(len(self.cluster.machines)))
        for name, pid in self.elders.items():
            if not Path(f"/proc/{pid}").exists():
                raise BenchError(f"the {name} has ended, though no fault was to end it")
        self._calm_since = min(self._calm_since, self.age())

    def catch_up(self, job: Job, end: int) -> None:
        self.until(lambda: self._lag(job, end))

    def _lag(self, job: Job, end: int) -> str | None:
        report = self.cluster.describe(job.name)
        if report["status"] == "FAILED":
            raise BenchError(f"{job.name} has failed: {report['problem']}")
        states = [worker["state"] for worker in report["workers"]]
        if report["status"] != "ACTIVE" or states != ["active"] * job.workers:
            return f"{job.name} is {report['status']}, with the workers {states}: {report['problem']}"
        return job.debt(end)

    def state_of_killed(self) -> str | None:
        left = set(self.state.iterdir()) - self.state_folders
        return f"a killed topology has left {min(left)}" if left else None

    def strays(self, jobs: list[Job]) -> str | None:
        """Worker processes that are not those of `jobs`."""
        pids = self.cluster.worker_pids() - {worker["pid"] for job in jobs for worker in self.workers_of(job)}
        return f"the workers {sorted(pids)} run, and belong to no topology" if pids else None

    def _lack_of_supervisors(self, count: int) -> str | None:
        found = self.cluster.supervisor_count()
        return None if found == count else f"Nimbus knows {found} supervisors, and not {count}"
