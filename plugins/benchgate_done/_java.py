"""Java tests and their helpers, as JUnit and TestNG write them."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from attrs import evolve

from benchgate import digest

from ._syntax import conventions, parse, unit
from ._tokens import code_in, part, text
from ._units import Read, Unit

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = re.compile(r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_FILE = re.compile(r"Test.*|.*(Test|Tests|TestCase|IT)")
_TEST_IMPORT = re.compile(r"import\s+([\w.]+)\.Test\s*;")
_LIBRARY_IMPORT = re.compile(
    r"import\s+(org\.(?:junit|junit\.jupiter\.api|testng\.annotations))\.\*"
)
_TYPES = {f"{kind}_declaration" for kind in ("class", "interface", "enum", "record")}
_PARENTS = {"superclass", "super_interfaces", "extends_interfaces"}
_INITIALIZERS = {"static_initializer", "block"}
Name = tuple[str, ...]


def java_units(path: PurePosixPath, source: str, read: Read) -> Iterator[Unit]:
    in_test_sources = "main" not in path.parts
    named = _FILE.fullmatch(path.stem)
    is_among_tests = "test" in path.parts and (named or in_test_sources)
    if is_among_tests or "testFixtures" in path.parts or _TEST.search(source):
        found_by = conventions(named=named, in_test_sources=in_test_sources)
        # A runner finds only the `@Test` of its own library.
        if library := _TEST_IMPORT.search(source) or _LIBRARY_IMPORT.search(source):
            found_by |= {library[1]}
        yield from _members(parse("java", source), (), [], found_by)


def _members(
    block: "Node | None", within: Name, around: list["Node"], found_by: frozenset[str]
) -> Iterator[Unit]:
    for node in code_in(block):
        written = " ".join(map(text, _modifiers(node)))
        name = (*within, part(node.child_by_field_name("declarator") or node, "name"))
        is_marked = _TEST.search(written) or name[-1].startswith("test")
        if node.type in _TYPES:
            yield from _type(node, name, around, found_by)
        elif node.type == "enum_body_declarations":
            yield from _members(node, within, around, found_by)
        elif node.type == "method_declaration" and is_marked:
            yield unit(name, [*around, node], found_by=found_by)
        elif node.type in _INITIALIZERS:
            yield unit((*within, "(initializer)"), [node], ambient=True)
        elif within and name[-1]:
            acts_unnamed = any(mark in written for mark in ("@Before", "@After", "@Override"))
            yield unit(name, [node], ambient=acts_unnamed)


def _type(node: "Node", name: Name, around: list["Node"], found_by: frozenset[str]) -> list[Unit]:
    *header, body = code_in(node)
    parents = [each for each in header if each.type in _PARENTS]
    marks = [m for m in _modifiers(node) if m.type.endswith("annotation") or m.type == "abstract"]
    members = list(_members(body, name, around + marks + parents, found_by))
    if any(member.is_test for member in members):
        return members
    if not _FILE.fullmatch(name[-1]):
        # A helper's member is another in another class.
        members = [evolve(each, shape=digest(name[-1], each.shape)) for each in members]
    if parents:
        # A new one may replace one that is inherited.
        members = [evolve(each, ambient=True) for each in members]
    return [unit(name, header), *members]


def _modifiers(node: "Node") -> list["Node"]:
    return [m for child in code_in(node) if child.type == "modifiers" for m in child.children]
