"""Each fault strikes a running flow, checks what must hold, mends the cluster, and returns a time in seconds."""

import random
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from harness.errors import BenchError, expect_equal
from harness.process import Record
from testbed.cluster import Cluster, Machine
from testbed.flow import MAX_SPOUTS, NAME, Flow
from testbed.waiting import wait_for


@dataclass
class Trial:
    flow: Flow
    random: random.Random
    outage_seconds: float

    @property
    def cluster(self) -> Cluster:
        return self.flow.cluster

    def pick_worker(self, spout: bool | None = None) -> Record:
        """One with a spout, or one without, as far as there is such a worker."""
        workers = self.flow.await_workers()
        fitting = [worker for worker in workers if (executors_of(worker, "lines") > 0) == spout]
        return self.random.choice(fitting or workers)

    def pick_machine(self) -> Machine:
        return self.cluster.machine_of(self.pick_worker())

    def recovery(self, start: float, gone: int | None = None) -> float:
        self.flow.await_workers(gone)
        self.flow.await_lines()
        return self.flow.recovery(start)

    @contextmanager
    def no_restarts(self) -> Iterator[None]:
        before = {worker["pid"] for worker in self.flow.await_workers()}
        yield
        self.flow.await_lines()
        after = {worker["pid"] for worker in self.flow.await_workers()}
        if not before == after == (running := self.cluster.worker_pids()):
            raise BenchError(f"the workers were {before}; now Nimbus lists {after}, and {running} are running")

    @contextmanager
    def no_duplicates(self) -> Iterator[None]:
        # The replays of an earlier fault must be over.
        def calm() -> bool:
            earlier = self.flow.duplicates()
            self.flow.await_lines()
            return self.flow.duplicates() == earlier

        wait_for("replays to end", calm)
        before = self.flow.duplicates()
        yield
        wait_for("replays to end", calm)
        expect_equal("the number of duplicates", {"before": before, "after": self.flow.duplicates()})


def executors_of(worker: Record, component: str) -> int:
    return sum(executor["component"] == component for executor in worker["executors"])


def _kill_worker(trial: Trial, spout: bool) -> float:
    worker = trial.pick_worker(spout)
    others = trial.cluster.worker_pids() - {worker["pid"]}
    machine = trial.cluster.machine_of(worker)
    start = time.monotonic()
    machine.signal_workers(signal.SIGKILL)
    seconds = trial.recovery(start, gone=worker["pid"])
    if not others <= trial.cluster.worker_pids():
        raise BenchError("one worker's death ended another")
    return seconds


def kill_worker(trial: Trial) -> float:
    return _kill_worker(trial, spout=False)


def kill_spout_worker(trial: Trial) -> float:
    trial.flow.flow_for(1.5)  # progress is saved twice a second
    copies = trial.flow.copies_of(0)
    seconds = _kill_worker(trial, spout=True)
    if trial.flow.copies_of(0) > copies:
        raise BenchError("the spout began again at the first line, and not from its saved progress")
    return seconds


def kill_supervisor(trial: Trial) -> float:
    """It stays away until Nimbus could have moved its worker, and then has to adopt that."""
    timeouts = trial.cluster.shape.timeouts
    with trial.no_restarts():
        machine = trial.pick_machine()
        start = time.monotonic()
        machine.supervisor.kill()
        trial.flow.flow_for(timeouts.session + timeouts.orphan)
        machine.supervisor.start()
        trial.cluster.await_registration(machine)
    return trial.flow.longest_gap(start)


def kill_nimbus(trial: Trial) -> float:
    with trial.no_restarts():
        leader = trial.cluster.leader()
        start = time.monotonic()
        leader.kill()
        trial.cluster.leader()
        leader.start()
        trial.flow.flow_for(trial.cluster.shape.timeouts.orphan)
    return trial.flow.longest_gap(start)


def kill_zookeeper_node(trial: Trial) -> float:
    """The ensemble's leader, whose death ends every client's connection."""
    with trial.no_restarts():
        server = next(server for server in trial.cluster.zookeepers if server.await_mode() == "leader")
        start = time.monotonic()
        server.kill()
        trial.flow.flow_for(trial.cluster.shape.timeouts.session)
        server.start()
        server.await_mode()
        trial.cluster.leader()
    return trial.flow.longest_gap(start)


