"""A scratch home folder in which to do what the manual says."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pages import ROOT, Block, Page

BUILD = Path(os.environ["BORA_BUILD_DIR"])
BORA = BUILD / "bin/bora"
CONFIG_TOOL = BUILD / "tests/manual/manual_config"
PATIENCE_SECONDS = 400

# The compiler does not optimise, to be quick, and 'tail -f FILE' ends.
PREAMBLE = """set -euo pipefail
c++() { command "$CXX" "$@" -O0; }
tail() { cat "${@: -1}"; }
"""


class Machine:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("BORA_")}
        self.environment |= {"HOME": str(home), "LC_ALL": "C.UTF-8"}

    def run(self, *command: str | Path, folder: Path | None = None) -> str:
        """Its standard output. It must succeed."""
        with subprocess.Popen(command, cwd=folder or self.home, env=self.environment, text=True, start_new_session=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                out, err = process.communicate()
        assert process.returncode == 0, f"{command[0]} ended with {process.returncode}:\n{out}{err}"
        return out

    def install(self) -> None:
        """Leaves things as the tutorial's first step does."""
        prefix = self.home / ".local"
        self.run("cmake", "--install", BUILD, "--prefix", prefix)
        self.environment["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
        self.environment["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"

    def new_checkout(self, name: str) -> Path:
        """With what the manual's commands use of a built one, and the files that they take for granted."""
        folder = self.home / name
        shutil.copytree(ROOT / "tests/manual/data", folder)
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copy(ROOT / "README.md", folder)
        (folder / "build").symlink_to(BUILD)
        return folder

    def follow(self, page: Page) -> dict[Block, str]:
        """Saves the page's files and runs its commands, in order and in one shell.

        Gives, for each output that the page shows, what the commands before it printed.
        """
        script = PREAMBLE
        printed: list[Path] = []
        shown: dict[Block, Path] = {}
        for block in page.blocks:
            if block.is_left_out:
                continue
            if block.file_name:
                script += f"printf %s {shlex.quote(block.text)} >{block.file_name}\n"
            elif block.language == "sh":
                printed.append(self.home / f"{page.path.name}.{block.line}.out")
                script += f"echo {shlex.quote(str(block))} >&2\n{{\n{block.text}}} >{shlex.quote(str(printed[-1]))}\n"
            elif block.language == "output":
                shown[block] = printed[-1]
        self.run("bash", "-c", script, folder=self.new_checkout(page.path.name))
        return {block: path.read_text() for block, path in shown.items()}


@contextmanager
def scratch_machine() -> Iterator[Machine]:
    with TemporaryDirectory(prefix="bora-manual-") as home:
        machine = Machine(Path(home))
        try:
            yield machine
        finally:
            if (machine.home / ".bora/bora.yaml").exists():
                machine.run(BORA, "cluster", "down")
