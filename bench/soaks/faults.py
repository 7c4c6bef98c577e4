"""Faults that last for a `with` block. They spare the elders, and check nothing: the site's recovery does."""

import random
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from crashes.runners import send
from soaks.jobs import Job
from soaks.site import Site
from testbed.cluster import Machine
from testbed.daemon import Daemon

# A fault lasts for a time between these, so some end before a timeout notices them, and some after.
SECONDS = (1.0, 12.0)

Fault = Callable[[Site, random.Random], AbstractContextManager[object]]
Lasting = Iterator[object]  # it yields what it has struck


def _mortal_machine(site: Site, choices: random.Random) -> Machine:
    return choices.choice(site.cluster.machines[1:])


def _mortal_workers(site: Site, choices: random.Random) -> list[int]:
    """Some of any topology, also of a round's."""
    pids = sorted(site.cluster.worker_pids() - set(site.elders.values()))
    return choices.sample(pids, min(len(pids), choices.randint(1, 4)))


@contextmanager
def _dead(*daemons: Daemon) -> Lasting:
    for daemon in daemons:
        daemon.kill()
    yield ", ".join(daemon.folder.name for daemon in daemons)
    for daemon in daemons:
        daemon.start()


@contextmanager
def _frozen(pids: list[int]) -> Lasting:
    send(pids, signal.SIGSTOP)
    yield pids
    send(pids, signal.SIGCONT)


def _depose(site: Site, leader: Daemon, successor: Daemon) -> None:
    with _frozen([leader.pid]):
        site.until(lambda: None if site.cluster.leads(successor) else f"{successor.folder.name} does not lead")
    site.until(lambda: f"{leader.folder.name} still leads" if site.cluster.leads(leader) else None)


@contextmanager
def kill_workers(site: Site, choices: random.Random) -> Lasting:
    """Three times, so that some kills hit a recovery."""
    killed = []
    for _ in range(3):
        send(pids := _mortal_workers(site, choices), signal.SIGKILL)
        killed += pids
        site.pause(choices.random())
    yield killed


def kill_supervisor(site: Site, choices: random.Random) -> AbstractContextManager[object]:
    return _dead(_mortal_machine(site, choices).supervisor)


@contextmanager
def kill_nimbus(site: Site, choices: random.Random) -> Lasting:
    """The leader. The elder is first frozen until the other leads, and afterwards leads again."""
    elder, mortal = site.cluster.nimbuses
    if site.cluster.leader() is elder:
        _depose(site, elder, mortal)
        site.pause(3 * choices.random())
    with _dead(mortal) as victim:
        yield victim
        site.cluster.leader()


def kill_zookeeper(site: Site, choices: random.Random) -> AbstractContextManager[object]:
    return _dead(choices.choice(site.cluster.zookeepers))


def kill_all_zookeepers(site: Site, choices: random.Random) -> AbstractContextManager[object]:
    return _dead(*site.cluster.zookeepers)


@contextmanager
def kill_machine(site: Site, choices: random.Random) -> Lasting:
    machine = _mortal_machine(site, choices)
    machine.host.cut_off()  # first, so that no peer is told of a closed connection
    machine.power_off()
    yield machine.host.address
    machine.host.heal()
    machine.supervisor.start()


def freeze_workers(site: Site, choices: random.Random) -> AbstractContextManager[object]:
    return _frozen(_mortal_workers(site, choices))


def freeze_daemon(site: Site, choices: random.Random) -> AbstractContextManager[object]:
    """The leading Nimbus or any supervisor, so the elders' sessions expire too."""
    cluster = site.cluster
    return _frozen([choices.choice([cluster.leader(), choices.choice(cluster.machines).supervisor]).pid])


@contextmanager
def freeze_machine(site: Site, choices: random.Random) -> Lasting:
    machine = _mortal_machine(site, choices)
    machine.signal(signal.SIGSTOP)
    yield machine.host.address
    machine.signal(signal.SIGCONT)


@contextmanager
def cut_off_machine(site: Site, choices: random.Random) -> Lasting:
    host = _mortal_machine(site, choices).host
    host.cut_off()
    yield host.address
    host.heal()


@contextmanager
def cut_link(site: Site, choices: random.Random) -> Lasting:
    """Between any two machines, while Nimbus hears both."""
    one, other = (machine.host for machine in choices.sample(site.cluster.machines, 2))
    one.cut_off(other)
    yield f"{one.address} and {other.address}"
    one.heal()


def _rescale(site: Site, job: Job, workers: int, choices: random.Random) -> None:
    names = [part["name"] for part in site.cluster.describe(job.name)["components"]]
    options = [word for name in names for word in ("-e", f"{name}={choices.randint(1, 3)}")]
    site.cluster.bora("rebalance", job.name, "-n", workers, *options)
    job.workers = workers


@contextmanager
def rebalance(site: Site, choices: random.Random) -> Lasting:
    """It ends with as many workers as before, so that the laps' measures can be compared."""
    site.recover()
    site.disturb()
    usual = {job: job.workers for job in choices.sample(site.exposed, 2)}
    for job in usual:
        _rescale(site, job, choices.choice([1, 3]), choices)
    yield ", ".join(job.name for job in usual)
    for job, workers in usual.items():
        _rescale(site, job, workers, choices)


def _filling(*names: str) -> Fault:
    @contextmanager
    def fill(site: Site, choices: random.Random) -> Lasting:
        name = choices.choice(names)
        with site.cluster.disks[name].full():
            yield name

    return fill


FAULTS: dict[str, Fault] = {
    "kill-workers": kill_workers,
    "kill-supervisor": kill_supervisor,
    "kill-nimbus": kill_nimbus,
    "kill-zookeeper": kill_zookeeper,
    "kill-all-zookeepers": kill_all_zookeepers,
    "kill-machine": kill_machine,
    "freeze-workers": freeze_workers,
    "freeze-daemon": freeze_daemon,
    "freeze-machine": freeze_machine,
    "cut-off-machine": cut_off_machine,
    "cut-link": cut_link,
    "rebalance": rebalance,
    "fill-state-disk": _filling("state"),
    "fill-output-disk": _filling("output"),
    "fill-nimbus-disk": _filling("nimbus0", "nimbus1"),
    "fill-supervisor-disk": _filling("supervisor1", "supervisor2"),
}


class Striker:
    """Deals the faults from a shuffled deck, so that each comes before any comes again."""

    def __init__(self, site: Site, seed: int, names: list[str]) -> None:
        self._site = site
        self._seed = seed
        self._names = names
        self._deck: list[str] = []
        self.counts: Counter[str] = Counter()

    def strike(self) -> None:
        # A generator for each fault, since the number of draws in one depends on timing.
        choices = random.Random(f"{self._seed} fault {self.counts.total()}")
        self._deck = self._deck or choices.sample(self._names, len(self._names))
        name, seconds, overlaps = self._deck.pop(), choices.uniform(*SECONDS), choices.random() < 0.3
        self._site.disturb()
        with FAULTS[name](self._site, choices) as victim:
            self._site.note(f"{name} for {seconds:.1f} s: {victim}")
            self._site.pause(seconds)
        self._site.note("the fault is over")
        self.counts[name] += 1
        if not overlaps:
            self._site.recover()

    def restore_elder(self) -> None:
        """Lets the elder Nimbus lead again, so that it is the one that serves most rounds."""
        elder, mortal = self._site.cluster.nimbuses
        if self._site.cluster.leader() is mortal:
            self._site.disturb()
            _depose(self._site, mortal, elder)
