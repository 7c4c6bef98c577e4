"""What must be gone once every topology has been killed. There is no allowance, so a leak that is rare shows too."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

UPLOAD_SECONDS = 600  # for which a Nimbus keeps code that it has not seen in use


def of_supervisor(data: Path) -> Iterator[Path]:
    """Only its own few files, its slots and the logs may stay."""
    home = data / "supervisor"
    for folder in home.iterdir():
        if folder.is_dir() and folder.name not in ("slots", "logs"):
            yield from folder.iterdir()
    yield from home.glob("slots/*/work")


def of_nimbus(data: Path) -> Iterator[Path]:
    for path in (data / "nimbus/code").iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > UPLOAD_SECONDS:
                yield path
