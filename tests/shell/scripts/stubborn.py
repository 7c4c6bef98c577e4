"""stubborn.py FOLDER: a relay that hangs at its first line "hang", with a child, and writes the pids to FOLDER/pids."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import bora


class Stubborn(bora.BasicBolt):
    def execute(self, tup: bora.Tuple) -> None:
        folder = Path(sys.argv[1])
        if tup["line"] == "hang" and not (folder / "pids").exists():
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGIO):
                signal.signal(number, signal.SIG_IGN)
            sleeper = subprocess.Popen(["sleep", "300"])
            (folder / "draft").write_text(f"{os.getppid()} {os.getpid()} {sleeper.pid}")
            (folder / "draft").rename(folder / "pids")
            sleeper.wait()
        self.emit(tup["line"])


Stubborn().run()
