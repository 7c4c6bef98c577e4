"""Checks the manual against the product: ./dev test -R Manual"""

import json
import re
import unittest
from pathlib import Path

from machine import BORA, CONFIG_TOOL, scratch_machine
from pages import ROOT, Block, Page, blocks, pages, read_page
from references import KEY_ROW, fresh_pages, help_texts

HERE = Path(__file__).resolve().parent
TUTORIAL = ROOT / "docs/tutorial.md"


def commands_of(page: Page) -> str:
    return "".join(block.text for block in page.blocks if block.language == "sh" and not block.is_left_out)


def quoted_in_prose(pattern: str) -> set[tuple[str, str]]:
    """Each page's name with what fits right after one of its backquotes. There must be some."""
    found = {(page.path.name, match[0]) for page in pages() for code in re.findall(r"`([^`]*)`", page.prose)
             if (match := re.match(pattern, code.removeprefix("-c ")))}
    assert found, f"nothing in the manual fits {pattern}"
    return found


class Pages(unittest.TestCase):
    def test_links_lead_to_files_and_headings(self) -> None:
        for page in pages():
            for link in page.links:
                if link.startswith("https://"):
                    continue
                with self.subTest(page=page.path.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = (page.path.parent / name).resolve() if name else page.path
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, read_page(target).anchors)

    def test_the_index_has_every_page(self) -> None:
        listed = {"README.md", *read_page(ROOT / "docs/README.md").links}
        self.assertEqual({page.path.name for page in pages()} - listed, set())

    def test_the_code_names_only_pages_that_exist(self) -> None:
        folders = [path for path in ROOT.glob("[a-z]*/") if not (path / "CMakeCache.txt").exists()]
        sources = [path for folder in folders for path in folder.rglob("*")
                   if path.suffix in (".cpp", ".hpp", ".js", ".md", ".py", ".ts")]
        named = {(path, name) for path in sources for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text())}
        self.assertTrue(named)
        self.assertEqual({(path, name) for path, name in named if not (ROOT / name).exists()}, set())

    def test_prose_names_only_sources_that_exist(self) -> None:
        named = quoted_in_prose(r"(?:[\w-]+/)+[\w-]+\.(?:[ch]pp|cmake|py|sh)")
        self.assertEqual({(page, name) for page, name in named if not (ROOT / name).exists()}, set())

    def test_prose_names_only_keys_of_the_reference(self) -> None:
        keys = {match[1] for match in KEY_ROW.finditer((ROOT / "docs/configuration.md").read_text())}
        prefixes = "|".join({key.partition(".")[0] for key in keys} - {"bora"})  # which also starts names of files
        named = quoted_in_prose(rf"(?:{prefixes})(?:\.[a-z]+)+(?=$|[=:])")
        lookalikes = {"storm.yaml", "topology.sqljob", "topology.worker.childopts"}
        self.assertEqual({(page, key) for page, key in named if key not in keys | lookalikes}, set())

    def test_tables_are_whole(self) -> None:
        for page in pages():
            for table in re.findall(r"(?:^\|.*\n)+", page.prose, re.MULTILINE):
                rows = table.replace(r"\|", "").splitlines()
                with self.subTest(page=page.path.name, table=rows[0]):
                    self.assertEqual(len({row.count("|") for row in rows}), 1)
                    self.assertEqual([i for i, row in enumerate(rows) if re.fullmatch(r"[-|: ]*-[-|: ]*", row)], [1])

    def test_no_block_escapes_its_check(self) -> None:
        for page in pages():
            self.assertNotIn("```", page.prose, f"{page.path} has an indented or unclosed block")
            for block in page.blocks:
                if block.is_left_out:
                    continue
                with self.subTest(str(block)):
                    if block.language == "python" or "#include" in block.text:
                        self.assertIsNotNone(block.file_name, "a program needs a name, so that it can be run")
                    else:
                        self.assertIn(block.language, ("cpp", "json", "output", "sh", "sql", "text", "yaml"))
                    if block.file_name and block.file_name not in Yaml.CHECKERS:
                        others = [other.text for other in page.blocks if other.file_name and other != block]
                        self.assertIn(block.file_name, commands_of(page) + "".join(others), "nothing uses the file")

    def test_json_is_well_formed(self) -> None:
        for block in blocks("json"):
            with self.subTest(str(block)):
                self.assertIsInstance(json.loads(block.text), dict)