def stop_zookeeper(trial: Trial) -> float:
    timeouts = trial.cluster.shape.timeouts
    with trial.no_restarts():
        start = time.monotonic()
        for server in trial.cluster.zookeepers:
            server.kill()
        trial.flow.flow_for(trial.outage_seconds)
        trial.cluster.start_zookeepers()
        trial.cluster.leader()
        trial.flow.flow_for(max(timeouts.session, timeouts.orphan))
    return trial.flow.longest_gap(start)


def _await_stale_workers(machine: Machine) -> None:
    wait_for("the stale worker to exit", lambda: not machine.workers())


def lose_machine(trial: Trial) -> float:
    worker = trial.pick_worker()
    machine = trial.cluster.machine_of(worker)
    start = time.monotonic()
    machine.host.cut_off()  # first, so that no peer is told of a closed connection
    machine.power_off()
    seconds = trial.recovery(start, gone=worker["pid"])
    with trial.no_restarts():
        machine.host.heal()
        machine.supervisor.start()
        trial.cluster.await_registration(machine)
        _await_stale_workers(machine)
    return seconds


def freeze_machine(trial: Trial) -> float:
    worker = trial.pick_worker()
    machine = trial.cluster.machine_of(worker)
    start = time.monotonic()
    machine.signal(signal.SIGSTOP)
    seconds = trial.recovery(start, gone=worker["pid"])
    with trial.no_restarts():
        machine.signal(signal.SIGCONT)
        _await_stale_workers(machine)
    return seconds


def cut_off_machine(trial: Trial) -> float:
    worker = trial.pick_worker()
    machine = trial.cluster.machine_of(worker)
    start = time.monotonic()
    machine.host.cut_off()
    seconds = trial.recovery(start, gone=worker["pid"])
    with trial.no_restarts():
        machine.host.heal()
        _await_stale_workers(machine)
    return seconds


def cut_link(trial: Trial) -> float:
    """The spout's worker cannot reach the others, though Nimbus hears all. The time counts from the healing."""
    with trial.no_restarts():
        host = trial.cluster.machine_of(trial.pick_worker(spout=True)).host
        host.cut_off(*(machine.host for machine in trial.cluster.machines))
        time.sleep(trial.outage_seconds)
        host.heal()
        return trial.recovery(time.monotonic())


@dataclass(frozen=True)
class Scale:
    workers: int
    executors: dict[str, int]

    @staticmethod
    def pick(trial: Trial) -> "Scale":
        """Another number of workers, which leaves a machine free."""
        now = len(trial.flow.await_workers())
        workers = trial.random.choice([count for count in range(2, len(trial.cluster.machines)) if count != now])
        limits = {"lines": (1, MAX_SPOUTS), "pace": (2, 5), "sink": (1, 3)}
        return Scale(workers, {name: trial.random.randint(*limit) for name, limit in limits.items()})

    def apply(self, cluster: Cluster) -> None:
        options = [word for name, count in self.executors.items() for word in ("-e", f"{name}={count}")]
        cluster.bora("rebalance", NAME, "-n", self.workers, *options)
        workers = cluster.describe(NAME)["workers"]
        executors = {name: sum(executors_of(worker, name) for worker in workers) for name in self.executors}
        if (found := Scale(len(workers), executors)) != self:
            raise BenchError(f"a rebalance to {self} gave {found}")


def rebalance(trial: Trial) -> float:
    scale = Scale.pick(trial)
    with trial.no_duplicates():
        start = time.monotonic()
        scale.apply(trial.cluster)
        return trial.recovery(start)


def rebalance_and_kill_nimbus(trial: Trial) -> float:
    scale = Scale.pick(trial)
    cluster = trial.cluster
    with trial.no_duplicates(), ThreadPoolExecutor() as background:
        leader = cluster.leader()
        with trial.flow.held():
            command = background.submit(scale.apply, cluster)
            wait_for("the drain to begin", lambda: command.done() or trial.flow.status() == "REBALANCING")
            if command.done():
                command.result()
                raise BenchError("the rebalance did not wait for the tuples in flight")
            start = time.monotonic()
            leader.kill()
        command.result()
        seconds = trial.recovery(start)
        leader.start()
        return seconds
