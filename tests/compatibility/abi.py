"""What compiled code relies on, a line for each: the library's public functions, and the public headers' types."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from workspace import BORA, CXX, INCLUDE_FOLDERS, LIBRARY, output_of

ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:\(indirect [^)]*\): )?(.*)")
CLASSES = ("class_type", "structure_type", "union_type", "enumeration_type")
SHORTER = {
    r"\[abi:cxx11\]|__cxx11::|bora::| (?=>)": "",
    r"std::basic_(string|string_view)<char, std::char_traits<char>(, std::allocator<char>)?>": r"std::\1",
    r", std::(allocator|default_delete)<[^<>]*>|std::(chrono::)?": "",
}


@dataclass
class Entry:
    """One of DWARF's debugging information entries."""

    tag: str
    parent: "Entry | None"
    attributes: dict[str, str] = field(default_factory=dict)
    children: "list[Entry]" = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def full_name(self) -> str:
        return f"{self.parent.full_name}::{self.name}" if self.parent and self.parent.parent else self.name


class Types:
    """All that the public headers define, as the compiler lays it out."""

    def __init__(self) -> None:
        headers = sorted(path.relative_to(folder) for folder in INCLUDE_FOLDERS for path in folder.rglob("*.hpp"))
        with TemporaryDirectory() as folder:
            source, built = Path(folder, "all.cpp"), Path(folder, "all.o")
            source.write_text("".join(f"#include <{header}>\n" for header in headers if header.name != "msgpack.hpp"))
            output_of(CXX, "-std=c++20", "-g", "-fno-eliminate-unused-debug-types", "-femit-class-debug-always",
                      *(f"-I{folder}" for folder in INCLUDE_FOLDERS), "-c", source, "-o", built)
            dump = output_of("readelf", "--debug-dump=info", built)
        self.entries: dict[int, Entry] = {}
        path: list[Entry] = []
        for line in dump.splitlines():
            if match := ATTRIBUTE.match(line):
                path[-1].attributes[match[1]] = match[2].strip()
            elif match := ENTRY.match(line):
                del path[int(match[1]):]
                entry = self.entries[int(match[2], 16)] = Entry(match[3], path[-1] if path else None)
                if path:
                    path[-1].children.append(entry)
                path.append(entry)

    def type_of(self, entry: Entry) -> str:
        """Without typedefs, whose names may stay while their meaning changes."""
        if "type" not in entry.attributes:
            return "void"
        its = self.entries[int(entry.attributes["type"].strip("<>"), 16)]
        if its.tag == "typedef":
            return self.type_of(its)
        if its.name:
            return its.full_name
        parts = [child.attributes.get("upper_bound") or self.type_of(child) for child in its.children]
        return f"{its.tag}({', '.join([self.type_of(its), *parts])})"

    def results(self) -> dict[str, str]:
        """The return types of member functions, which their symbols do not tell."""
        return {entry.attributes["linkage_name"]: self.type_of(entry)
                for entry in self.entries.values() if "4bora" in entry.attributes.get("linkage_name", "")}

    def describe(self, entry: Entry) -> str:
        """The hash stands for what would make the line long: members' types, and virtual functions' signatures."""
        shown, hashed = [], []
        for child in entry.children:
            facts = child.attributes
            if child.tag in ("member", "inheritance") and "declaration" not in facts:
                offset = facts.get("data_member_location", facts.get("data_bit_offset"))
                shown.append(f"{child.name or 'base'}@{offset}")
                hashed.append(self.type_of(child))
            elif child.tag == "subprogram" and "virtuality" in facts:
                shown.append(f"{child.name}()")
                hashed += [facts.get("linkage_name", ""), facts.get("vtable_elem_location", ""), self.type_of(child)]
        return f"{entry.attributes['byte_size']} bytes, {' '.join(shown)} #{digest(' '.join(hashed))}"

    def lines(self) -> Iterator[str]:
        for entry in self.entries.values():
            if entry.tag not in CLASSES or "byte_size" not in entry.attributes:
                continue
            if not entry.full_name.startswith("bora::") or "<lambda" in entry.full_name:
                continue
            name = shorter(entry.full_name)
            if entry.tag == "enumeration_type":
                yield from (f"value {name}::{it.name} = {it.attributes['const_value']}" for it in entry.children)
            elif any(child.tag in ("member", "inheritance") for child in entry.children):
                yield f"type {name}: {self.describe(entry)}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def shorter(name: str) -> str:
    for pattern, replacement in SHORTER.items():
        name = re.sub(pattern, replacement, name)
    return name


def exports(library: Path, *options: str) -> list[tuple[str, str, str]]:
    """Each symbol's kind, as `nm` gives it, its name and its version."""
    listing = output_of("nm", "--dynamic", "--defined-only", "--no-sort", *options, library)
    return re.findall(r"^\w+ ([^A]) (.*?)(?:@@(.*))?$", listing, re.MULTILINE)


def version() -> str:
    return output_of(BORA, "--version").split()[-1].rstrip(")")


def toolchain() -> str:
    """Others spell or lay out the same types differently."""
    return " ".join(output_of(CXX, option).strip() for option in ("-dumpmachine", "-dumpversion"))


def facts() -> set[str]:
    types = Types()
    results = types.results()
    functions = {f"function {shorter(name).split('(')[0]} #{digest(name + results.get(symbol, 'void'))}"
                 for (kind, symbol, node), (_, name, _) in zip(exports(LIBRARY), exports(LIBRARY, "--demangle"))
                 if kind == "T" and node == f"BORA_{version()}"}
    return functions | set(types.lines())
