"""Checks the format and lint of every source file, or of the named files and folders.

clang-tidy is slow, so a pass is remembered under a hash of all that could change its verdict: its
version and config, the compiler's flags, and the content of the file and of all that it includes.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bora"
PASSES = CACHE / "tidy-passes"
PASS_LIFETIME_SECONDS = 30 * 24 * 3600
# From version 22, checks pass over system headers, which makes them four times as quick.
# The compiler has had its say on warnings, and clang's differ.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w"]
# Debian's ESLint cannot parse today's JavaScript. tsc finds what is unused or unreachable, and these rules the rest.
BROWSER_RULES = {
    r"\b(innerHTML|outerHTML|insertAdjacentHTML|srcdoc|DOMParser|document\.write)\b": "text must never be read as HTML",
    r"[^=!<>]==[^=]|!=[^=]": "compare with === and !==",
    r"^\s*(var|debugger)\b|\bconsole\.": "no var, debugger or console",
    r"^.{121}": "the line is longer than 120 columns",
}


@dataclass(frozen=True)
class Unit:
    """A source file, and how it is compiled."""

    source: Path
    directory: Path
    compiler: str
    flags: list[str]


def files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path == ROOT or not is_generated(path):
        for child in sorted(path.iterdir()):
            if not child.is_symlink():
                yield from files_under(child)


def is_generated(folder: Path) -> bool:
    hidden = folder.name.startswith(".") and folder.name != ".ci"
    return hidden or folder == ROOT / "build" or (folder / "CMakeCache.txt").exists()


def is_shell_script(path: Path) -> bool:
    with path.open("rb") as file:
        first_line = file.readline(100)
    return path.suffix in (".sh", ".bash") or (first_line.startswith(b"#!") and first_line.rstrip().endswith(b"sh"))


def check(name: str, command: list[str], files: Sequence[Path]) -> bool:
    passed = not files or subprocess.run([*command, *map(str, files)], cwd=ROOT, check=False).returncode == 0
    print(f"{name}: {len(files)} files, {'clean' if passed else 'FAILED'}", flush=True)
    return passed


def check_browser_code(files: Sequence[Path]) -> bool:
    """Of the files in a folder that has a tsconfig.json. The types of the whole folder are checked."""
    projects = {file: file.with_name("tsconfig.json") for file in files if file.suffix in (".js", ".ts", ".css")}
    projects = {file: project for file, project in projects.items() if project.exists()}
    findings = [f"{file}:{number}: {rule}" for file in projects
                for number, line in enumerate(file.read_text().splitlines(), 1)
                for pattern, rule in BROWSER_RULES.items() if re.search(pattern, line)]
    print(*findings, f"browser rules: {len(projects)} files, {'FAILED' if findings else 'clean'}", sep="\n", flush=True)
    typed = [check("tsc", ["tsc", "--project"], [project]) for project in sorted(set(projects.values()))]
    return all(typed) and not findings


def read_units(build_dir: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        output = words.index("-o")
        flags = [word for word in words[:output] + words[output + 2:] if word not in ("-c", entry["file"])]
        source = Path(entry["file"]).resolve()
        units[source] = Unit(source, Path(entry["directory"]), compiler, flags)
    return units


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY[0], "--version"], text=True).split("Host CPU")[0]


def pass_marker(unit: Unit) -> Path | None:
    """The file that exists if this unit has passed before. None if the unit does not even preprocess."""
    scan = subprocess.run([unit.compiler, *unit.flags, "-M", str(unit.source)], cwd=unit.directory,
                          capture_output=True, text=True, check=False)
    if scan.returncode != 0:
        return None
    inputs = [unit.directory / name for name in shlex.split(scan.stdout.replace("\\\n", " "))[1:]]
    inputs += [config for folder in unit.source.parents if (config := folder / ".clang-tidy").exists()]
    facts = [tidy_version(), *TIDY, *unit.flags, *(f"{path} {digest(path)}" for path in inputs)]
    # Without the checkout's path, so that all checkouts share their results.
    return PASSES / hashlib.sha256("\n".join(facts).replace(str(ROOT), "").encode()).hexdigest()


def tidy_unit(unit: Unit) -> bool:
    marker = pass_marker(unit)
    if marker is None or not marker.exists():
        result = subprocess.run([*TIDY, str(unit.source), "--", *unit.flags], cwd=unit.directory,
                                capture_output=True, text=True, errors="replace", check=False)
        print(f"  tidy {unit.source.relative_to(ROOT)}", flush=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
    if marker is not None:
        marker.touch()
    return True


def forget_old_passes() -> None:
    for marker in PASSES.iterdir():
        if marker.stat().st_mtime < time.time() - PASS_LIFETIME_SECONDS:
            marker.unlink(missing_ok=True)


def tidy(sources: Sequence[Path], build_dir: Path, jobs: int) -> bool:
    """Headers are checked along with the sources that include them."""
    units = read_units(build_dir)
    unbuilt = [source for source in sources if source not in units]
    for source in unbuilt:
        print(f"{source}: no CMake target builds this file, so it cannot be checked")
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(tidy_unit, (units[source] for source in sources if source in units)))
    forget_old_passes()
    passed = all(results) and not unbuilt
    print(f"clang-tidy: {len(sources)} files, {'clean' if passed else 'FAILED'}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--jobs", type=int, default=1, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="only format the C++ files, in place")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT])
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists():
            parser.error(f"there is no file or folder '{path}'")

    files = [file for path in options.paths for file in files_under(path.resolve())]
    cpp = [file for file in files if file.suffix in (".cpp", ".hpp")]
    python = [file for file in files if file.suffix == ".py"]
    if options.fix:
        return 0 if check("clang-format", ["clang-format-19", "-i"], cpp) else 1
    results = [
        check("clang-format", ["clang-format-19", "--dry-run", "--Werror"], cpp),
        check("shellcheck", ["shellcheck", "-x"], [file for file in files if is_shell_script(file)]),
        check("flake8", [sys.executable, "-m", "flake8"], python),
        check("mypy", [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={CACHE / 'mypy'}"], python),
        check_browser_code(files),
        tidy([file for file in cpp if file.suffix == ".cpp"], options.build_dir, options.jobs),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
