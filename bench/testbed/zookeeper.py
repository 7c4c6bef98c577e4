"""Debian's ZooKeeper, alone or as an ensemble."""

import subprocess
import sys
from pathlib import Path

from harness.errors import BenchError
from testbed.daemon import Daemon
from testbed.network import Network
from testbed.waiting import wait_for

JARS = [Path("/usr/share/java/zookeeper.jar"), Path("/usr/share/java/slf4j-simple.jar")]
JAVA = [
    "java",
    "-Xmx256m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dzookeeper.jmx.log4j.disable=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-cp",
    ":".join(map(str, JARS)),
    "org.apache.zookeeper.server.quorum.QuorumPeerMain",
]
SETTINGS = [
    "tickTime=500",
    "initLimit=10",  # an election that goes wrong takes this long to be tried again
    "syncLimit=10",
    "maxClientCnxns=0",
    "admin.enableServer=false",
    "4lw.commands.whitelist=srvr,mntr",
    "preAllocSize=1024",
]
# A program of its own, since it may have to run in another namespace.
ASK_STATUS = """
import socket, sys
with socket.create_connection((sys.argv[1], int(sys.argv[2])), timeout=2) as server:
    server.sendall(sys.argv[3].encode())
    print(server.makefile().read())
"""


class ZooKeeper(Daemon):
    def __init__(self, folder: Path, network: Network, number: int, members: list[str]) -> None:
        self._host = network.hub
        self._port = network.free_port()
        self.address = f"{self._host.address}:{self._port}"
        folder.mkdir()
        (folder / "myid").write_text(f"{number}\n")
        own = [f"dataDir={folder}", f"clientPort={self._port}", f"clientPortAddress={self._host.address}"]
        (folder / "zoo.cfg").write_text("\n".join(SETTINGS + own + members) + "\n")
        super().__init__(folder, self._host.command(*JAVA, folder / "zoo.cfg"))

    def await_mode(self) -> str:
        """Waits until it serves, as "standalone", "leader" or "follower"."""
        return wait_for(f"{self.folder.name} to serve", self._mode, pause=0.2)

    def figures(self) -> dict[str, str]:
        """Such as "zk_znode_count". Watches and connections are those of this server alone."""

        def ask() -> dict[str, str]:
            return dict(line.split("\t", 1) for line in self._ask("mntr").splitlines() if "\t" in line)

        return wait_for(f"{self.folder.name} to give its figures", ask, pause=0.2)

    def _mode(self) -> str:
        return self._ask("srvr").partition("Mode: ")[2].partition("\n")[0]

    def _ask(self, word: str) -> str:
        self.log()
        command = self._host.command(sys.executable, "-S", "-c", ASK_STATUS, self._host.address, self._port, word)
        return subprocess.run(command, capture_output=True, text=True).stdout


def make_ensemble(folder: Path, network: Network, size: int) -> list[ZooKeeper]:
    if not all(jar.is_file() for jar in JARS):
        raise BenchError("ZooKeeper is not installed; install it with: apt-get install zookeeper")
    numbers = range(1, size + 1)
    members = [f"server.{n}={network.hub.address}:{network.free_port()}:{network.free_port()}" for n in numbers]
    return [ZooKeeper(folder / f"zookeeper{n}", network, n, members if size > 1 else []) for n in numbers]
