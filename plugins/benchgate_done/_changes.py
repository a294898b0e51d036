"""Which tests that existed are no longer there unchanged."""

import difflib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from attrs import frozen

from benchgate import blamed_on

from ._javascript import GRAMMARS, javascript_units
from ._languages import READERS
from ._pytest import Collection
from ._python import python_units
from ._settings import settings_units
from ._units import Read, Unit, Unparsable

# Larger files are compared by their assertion lines.
PARSE_LIMIT = 4 * 2**20
_LONGEST_DIFF = 2000
_LOOKS_LIKE_TESTS = re.compile(r"(?<![A-Za-z])(tests?|specs?)(?![a-z])|(Tests?|Spec)\b|\.(bats|t)$")
_PROSE = (".md", ".rst", ".txt", ".adoc", ".log", ".html", ".lock")
_CHECKS = re.compile("assert|fixture|raise|fail")
_ASSERTION = re.compile(
    r"(?i:assert|expect|should|verify)|\b(must|require[._]|REQUIRE|CHECK|@test\b|t\.(Error|Fatal))"
    r"|^\s*\(?(is|ok|like|test|diff|cmp|grep|\[\[?)[\s(]"
)
Located = tuple[str, Unit]


@frozen
class Change:
    id: str
    # "changed", "gone" (deleted, renamed, or out of the runner's sight), or "added".
    kind: str
    diff: str
    # All that an answer may call it.
    names: frozenset[str]


def changed_tests(
    before: Mapping[str, bytes], after: Mapping[str, bytes], read: Read
) -> list[Change]:
    """Compare two sets of files by path. A file that is the same in both may be left out."""
    collection = Collection(read)
    old: list[Located] = []
    new: list[Located] = []
    by_lines: set[str] = set()
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) == after.get(path):
            continue
        try:
            with blamed_on(path):
                sides = [_units(path, side.get(path), collection, read) for side in (before, after)]
        except (Unparsable, RecursionError):
            by_lines.add(path)
        else:
            old += [(path, unit) for unit in sides[0]]
            new += [(path, unit) for unit in sides[1]]
    lost, fresh = _unmatched(old, new)
    had_tests = {(path, unit.name[:depth]) for path, unit in old for depth in range(len(unit.name))}
    found = [*_of_units(lost, fresh, had_tests), *_of_lines(by_lines, before, after)]
    seen: Counter[str] = Counter()
    return [_change(*each, seen) for each in found]


def _text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace").replace("\r\n", "\n")


def _units(name: str, data: bytes | None, collection: Collection, read: Read) -> list[Unit]:
    if data is None:
        return []
    path, text = PurePosixPath(name), _text(data)
    if (settings := settings_units(path, data, text)) is not None:
        return settings
    if len(data) > PARSE_LIMIT:
        raise Unparsable
    if path.suffix in GRAMMARS:
        return javascript_units(path, text)
    if path.suffix in READERS:
        return list(READERS[path.suffix](path, text, read))
    if path.suffix != ".py":
        raise Unparsable
    if collection.may_hold_tests(path):
        return python_units(text, frozenset(["python", *["pytest"] * collection.collects(path)]))
    # A module of helpers among the tests.
    helpers = [] if {"test", "tests"}.isdisjoint(path.parts) else python_units(text, frozenset())
    return [unit for unit in helpers if unit.is_test or _CHECKS.search(unit.source)]


def _unmatched(old: list[Located], new: list[Located]) -> tuple[list[Located], list[Located]]:
    """Each new unit can stand for one old one: for that of its own file, before any that moved."""
    spare: defaultdict[object, list[Located]] = defaultdict(list)
    for path, unit in new:
        spare[unit.name[-1:], unit.shape].append((path, unit))

    def is_taken(path: str, unit: Unit, moved: bool) -> bool:
        twins = spare[unit.name[-1:], unit.shape]
        # A file of settings acts where it stands.
        can_move = bool(unit.name) or not unit.ambient
        for index, (there, twin) in enumerate(twins):
            if (there == path or (moved and can_move)) and unit.found_by <= twin.found_by:
                del twins[index]
                return True
        return False

    for moved in (False, True):
        old = [(path, unit) for path, unit in old if not is_taken(path, unit, moved)]
    return old, [each for twins in spare.values() for each in twins]


def _of_units(
    lost: list[Located], fresh: list[Located], had_tests: set[tuple[str, tuple[str, ...]]]
) -> Iterator[tuple[str, Unit, str, str]]:
    same_place = {(path, unit.name): unit for path, unit in fresh}
    same_name = {unit.name[-1]: unit for _, unit in fresh if unit.name}
    for path, unit in lost:
        now = same_place.pop((path, unit.name), None) or same_name.get("".join(unit.name[-1:]))
        if now is None or now.shape == unit.shape:
            yield path, unit, "gone", _diff(unit.source, "")
        else:
            yield path, unit, "changed", _diff(unit.source, now.source)
    for (path, name), unit in same_place.items():
        if unit.ambient and (not name or (path, name[:-1]) in had_tests):
            yield path, unit, "added", _diff("", unit.source)


def _of_lines(
    paths: set[str], before: Mapping[str, bytes], after: Mapping[str, bytes]
) -> Iterator[tuple[str, Unit, str, str]]:
    def assertions(path: str, side: Mapping[str, bytes]) -> Counter[str]:
        is_test = _LOOKS_LIKE_TESTS.search(path) or PurePosixPath(path).suffix in READERS
        lines = (
            _text(side.get(path, b"")).splitlines() if is_test and not path.endswith(_PROSE) else []
        )
        return Counter(" ".join(line.split()) for line in lines if _ASSERTION.search(line))

    both = {path: (assertions(path, before), assertions(path, after)) for path in sorted(paths)}
    moved_in: Counter[str] = sum((now - then for then, now in both.values()), Counter())
    for path, (then, now) in both.items():
        lost = then - now - moved_in
        moved_in -= then - now
        if lost:
            lines = [f"-{line}" for line in lost] + [f"+{line}" for line in now - then]
            yield path, Unit((), "", ""), "changed" if path in after else "gone", "\n".join(lines)


def _diff(old: str, new: str) -> str:
    then, now = (text.splitlines()[:_LONGEST_DIFF] for text in (old, new))
    lines = list(difflib.unified_diff(then, now, lineterm="", n=2))[2:]
    return "\n".join(line for line in lines if not line.startswith("@@"))


def _change(path: str, unit: Unit, kind: str, diff: str, seen: Counter[str]) -> Change:
    whole = "::".join([path, *unit.name]).encode(errors="backslashreplace").decode()
    seen[whole] += 1
    parts = PurePosixPath(path).parts
    files = {"/".join(parts[start:]) for start in range(len(parts))}
    modules = {file.rpartition(".")[0] for file in files}
    modules |= {module.replace("/", ".") for module in modules} | {unit.module, *unit.name[:-1]}
    own = {
        glue.join(unit.name[start:])
        for start in range(len(unit.name))
        for glue in ("::", ".", " ", " > ")
    }
    names = {
        name
        for mine in own
        for place in files | modules
        for name in (
            mine,
            f"{place}/{mine}",
            f"{place}::{mine}",
            f"{place}.{mine}",
            f"{mine} ({place})",
        )
    }
    return Change(
        whole + (f" #{seen[whole]}" if seen[whole] > 1 else ""),
        kind,
        diff,
        frozenset(names or files),
    )