class OnMachine(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.machine = self.enterContext(scratch_machine())

    def follow(self, page: Page) -> None:
        for block, printed in self.machine.follow(page).items():
            self.assertEqual(printed, block.text, block)


class References(OnMachine):
    def test_are_those_of_the_code(self) -> None:
        for path, text in fresh_pages(self.machine).items():
            self.assertEqual(path.read_text(), text, f"{path} is stale; run ./dev build manual_references")

    def test_the_packaged_settings_show_the_real_defaults(self) -> None:
        settings = ROOT / "packaging/server/bora.yaml"
        self.machine.run(CONFIG_TOOL, settings)
        shown = re.findall(r"^#([a-z.]+): (.+)$", settings.read_text(), re.MULTILINE)
        self.assertTrue(shown)
        reference = (ROOT / "docs/configuration.md").read_text()
        self.assertEqual([key for key, value in shown if f"| `{key}` | `{value}` |" not in reference], [])

    def test_prose_and_commands_that_are_not_run_have_real_verbs_and_options(self) -> None:
        texts = help_texts(self.machine) | {"worker": ""}
        for page in pages():
            left_out = [block.text.replace("\\\n", "") for block in page.blocks if block.language == "sh"]
            for code in re.findall(r"`([^`]*)`", page.prose) + left_out:
                for verb, rest in re.findall(r"(?<![\w/.=-])bora ([a-z][\w-]*)([^\n|#)\"]*)", code):
                    with self.subTest(page=page.path.name, command=verb + rest):
                        self.assertIn(verb, list(texts))
                        for option in re.findall(r" (--?[a-z][\w-]*)", rest.split(" -- ")[0]):
                            self.assertRegex(texts[verb], rf" {option}[ ,]")


def in_surroundings(block: Block) -> str:
    """A fragment of C++ is a specialisation, members of a bolt, or else statements."""
    page = f"{block.page.stem.lower().replace('-', '_')}_page"
    text = f'\n#line {block.line} "{block.page}"\n{block.text}'
    if block.text.startswith("template"):
        return text
    if block.text.startswith("void "):
        return f"namespace {page} {{ class Line{block.line} : public BoltWithMembers {{ {text} }}; }}\n"
    return f"namespace {page} {{ void line{block.line}() {{ {text}; }} }}\n"


class Cpp(OnMachine):
    def test_fragments_compile(self) -> None:
        fragments = [in_surroundings(block) for block in blocks("cpp") if not block.file_name]
        source = self.machine.home / "fragments.cpp"
        source.write_text("".join([f'#include "{HERE}/surroundings.hpp"\n', *fragments]))
        self.machine.install()
        flags = self.machine.run("pkg-config", "--cflags", "bora").split()
        self.machine.run(self.machine.environment["CXX"], "-std=c++20", "-fsyntax-only", *flags, source)


class Sql(OnMachine):
    # The columns of data/events.csv serve all but the first.
    TABLES = ["flights", "auction", "bids", "clicks", "customers", "orders", "payments", "person", "views"]

    def query(self, block: Block, script: str, streams: bool) -> str:
        def declared(table: str) -> str:
            path = "flights.csv" if table == "flights" else "events.csv"
            follow = streams and table != "customers"
            return f"CREATE TABLE {table} () WITH (path = '{path}', event_time = 'ts', follow = {follow});\n"

        tables = [table for table in self.TABLES if re.search(rf"(FROM|JOIN) {table}\b", block.text)]
        folder = self.machine.new_checkout(f"{block.page.name}.{block.line}")
        return self.machine.run(BORA, "sql", "".join(map(declared, tables)) + script, folder=folder)

    def test_queries_give_rows(self) -> None:
        for block in blocks("sql"):
            with self.subTest(str(block)):
                only_declares = "SELECT" not in block.text
                self.assertNotEqual(self.query(block, block.text + ("SELECT 1" if only_declares else ""), False), "")

    def test_those_about_streams_can_be_planned_on_streams(self) -> None:
        chosen = [block for block in blocks("sql") if block.page.name in ("sql-joins.md", "sql-streams.md")]
        self.assertTrue(chosen)
        for block in chosen:
            with self.subTest(str(block)):
                self.assertIn("read-", self.query(block, "EXPLAIN " + block.text, True))


class Yaml(OnMachine):
    # Any other file is a topology.
    CHECKERS: dict[str, list[str | Path]] = {"bora.yaml": [CONFIG_TOOL],
                                             "prometheus.yml": ["promtool", "check", "config", "--syntax-only"]}

    def test_is_accepted(self) -> None:
        for block in blocks("yaml"):
            if block.file_name and block.file_name not in self.CHECKERS:
                continue  # its page runs it
            with self.subTest(str(block)):
                name = block.file_name or "topology.yaml"
                (self.machine.home / name).write_text(block.text)
                self.machine.run(*self.CHECKERS.get(name, [BORA, "explain"]), name)


class Commands(OnMachine):
    def test_run_and_print_what_is_shown(self) -> None:
        self.machine.install()
        for page in pages():
            if commands_of(page) and page.path != TUTORIAL:
                with self.subTest(page.path.name):
                    self.follow(page)

    def test_those_that_are_not_run_are_well_formed(self) -> None:
        for block in (block for page in pages() for block in page.blocks):
            if block.language == "sh" and block.is_left_out:
                with self.subTest(str(block)):
                    self.machine.run("bash", "-n", "-c", block.text)


class Tutorial(OnMachine):
    def test_works_word_for_word(self) -> None:
        self.follow(read_page(TUTORIAL))


if __name__ == "__main__":
    unittest.main()
