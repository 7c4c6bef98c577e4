"""Small file systems that can really be full.

They are mounted in a mount namespace that this process makes for itself and its children. So the
machine never sees them, and they go with the last of those processes, however that ends.
"""

import ctypes
import errno
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.errors import NotPermitted

DISK_BYTES = 256 << 20
PAGE_BYTES = 4096
CLONE_NEWNS = 0x20000


@dataclass(frozen=True)
class Disk:
    folder: Path

    @contextmanager
    def full(self) -> Iterator[None]:
        """A file without a name takes all the room, and whatever is freed meanwhile."""
        ballast = os.open(self.folder, os.O_TMPFILE | os.O_WRONLY)
        done = threading.Event()

        def top_up() -> None:
            while not done.wait(0.02):
                self._fill(ballast)

        filler = threading.Thread(target=top_up)
        try:
            self._fill(ballast)
            filler.start()
            yield
        finally:
            done.set()
            if filler.is_alive():
                filler.join()
            os.close(ballast)

    def _fill(self, ballast: int) -> None:
        while free := shutil.disk_usage(self.folder).free:
            try:
                os.posix_fallocate(ballast, os.fstat(ballast).st_size, max(free // 2, PAGE_BYTES))
            except OSError as error:
                if error.errno != errno.ENOSPC:  # which means that another writer was quicker
                    raise


class Disks:
    """Make it before any thread, which would stay in the old namespace."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
            raise NotPermitted(f"a mount namespace cannot be made here: {os.strerror(ctypes.get_errno())}")
        self._run("mount", "--make-rprivate", "/")

    def mount(self, folder: Path) -> Disk:
        folder.mkdir()
        self._run("mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES},mode=700", "bora-testbed", str(folder))
        self._cleanup.callback(self._run, "umount", "--lazy", str(folder))
        return Disk(folder)

    @staticmethod
    def _run(*command: str) -> None:
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            raise NotPermitted(f"{command[0]} failed: {result.stderr.strip()}")
