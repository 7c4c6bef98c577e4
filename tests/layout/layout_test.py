"""That each folder includes only those above it in docs/architecture.md, and that public headers stand alone."""

import os
import re
import subprocess
import unittest
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
INCLUDE = re.compile(r'^ *# *include +[<"]([^>"]+)[>"]', re.MULTILINE)
INCLUDE_FOLDERS = [ROOT / "include", *sorted(ROOT.glob("*/include"))]
PUBLIC = {str(path.relative_to(folder)): path for folder in INCLUDE_FOLDERS for path in sorted(folder.rglob("*.hpp"))}
UMBRELLA = "bora/bora.hpp"
OPT_IN = "bora/msgpack.hpp"
# They may include anything.
LEAVES = ("examples", "bench", "tests")


def rows() -> dict[str, int]:
    """By folder, its row in the architecture's table."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {folder: row for row, cell in enumerate(cells) for folder in re.findall(r"`(\S+)/`", cell)}


def sources() -> Iterator[Path]:
    """Of the folders that the top CMakeLists.txt adds."""
    added = set(re.findall(r"add_subdirectory\(([\w-]+)", (ROOT / "CMakeLists.txt").read_text()))
    for folder in sorted(added - set(LEAVES)):
        yield from sorted((ROOT / folder).rglob("*.[ch]pp"))


def includes_of(file: Path) -> list[str]:
    return INCLUDE.findall(file.read_text())


def classes_of(file: Path) -> Iterator[str]:
    """The full names of those that it defines outside unnamed namespaces."""
    scopes: list[str] = []
    for line in file.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ([\w:]*) ?\{", line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            del scopes[-1:]
        elif (defined := re.match(r"(?:class|struct|enum class) (\w+) (?:final )?(?:: |\{)", line)) and all(scopes):
            yield "::".join([*scopes, defined[1]])


def reachable_from(header: str) -> set[str]:
    found, due = set(), [header]
    while due:
        name = due.pop()
        if name not in found:
            found.add(name)
            due += includes_of(PUBLIC[name]) if name in PUBLIC else []
    return found


class Folders(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.rows = rows()

    def folder_of(self, file: Path) -> str:
        """The innermost that has a row."""
        listed = [str(folder) for folder in file.relative_to(ROOT).parents if str(folder) in self.rows]
        self.assertTrue(listed, f"docs/architecture.md has no row for the folder of {file}")
        return listed[0]

    def may_include(self, file: Path, included: Path) -> bool:
        if included == PUBLIC[UMBRELLA]:
            return file.is_relative_to(ROOT / "cli")
        own, other = self.folder_of(file), self.folder_of(included)
        return own == other or self.rows[other] < self.rows[own]

    def test_each_includes_only_those_above_it(self) -> None:
        breaches, found = [], 0
        for file in sources():
            for name in includes_of(file):
                places = (PUBLIC.get(name), ROOT / name, file.parent / name)
                included = next((place.resolve() for place in places if place and place.is_file()), None)
                if included and not self.may_include(file, included):
                    breaches.append(f"{file.relative_to(ROOT)} includes {name}")
                found += included is not None
        self.assertEqual(breaches, [])
        self.assertGreater(found, 100, "the test no longer finds the includes")

    def test_no_two_define_a_class_of_one_name(self) -> None:
        """Each would compile, and the linker would keep one destructor for both."""
        places = defaultdict(set)
        for file in sources():
            for name in classes_of(file):
                places[name].add(str(file.relative_to(ROOT)))
        self.assertIn("bora::Tuple", places)
        self.assertEqual({name: files for name, files in places.items() if len(files) > 1}, {})


class PublicHeaders(unittest.TestCase):
    def test_they_include_only_each_other_and_the_standard_library(self) -> None:
        self.assertNotIn(OPT_IN, reachable_from(UMBRELLA))
        for header in PUBLIC.keys() - {OPT_IN}:
            foreign = {name for name in reachable_from(header) - PUBLIC.keys() if not re.fullmatch("[a-z_]+", name)}
            self.assertEqual(foreign, set(), header)

    def test_each_compiles_alone(self) -> None:
        """The build shows as much of those that a source file includes before all else."""
        shown = {name for file in sources() if file.suffix == ".cpp" for name in includes_of(file)[:1]}
        for header in sorted(PUBLIC.keys() - shown):
            with self.subTest(header):
                command = [os.environ["CXX"], "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic",
                           "-Werror", *(f"-I{folder}" for folder in INCLUDE_FOLDERS), "-xc++", "-"]
                result = subprocess.run(command, input=f"#include <{header}>\n", text=True, capture_output=True)
                self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main()
