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
from testbed.network import Host, Namespaces, Network
from testbed.waiting import wait_for
from testbed.zookeeper import make_ensemble

# What the daemons write to their logs.
LEADERSHIP = re.compile("this Nimbus (leads|no longer leads)")
REGISTERED = re.compile("connected to ZooKeeper")


@dataclass(frozen=True)
class Timeouts:
    """In seconds. These are Bora's defaults."""

    session: int = 4
    orphan: int = 5


@dataclass(frozen=True)
class Shape:
    zookeepers: int = 1
    nimbuses: int = 1
    machines: int = 4  # each has a supervisor with one slot
    namespaces: bool = False
    timeouts: Timeouts = Timeouts()


@dataclass(frozen=True)
class Machine:
    host: Host
    slot: int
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
    def __init__(self, program: Path, folder: Path, network: Network, shape: Shape) -> None:
        self.folder = folder
        self.shape = shape
        self._program = program
        self._hub = network.hub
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
            host, slot = network.add_host(), network.free_port()
            settings = {"supervisor.thrift.port": network.free_port(), "supervisor.slots.ports": [slot]}
            self.machines.append(Machine(host, slot, self._daemon("supervisor", number, host, settings)))

    def _configure(self, name: str, host: Host, settings: Record) -> Path:
        home = self.folder / name
        home.mkdir()
        settings = self._common | {"storm.local.hostname": host.address, "storm.local.dir": str(home)} | settings
        (home / "bora.yaml").write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))
        return home

    def _command(self, home: Path, host: Host, *words: object) -> list[str]:
        return host.command("env", f"BORA_HOME={home}", "BORA_LOG=info", self._program, *words)

    def _daemon(self, verb: str, number: int, host: Host, settings: Record) -> Daemon:
        home = self._configure(f"{verb}{number}", host, settings)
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
        for daemon in [*self.nimbuses, *self.zookeepers]:
            daemon.kill()
        for machine in self.machines:
            machine.power_off()

    def check_daemons(self) -> None:
        """Fails if one has ended by itself."""
        for daemon in [*self.nimbuses, *self.zookeepers, *(machine.supervisor for machine in self.machines)]:
            daemon.log()

    def leader(self) -> Daemon:
        def find() -> Daemon | None:
            return next((one for one in self.nimbuses if LEADERSHIP.findall(one.log())[-1:] == ["leads"]), None)

        return wait_for("a Nimbus to lead", find)

    def await_registration(self, machine: Machine) -> None:
        wait_for("a supervisor to register", lambda: REGISTERED.search(machine.supervisor.log()))

    def machine_of(self, worker: Record) -> Machine:
        return next(machine for machine in self.machines if machine.slot == worker["port"])

    def worker_pids(self) -> set[int]:
        return {pid for machine in self.machines for pid in machine.workers()}

    def bora(self, *words: object) -> str:
        """Runs the command line, which must succeed, and returns its output."""
        command = self._command(self._client, self._hub, *words)
        try:
            result = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=PATIENCE_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise BenchError(f"bora {words[0]} did not return") from error
        if result.returncode != 0:
            raise BenchError(f"bora {words[0]} ended with status {result.returncode}: {result.stderr.strip()}")
        return result.stdout

    def describe(self, name: str) -> Record:
        report: Record = json.loads(self.bora("describe", name, "--json"))
        return report


@contextmanager
def running_cluster(program: Path, shape: Shape) -> Iterator[Cluster]:
    """Ends every process afterwards. After a failure, it shows the end of each log and keeps a copy."""
    with ExitStack() as cleanup:
        network = Namespaces(cleanup) if shape.namespaces else Network(cleanup)
        folder = Path(tempfile.mkdtemp(prefix="bora-testbed-")).resolve()
        cluster = Cluster(program, folder, network, shape)
        cleanup.callback(shutil.rmtree, folder)
        try:
            cluster.start()
            yield cluster
            cluster.check_daemons()
        except BenchError:
            _keep_logs(folder)
            raise
        finally:
            cluster.stop()


def _keep_logs(folder: Path) -> None:
    kept = Path(tempfile.mkdtemp(prefix="bora-logs-"))
    for log in sorted(folder.rglob("*.log")):
        name = "-".join(log.relative_to(folder).parts)
        shutil.copy(log, kept / name)
        if not name.startswith("zookeeper"):
            print(f"--- {name}", *log.read_text(errors="replace").splitlines()[-12:], sep="\n", file=sys.stderr)
    print(f"The whole logs are in {kept}", file=sys.stderr)
