"""What C++ relies on, a line for each: the library's public functions, and the public headers' types and names."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from workspace import BORA, CXX, INCLUDE_FOLDERS, LIBRARY, output_of

ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:\(indirect [^)]*\): )?(.*)")
CLASSES = ("class_type", "structure_type", "union_type", "enumeration_type")
FREE_FUNCTION = re.compile(r"(bora::(?:detail::)?[a-z]\w*)(?:\[abi:cxx11\])?\((.*)\)")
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

    @property
    def is_private(self) -> bool:
        default = "private" if self.parent and self.parent.tag == "class_type" else "public"
        access = self.attributes.get("accessibility", default)
        return "private" in access or ("protected" in access and "::detail::" in self.full_name)


class Types:
    """All that the public headers define, as the compiler lays it out."""

    def __init__(self) -> None:
        # Functions outside classes leave no entries, so each gets an alias of its return type.
        aliases = "template <class... A> struct Taking { template <class R> static R result(R (*)(A...)); };\n"
        for symbol, name in public_functions().items():
            if match := FREE_FUNCTION.fullmatch(name):
                aliases += f"using resultOf{symbol} = decltype(Taking<{match[2]}>::result({match[1]}));\n"
        dump = inspect_headers(["-g", "-fno-eliminate-unused-debug-types", "-femit-class-debug-always"],
                               ["readelf", "--debug-dump=info"], aliases)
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

    def target_of(self, entry: Entry) -> Entry:
        return self.entries[int(entry.attributes["type"].strip("<>"), 16)]

    def type_of(self, entry: Entry) -> str:
        """Without typedefs, whose names may stay while their meaning changes."""
        if "type" not in entry.attributes:
            return "void"
        its = self.target_of(entry)
        if its.tag == "typedef":
            return self.type_of(its)
        if its.name:
            return its.full_name
        parts = [child.attributes.get("upper_bound") or self.type_of(child) for child in its.children]
        return f"{its.tag}({', '.join([self.type_of(its), *parts])})"

    def results(self) -> dict[str, str]:
        """The return types of functions, which their symbols do not tell."""
        symbols = ((it.attributes.get("linkage_name", it.name.removeprefix("resultOf")), it)
                   for it in self.entries.values())
        return {symbol: self.type_of(entry) for symbol, entry in symbols if "4bora" in symbol}

    def classes(self) -> Iterator[Entry]:
        """Bora's, with its enumerations."""
        for entry in self.entries.values():
            if entry.tag in CLASSES and "byte_size" in entry.attributes:
                if entry.full_name.startswith("bora::") and "<lambda" not in entry.full_name:
                    yield entry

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
        for entry in self.classes():
            name = shorter(entry.full_name)
            if entry.tag == "enumeration_type":
                yield f"enum {name}: {entry.attributes['byte_size']} bytes"
                yield from (f"value {name}::{it.name} = {it.attributes['const_value']}" for it in entry.children)
            # An empty class may be passed or held too, but an empty template's instance is only a trait.
            elif "<" not in name or any(child.tag in ("member", "inheritance") for child in entry.children):
                yield f"type {name}: {self.describe(entry)}"

    def members_of(self, entry: Entry) -> Iterator[Entry]:
        """Those that users can name, inherited ones too. Templates show only where they happen to be used."""
        for child in entry.children:
            if child.is_private or "artificial" in child.attributes or child.tag.startswith("template"):
                continue
            if child.tag == "inheritance":
                if self.type_of(child).startswith("bora::"):
                    yield from self.members_of(self.target_of(child))
            elif re.fullmatch(r"\w+|operator\W+", child.name) and child.name != entry.name.split("<")[0]:
                if child.name not in ("detail", "internal"):
                    yield child

    def names_in(self, scope: Entry, title: str) -> Iterator[str]:
        for member in self.members_of(scope):
            yield f"{title} {member.name.replace(' ', '')}"
            if member.tag in CLASSES:
                yield from self.names_in(member, f"{title}::{member.name}")


@cache
def types() -> Types:
    return Types()


def inspect_headers(options: list[str], tool: list[str], more: str = "") -> str:
    """What `tool` says of the object file of all public headers."""
    headers = sorted(path.relative_to(folder) for folder in INCLUDE_FOLDERS for path in folder.rglob("*.hpp"))
    with TemporaryDirectory() as folder:
        source, built = Path(folder, "all.cpp"), Path(folder, "all.o")
        source.write_text("".join(f"#include <{it}>\n" for it in headers if it.name != "msgpack.hpp") + more)
        output_of(CXX, "-std=c++20", *options, *(f"-I{folder}" for folder in INCLUDE_FOLDERS), "-c", source,
                  "-o", built)
        return output_of(*tool, built)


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


def public_functions() -> dict[str, str]:
    """Their names, by their symbols."""
    public = f"BORA_{version()}"
    pairs = zip(exports(LIBRARY), exports(LIBRARY, "--demangle"))
    return {symbol: name for (kind, symbol, node), (_, name, _) in pairs if kind == "T" and node == public}


def needed_symbols() -> set[str]:
    """The names of all that the public headers leave to the library, whether a user or inline code asks for it."""
    listing = re.findall(r"^[\w ]+ (\w) (.*)", inspect_headers(["-fkeep-inline-functions"], ["nm", "-C"]), re.MULTILINE)
    needed = {name for kind, name in listing if kind == "U" and "bora::" in name}
    exported, declared = public_functions(), []
    for entry in (it for it in types().classes() if "<" not in it.full_name):
        for facts in (it.attributes for it in entry.children if it.tag == "subprogram" and "<" not in it.name):
            # Nothing tells a pure virtual function from one whose body is missing, but the linker would.
            if not facts.keys() & {"artificial", "defaulted", "deleted", "virtuality"}:
                declared.append(facts["linkage_name"])
            elif "virtuality" in facts and facts["linkage_name"] in exported:
                needed |= {f"{table} for {entry.full_name}" for table in ("typeinfo", "vtable")}
    inline = {name for kind, name in listing if kind != "U"}
    return needed | set(output_of("c++filt", "--no-verbose", *declared).splitlines()) - inline


def facts() -> set[str]:
    results = types().results()
    functions = {f"function {shorter(name).split('(')[0]} #{digest(name + results.get(symbol, 'void'))}"
                 for symbol, name in public_functions().items()}
    return functions | set(types().lines())


def names() -> set[str]:
    """What source code relies on, whatever the ABI number."""
    spaces = (it for it in types().entries.values() if it.tag == "namespace" and it.full_name == "bora")
    return {line for space in spaces for line in types().names_in(space, "bora")}
