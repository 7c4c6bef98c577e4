"""A long-running child that can be killed and started again."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness.errors import BenchError


class Daemon:
    def __init__(self, folder: Path, command: Sequence[str]) -> None:
        self.folder = folder
        self._command = command
        self._log = folder / "daemon.log"
        self._log_start = 0
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            try:
                self._child = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            except OSError as error:
                raise BenchError(f"cannot start {self._command[0]}: {error.strerror}") from error

    @property
    def pid(self) -> int:
        if self._child is None:
            raise BenchError(f"{self.folder.name} does not run")
        return self._child.pid

    def signal(self, number: int) -> None:
        if self._child:
            self._child.send_signal(number)

    def kill(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()
            self._child = None

    def log(self) -> str:
        """Of the process that runs now, if any. Fails if that has ended by itself."""
        if self._child is None:
            return ""
        text = self._log.read_bytes()[self._log_start:].decode(errors="replace")
        if self._child.poll() is not None:
            raise BenchError(f"{self.folder.name} ended with status {self._child.returncode}\n{text[-2000:]}")
        return text
