"""Writes what the code knows into docs/cli.md and docs/configuration.md: ./dev build manual_references"""

import re
from pathlib import Path

from machine import BORA, CONFIG_TOOL, Machine, scratch_machine
from pages import ROOT

HELP = re.compile(r"^(<!-- generated: bora help ?(\S*) -->\n```text\n)(?:.*\n)*?(```)$", re.MULTILINE)
# docs/cli.md gives these once, and not under each verb.
COMMON_OPTIONS = re.compile(r"^ +(-h, --help|--config FILE +The cluster's bora.yaml,) .*\n", re.MULTILINE)
KEY_ROW = re.compile(r"^\| `([a-z.]+)` \|(?:.*\|)? (.+) \|$", re.MULTILINE)
DAEMON_KEYS = "\n## `bora.yaml`\n"


def help_texts(machine: Machine) -> dict[str, str]:
    """By verb. The list of verbs is under the empty one."""
    overview = machine.run(BORA, "help")
    verbs = re.findall(r"^  ([a-z-]+)  ", overview, re.MULTILINE)
    return {"": overview} | {verb: machine.run(BORA, "help", verb) for verb in verbs}


def require_same(what: str, in_page: list[str], in_code: list[str]) -> None:
    missing, extra = sorted(set(in_code) - set(in_page)), sorted(set(in_page) - set(in_code))
    assert sorted(in_page) == sorted(in_code), f"give each {what}: add {missing}, remove {extra}, and repeat none"


def with_help(page: str, machine: Machine) -> str:
    texts = help_texts(machine)
    require_same("verb a section in docs/cli.md", [match[2] for match in HELP.finditer(page)], list(texts))
    shown = {verb: COMMON_OPTIONS.sub("", text).removesuffix("\nOptions:\n") for verb, text in texts.items()}
    return HELP.sub(lambda match: match[1] + shown[match[2]] + match[3], page)


def with_cells(section: str, cells: dict[str, list[str]]) -> str:
    """The page has the order of the keys, and in the last column their meanings."""
    require_same("key a row in docs/configuration.md", [match[1] for match in KEY_ROW.finditer(section)], list(cells))
    return KEY_ROW.sub(lambda match: f"| `{match[1]}` | {' | '.join(cells[match[1]])} | {match[2]} |", section)


def with_keys(page: str, machine: Machine) -> str:
    of_topologies, of_daemons = {}, {}
    (machine.home / ".bora").mkdir(exist_ok=True)
    for line in machine.run(CONFIG_TOOL).replace(f"{machine.home}/.bora", "BORA_HOME").splitlines():
        key, default, values, scope = line.split("\t")
        if default and values.startswith("a list"):
            default = f"[{default.replace(',', ', ')}]"
        cells = [f"`{default}`" if default else "none", re.sub(r"\b(?<!\.)\d{4,}", lambda n: f"{int(n[0]):,}", values)]
        if scope == "daemon":
            of_daemons[key] = cells
        else:
            of_topologies[key] = [*cells, scope]
    before, after = page.split(DAEMON_KEYS)
    return with_cells(before, of_topologies) + DAEMON_KEYS + with_cells(after, of_daemons)


def fresh_pages(machine: Machine) -> dict[Path, str]:
    cli, configuration = ROOT / "docs/cli.md", ROOT / "docs/configuration.md"
    return {cli: with_help(cli.read_text(), machine), configuration: with_keys(configuration.read_text(), machine)}


def main() -> None:
    with scratch_machine() as machine:
        for path, text in fresh_pages(machine).items():
            path.write_text(text)


if __name__ == "__main__":
    main()
