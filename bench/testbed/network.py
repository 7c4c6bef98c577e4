"""Hosts: either all on loopback, or each in a network namespace of its own, joined by a bridge.

The namespaces have no names and no way out. Each lasts as long as a `cat` that reads from this
process, so nothing is left behind, and the machine's own network is never touched.
"""

import os
import random
import socket
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass

from harness.errors import BenchError, NotPermitted

SUBNET = "10.77.0"
# Below those that the kernel gives to outgoing connections, which could take the port of a killed daemon.
PORTS = range(12_000, 32_000)


@dataclass(frozen=True)
class Host:
    address: str = "127.0.0.1"
    holder: int | None = None  # a process in its namespace

    def command(self, *words: object) -> list[str]:
        entry = [] if self.holder is None else ["nsenter", f"--net=/proc/{self.holder}/ns/net"]
        return entry + [str(word) for word in words]

    def cut_off(self, *others: "Host") -> None:
        """Silently drops its packets to and from `others`, or all of them."""
        listed = ", ".join(other.address for other in others)
        incoming, outgoing = (f"ip saddr {{ {listed} }}", f"ip daddr {{ {listed} }}") if others else ("", "")
        self.configure(
            ["nft", "-f", "-"],
            "table inet cut {",
            f"chain incoming {{ type filter hook input priority 0; iifname eth0 {incoming} drop; }}",
            f"chain outgoing {{ type filter hook output priority 0; oifname eth0 {outgoing} drop; }}",
            "}",
        )

    def heal(self) -> None:
        self.configure(["nft", "-f", "-"], "delete table inet cut")

    def configure(self, tool: list[str], *lines: str) -> None:
        if self.holder is None:
            raise BenchError("only a namespace's network may be changed")
        # The tools are in sbin, which may not be in PATH.
        environment = os.environ | {"PATH": f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"}
        script = "\n".join(lines) + "\n"
        result = subprocess.run(self.command(*tool), input=script, env=environment, capture_output=True, text=True)
        if result.returncode != 0:
            raise BenchError(f"{tool[0]} failed: {result.stderr.strip()}")


class Network:
    """Loopback. `hub` is the host of ZooKeeper, Nimbus and the command line."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.hub = Host()
        self._cleanup = cleanup

    def add_host(self) -> Host:
        return self.hub

    def free_port(self) -> int:
        """A socket that does not listen keeps it from other clusters, while servers can still bind it."""
        reservation = self._cleanup.enter_context(socket.socket())
        while True:
            port = random.SystemRandom().choice(PORTS)  # not seeded, since tests run side by side
            try:
                reservation.bind(("127.0.0.1", port))
            except OSError:
                continue
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            return port


class Namespaces(Network):
    def __init__(self, cleanup: ExitStack) -> None:
        super().__init__(cleanup)
        self._count = 0
        try:
            self.hub = self._new_namespace()
            self._ip(self.hub, "link add hub type bridge", f"addr add {self.hub.address}/24 dev hub", "link set hub up")
            trial = self.add_host()
            trial.cut_off()
        except (BenchError, OSError) as error:
            raise NotPermitted(f"network namespaces with nftables cannot be used here: {error}") from error

    def add_host(self) -> Host:
        host = self._new_namespace()
        port = f"port{self._count}"
        self._ip(
            self.hub, f"link add {port} type veth peer name eth0 netns {host.holder}", f"link set {port} master hub up"
        )
        self._ip(host, f"addr add {host.address}/24 dev eth0", "link set eth0 up")
        return host

    def _new_namespace(self) -> Host:
        pipe = subprocess.PIPE
        command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        holder = self._cleanup.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True))
        assert holder.stdout and holder.stderr
        if not holder.stdout.readline():
            raise BenchError(holder.stderr.read().strip())
        self._count += 1
        host = Host(f"{SUBNET}.{self._count}", holder.pid)
        self._ip(host, "link set lo up")
        return host

    @staticmethod
    def _ip(host: Host, *commands: str) -> None:
        host.configure(["ip", "-batch", "-"], *commands)
