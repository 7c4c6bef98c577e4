"""ZooKeepers, Nimbuses and supervisors, each started from a bora.yaml of its own, as on real machines."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BenchError
from harness.process import PATIENCE_SECONDS, Record
from testbed.daemon import Daemon
from testbed.disks import Disk, Disks
from testbed.network import Host, Namespaces, Network
from testbed.waiting import wait_for
from testbed.zookeeper import make_ensemble

# What the daemons write to their logs.
LEADERSHIP = re.compile("this Nimbus (leads|no longer leads)")
REGISTERED = re.compile("connected to ZooKeeper")
# What `bora list` closes with.
SUPERVISORS = re.compile(r"(\d+) supervisor")

MOST_LOGS_SHOWN = 20


class CommandFailed(BenchError):
    def __init__(self, verb: object, status: int, message: str) -> None:
        super().__init__(f"bora {verb} ended with status {status}: {message}")
        self.status = status


@dataclass(frozen=True)
class Timeouts:
    """In seconds. These are Bora's defaults."""

    session: int = 4
    orphan: int = 5


@dataclass(frozen=True)
class Shape:
    zookeepers: int = 1
    nimbuses: int = 1
    machines: int = 4  # each has a supervisor
    slots: int = 1  # of each supervisor
    namespaces: bool = False
    disks: bool = False  # each daemon keeps its data on a small file system of its own
    timeouts: Timeouts = Timeouts()


@dataclass(frozen=True)
class Machine:
    host: Host
    slots: list[int]
    supervisor: Daemon

    def workers(self) -> list[int]:
        """The processes that run `bora worker` on a file of this machine, whatever Nimbus believes."""
        mark = b"\0worker\0" + bytes(self.supervisor.folder) + b"/"
        found = []
        for command in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if mark in command.read_bytes():
                    found.append(int(command.parent.name))
        return found

    def signal_workers(self, number: int) -> None:
        for pid in self.workers():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def signal(self, number: int) -> None:
        self.supervisor.signal(number)
        self.signal_workers(number)

    def power_off(self) -> None:
        self.supervisor.kill()

        def gone() -> bool:
            self.signal_workers(signal.SIGKILL)
            return not self.workers()

        wait_for("a machine's workers to die", gone)


