"""What a run is doing, as far as its files show. docs/formats.md has their layout."""

import time
from enum import Enum
from pathlib import Path

from crashes import inotify
from crashes.inotify import Event, Inotify

MANIFEST = "manifest"
JOURNAL_SECONDS = 0.02  # for a request that was sent before its worker stopped


class Moment(Enum):
    CHECKPOINT = "in a checkpoint"
    BEFORE_POINTER = "between manifest and pointer"
    BEFORE_COMMIT = "between checkpoint and commit"
    RESTORE = "in a restore"
    OTHER = "elsewhere"


class Disk:
    """It learns only in `update`. Its counts only rise."""

    def __init__(self, events: Inotify, state: Path, output: Path, journal: Path | None) -> None:
        """`journal` is the folder of ZooKeeper's transaction log, for a run on a cluster."""
        self.has_pointers = journal is not None
        self.begun = 0
        self.manifests = 0
        self.manifests_followed = 0  # by a write of ZooKeeper's, which may be the pointer
        self.restores = 0
        self.published = 0
        self._events = events
        self._output = output
        self._journal = journal
        self._restoring = False  # a task's file was read, and nothing has been written since
        self._known: set[Path] = set()
        self._newest: Path | None = None
        self._has_manifest = False
        # Hidden files of the sink: those being written, those closed, and those closed before the newest manifest.
        self._open: set[str] = set()
        self._closed: set[str] = set()
        self._due: set[str] = set()
        events.watch(output, inotify.CREATE | inotify.CLOSE_WRITE | inotify.MOVED_TO)
        if journal:
            events.watch(journal, inotify.MODIFY)
        self._watch_state(state)

    def update(self, timeout: float = 0) -> None:
        for event in self._events.read(timeout):
            if event.folder == self._output:
                self._on_output(event)
            elif event.folder == self._journal:
                self.manifests_followed = self.manifests
            else:
                self._on_state(event)

    def catch_up(self) -> None:
        while self._events.has_more():
            self.update()

    def forget_work(self) -> None:
        """Call it after a kill, so that what the dead left behind is not taken for work in progress."""
        self.catch_up()
        self._restoring = False
        self._forget_checkpoint()

    def moment(self) -> Moment:
        """Of a run whose processes are all stopped."""
        self.catch_up()
        if self._restoring:
            return Moment.RESTORE
        if self._newest is None or not self._newest.exists():
            return Moment.OTHER
        if not (self._newest / MANIFEST).exists():
            return Moment.CHECKPOINT
        if not any((self._output / name).exists() for name in self._due):
            return Moment.OTHER
        return Moment.BEFORE_COMMIT if self._is_pointed_to(self._newest) else Moment.BEFORE_POINTER

    def _is_pointed_to(self, checkpoint: Path) -> bool:
        if not self._journal:
            return True
        time.sleep(JOURNAL_SECONDS)
        return any(f'"{checkpoint.name}"'.encode() in log.read_bytes() for log in self._journal.glob("log.*"))

    def _forget_checkpoint(self) -> None:
        self._newest = None
        self._open, self._closed, self._due = set(), set(), set()

    def _watch_state(self, folder: Path) -> None:
        is_checkpoint = folder.name.startswith("checkpoint-")
        self._events.watch(folder, inotify.CREATE | inotify.MOVED_TO | (inotify.ACCESS if is_checkpoint else 0))
        if is_checkpoint and folder not in self._known:
            self._known.add(folder)
            self.begun += 1
            self._newest, self._has_manifest, self._due, self._restoring = folder, False, set(), False
            if (folder / MANIFEST).exists():  # before the watch
                self._on_manifest(folder)
        elif not is_checkpoint:
            for inner in sorted(filter(Path.is_dir, folder.glob("*"))):
                self._watch_state(inner)

    def _on_state(self, event: Event) -> None:
        if event.mask & inotify.IS_FOLDER:
            if event.mask & inotify.CREATE:
                self._watch_state(event.folder / event.name)
        elif event.name == MANIFEST:
            if not event.mask & inotify.ACCESS:
                self._on_manifest(event.folder)
        elif event.mask & inotify.ACCESS and not self._restoring:
            self._restoring = True
            self.restores += 1
            self._forget_checkpoint()

    def _on_manifest(self, folder: Path) -> None:
        if folder == self._newest and not self._has_manifest:
            self._has_manifest = True
            self.manifests += 1
            self._due, self._closed = self._closed, set()

    def _on_output(self, event: Event) -> None:
        if not event.name.startswith("."):
            self.published += 1
        elif event.mask & inotify.CREATE:
            self._restoring = False
            self._open.add(event.name)
        elif event.name in self._open:
            self._open.remove(event.name)
            self._closed.add(event.name)
