"""A scratch folder with one release's frozen programs, in which to run today's Bora."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["BORA_BUILD_DIR"])
BORA = BUILD / "bin/bora"
LIBRARY = Path(os.environ["BORA_LIBRARY"])
CXX = os.environ["CXX"]
INCLUDE_FOLDERS = [ROOT / "include", *sorted(ROOT.glob("*/include"))]
RELEASES = sorted((folder.name for folder in HERE.glob("[0-9]*")), key=lambda name: [int(n) for n in name.split(".")])
PATIENCE_SECONDS = 240


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def eventually(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("BORA_")}
        self.environment |= {"BORA_HOME": str(self.home), "LC_ALL": "C.UTF-8"}

    def attempt(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, timeout=2 * PATIENCE_SECONDS)

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        result = self.attempt(*command)
        assert result.returncode == 0, f"{command} ended with {result.returncode}:\n{result.stdout}{result.stderr}"
        return result

    def bora(self, *arguments: str | Path) -> str:
        return self.run(BORA, *arguments).stdout

    def json(self, *arguments: str) -> Any:
        return json.loads(self.bora(*arguments, "--json"))

    @contextmanager
    def running(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        """A `bora` that is killed at the end."""
        with subprocess.Popen([BORA, *arguments], cwd=self.folder, env=self.environment) as process:
            try:
                yield process
            finally:
                process.kill()

    def edit(self, name: str, old: str, new: str) -> None:
        file = self.folder / name
        file.write_text(file.read_text().replace(old, new))


@contextmanager
def workspace(release: str) -> Iterator[Workspace]:
    """With the release's files and what has been built of them. A cluster in it is stopped at the end."""
    with TemporaryDirectory(prefix="bora-compatibility-") as name:
        space = Workspace(Path(name))
        shutil.copytree(HERE / release, name, dirs_exist_ok=True)
        for built in (BUILD / "tests/compatibility" / release).glob("*"):
            (space.folder / built.name).symlink_to(built)
        try:
            yield space
        finally:
            if (space.home / "bora.yaml").exists():
                space.bora("cluster", "down")