class Cluster:
    def __init__(self, program: Path, folder: Path, network: Network, disks: Disks | None, shape: Shape) -> None:
        self.folder = folder
        self.shape = shape
        self._program = program
        self._hub = network.hub
        self._disks = disks
        self._commands: set[subprocess.Popen[str]] = set()
        self.disks: dict[str, Disk] = {}
        self.zookeepers = make_ensemble(folder, network, shape.zookeepers)
        (folder / "secret").touch(mode=0o600)
        (folder / "secret").write_text(secrets.token_hex(32))
        ports = [network.free_port() for _ in range(shape.nimbuses)]
        self._common: Record = {
            "storm.zookeeper.servers": [server.address for server in self.zookeepers],
            "storm.zookeeper.session.timeout": 1000 * shape.timeouts.session,
            "nimbus.supervisor.timeout.secs": shape.timeouts.orphan,
            "nimbus.seeds": [f"{self._hub.address}:{port}" for port in ports],
            "ui.port": 0,
            "bora.secret.file": str(folder / "secret"),
        }
        self._client = self._configure("client", self._hub, {})
        self.nimbuses = [
            self._daemon("nimbus", number, self._hub, {"nimbus.thrift.port": port}) for number, port in enumerate(ports)
        ]
        self.machines = []
        for number in range(shape.machines):
            host, slots = network.add_host(), [network.free_port() for _ in range(shape.slots)]
            settings = {"supervisor.thrift.port": network.free_port(), "supervisor.slots.ports": slots}
            self.machines.append(Machine(host, slots, self._daemon("supervisor", number, host, settings)))

    def add_disk(self, name: str, folder: Path) -> None:
        assert self._disks, "the shape has no disks"
        self.disks[name] = self._disks.mount(folder)

    def _configure(self, name: str, host: Host, settings: Record) -> Path:
        home = self.folder / name
        home.mkdir()
        settings = self._common | {"storm.local.hostname": host.address} | settings
        (home / "bora.yaml").write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))
        return home

    def _command(self, home: Path, host: Host, *words: object) -> list[str]:
        return host.command("env", f"BORA_HOME={home}", "BORA_LOG=info", self._program, *words)

    def _daemon(self, verb: str, number: int, host: Host, settings: Record) -> Daemon:
        home = self._configure(f"{verb}{number}", host, settings)
        if self.shape.disks:
            self.add_disk(home.name, home / "data")
        return Daemon(home, self._command(home, host, verb, "--config", home / "bora.yaml"))

    def start(self) -> None:
        self.start_zookeepers()
        for daemon in self.nimbuses + [machine.supervisor for machine in self.machines]:
            daemon.start()
        self.leader()
        for machine in self.machines:
            self.await_registration(machine)

    def start_zookeepers(self) -> None:
        for server in self.zookeepers:
            server.start()
        for server in self.zookeepers:
            server.await_mode()

    def stop(self) -> None:
        self.end_commands()
        for daemon in [*self.nimbuses, *self.zookeepers]:
            daemon.kill()
        for machine in self.machines:
            machine.power_off()

    def end_commands(self) -> None:
        """Kills those that other threads wait for."""
        for command in self._commands.copy():
            command.kill()

    def check_daemons(self) -> None:
        """Fails if one has ended by itself."""
        for daemon in [*self.nimbuses, *self.zookeepers, *(machine.supervisor for machine in self.machines)]:
            daemon.log()

    def leader(self) -> Daemon:
        return wait_for("a Nimbus to lead", lambda: [one for one in self.nimbuses if self.leads(one)])[0]

    @staticmethod
    def leads(nimbus: Daemon) -> bool:
        """By its own belief."""
        return LEADERSHIP.findall(nimbus.log())[-1:] == ["leads"]

    def await_registration(self, machine: Machine) -> None:
        wait_for("a supervisor to register", lambda: REGISTERED.search(machine.supervisor.log()))

    def machine_of(self, worker: Record) -> Machine:
        return next(machine for machine in self.machines if worker["port"] in machine.slots)

    def worker_pids(self) -> set[int]:
        return {pid for machine in self.machines for pid in machine.workers()}

    def bora(self, *words: object) -> str:
        """Runs the command line, which must succeed, and returns its output."""
        return self._run(*words)[0]

    def supervisor_count(self) -> int:
        """Of those that the leader knows."""
        found = SUPERVISORS.search(self._run("list")[1])
        return int(found[1]) if found else 0

    def _run(self, *words: object) -> tuple[str, str]:
        command = self._command(self._client, self._hub, *words)
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, errors="replace") as child:
            self._commands.add(child)
            try:
                output, errors = child.communicate(timeout=PATIENCE_SECONDS)
            except subprocess.TimeoutExpired as error:
                raise BenchError(f"bora {words[0]} did not return") from error
            finally:
                child.kill()
                self._commands.remove(child)
        if child.returncode != 0:
            raise CommandFailed(words[0], child.returncode, errors.strip())
        return output, errors

    def describe(self, name: str) -> Record:
        report: Record = json.loads(self.bora("describe", name, "--json"))
        return report


@contextmanager
def running_cluster(program: Path, shape: Shape) -> Iterator[Cluster]:
    """Ends every process afterwards. After a failure, it keeps the logs, and shows their ends if they are few."""
    with ExitStack() as cleanup:
        network = Namespaces(cleanup) if shape.namespaces else Network(cleanup)
        folder = Path(tempfile.mkdtemp(prefix="bora-testbed-")).resolve()
        cleanup.callback(shutil.rmtree, folder)
        cluster = Cluster(program, folder, network, Disks(cleanup) if shape.disks else None, shape)
        try:
            cluster.start()
            yield cluster
            cluster.check_daemons()
        except BenchError:
            cluster.stop()  # so that no log goes while they are copied
            _keep_logs(folder)
            raise
        finally:
            cluster.stop()


def _keep_logs(folder: Path) -> None:
    kept = Path(tempfile.mkdtemp(prefix="bora-logs-"))
    for log in [*folder.rglob("*.log"), *folder.rglob("errors.jsonl")]:
        shutil.copy(log, kept / "-".join(log.relative_to(folder).parts))
    logs = [log for log in sorted(kept.glob("*.log")) if not log.name.startswith("zookeeper")]
    for log in logs if len(logs) <= MOST_LOGS_SHOWN else []:
        print(f"--- {log.name}", *log.read_text(errors="replace").splitlines()[-12:], sep="\n", file=sys.stderr)
    print(f"The whole logs are in {kept}", file=sys.stderr)
