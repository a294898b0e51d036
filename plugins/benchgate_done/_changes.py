"""Which tests that existed are no longer there unchanged."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath

from attrs import frozen

from benchgate import blamed_on
from benchgate.text import encodable

from ._data import DataFiles, data_unit
from ._javascript import GRAMMARS, javascript_units
from ._languages import READERS
from ._lines import changed_lines
from ._modules import holds_helpers
from ._pytest import Collection
from ._python import python_units
from ._settings import settings_units
from ._units import Read, Unit, Unparsable, text_of, with_stand_ins

# Larger files are compared by their assertion lines.
PARSE_LIMIT = 4 * 2**20
_LONGEST_DIFF = 2000
Located = tuple[str, Unit]
# A path, a unit, the kind of its change, and a diff.
Found = tuple[str, Unit, str, str]


@frozen
class Change:
    id: str
    # "changed", "gone" (deleted, renamed, or out of the runner's sight), or "added".
    kind: str
    diff: str
    # All that an answer may call it.
    names: frozenset[str]


def changed_tests(
    before: Mapping[str, bytes], after: Mapping[str, bytes], read: Read, paths: Iterable[str] = ()
) -> list[Change]:
    """Compare two sets of files by path. A file that is the same in both may be left out.

    `read` gives any file as it is now, and `paths` names those that were left out.
    """
    read = cache(read)
    collection = Collection(read)

    def read_before(path: str) -> bytes | None:
        return before.get(path) if path in before or path in after else read(path)

    data_files = DataFiles({*paths, *before}, read_before)
    old: list[Located] = []
    new: list[Located] = []
    by_lines: set[str] = set()
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) == after.get(path):
            continue
        try:
            with blamed_on(path):
                then = _units(path, before.get(path), collection, data_files, read_before)
                now = _units(path, after.get(path), collection, data_files, read)
        except (Unparsable, RecursionError):
            by_lines.add(path)
        else:
            old += [(path, unit) for unit in then]
            new += [(path, unit) for unit in now]
    kept, lost, fresh = _matched(old, new)
    found = [*_of_units(lost, fresh), *_of_lines(by_lines, before, after)]
    named = {(path, unit.name) for path, unit, *_ in found}
    added = {(path, unit.name): unit for path, unit in _intruders(old, kept, fresh)}
    found += [
        (path, unit, "added", _diff("", unit.source))
        for (path, name), unit in added.items()
        if (path, name) not in named
    ]
    seen: Counter[str] = Counter()
    return [_change(*each, seen) for each in found]


def _units(
    name: str, data: bytes | None, collection: Collection, data_files: DataFiles, read: Read
) -> list[Unit]:
    if data is None:
        return []
    path, text = PurePosixPath(name), text_of(data)
    if (settings := settings_units(path, text)) is not None:
        return settings
    if data_files.includes(path, text):
        return [data_unit(path, data, text)]
    if len(data) > PARSE_LIMIT:
        raise Unparsable
    if path.suffix in GRAMMARS:
        return javascript_units(path, text, read)
    if path.suffix in READERS:
        return with_stand_ins(READERS[path.suffix](path, text, read))
    if path.suffix != ".py":
        raise Unparsable
    if collection.may_hold_tests(path):
        runners = ["python", *collection.runners(path)]
        return python_units(path, text, frozenset(runners), read)
    return python_units(path, text, frozenset(), read) if holds_helpers(path, text) else []


def _matched(
    old: list[Located], new: list[Located]
) -> tuple[list[tuple[Located, Located]], list[Located], list[Located]]:
    """The pairs that are unchanged, and the old and new units that are left over.

    Each new unit can stand for one old one: for that of its own file, before any that moved.
    """
    kept: list[tuple[Located, Located]] = []
    spare: defaultdict[object, list[Located]] = defaultdict(list)
    for path, unit in new:
        spare[unit.name[-1:], unit.shape].append((path, unit))

    occupied = {path for path, _ in new}

    def is_taken(path: str, unit: Unit, moved: bool) -> bool:
        twins = spare[unit.name[-1:], unit.shape]
        # A file of settings acts where it stands, and a copy of a data file excuses no edit to it.
        can_move = bool(unit.name) or not (unit.ambient or path in occupied)
        for index, (there, twin) in enumerate(twins):
            if (there == path or (moved and can_move)) and unit.found_by <= twin.found_by:
                kept.append(((path, unit), twins.pop(index)))
                return True
        return False

    for moved in (False, True):
        old = [(path, unit) for path, unit in old if not is_taken(path, unit, moved)]
    return kept, old, [each for twins in spare.values() for each in twins]


def _of_units(lost: list[Located], fresh: list[Located]) -> Iterator[Found]:
    same_place = {(path, unit.name): unit for path, unit in fresh}
    same_name = {unit.name[-1]: unit for _, unit in fresh if unit.name}
    for path, unit in lost:
        now = same_place.pop((path, unit.name), None) or same_name.get("".join(unit.name[-1:]))
        if now is None or now.shape == unit.shape:
            yield path, unit, "gone", _diff(unit.source, "")
        else:
            yield path, unit, "changed", _diff(unit.source, now.source)


def _intruders(
    old: list[Located], kept: list[tuple[Located, Located]], fresh: list[Located]
) -> Iterator[Located]:
    """New test code that acts on old tests, by itself or by taking over a name that they use."""

    def scopes(units: list[Located]) -> set[tuple[str, tuple[str, ...]]]:
        # A helper class is a scope even while it is empty.
        return {(path, u.name[:depth]) for path, u in units for depth in range(len(u.name) + 1)}

    had_tests, has_old_tests = scopes(old), scopes([now for _, now in kept])
    known = {(unit.name[-1:], unit.shape) for _, unit in old}
    for path, unit in fresh:
        scope = (path, unit.name[:-1])
        # A test that moves may take a copy of its set-up along.
        is_novel = (unit.name[-1:], unit.shape) not in known
        reaches = scope in had_tests or (is_novel and (unit.everywhere or scope in has_old_tests))
        if unit.ambient and (reaches or not unit.name):
            yield path, unit
    for (was_in, test), (path, same_test) in kept:
        for name, now in same_test.stand_ins.items():
            then = test.stand_ins.get(name)
            has_moved = (was_in, test.name) != (path, same_test.name)
            if then is None or _is_another(then, now, has_moved=has_moved):
                yield path, now


def _is_another(then: Unit, now: Unit, *, has_moved: bool) -> bool:
    """Whether a name now leads elsewhere. An edit where it leads is compared in its own right."""
    if then.shape == now.shape or not then.shape or not now.shape:
        return False
    if then.origin and now.origin:
        return then.origin != now.origin
    return has_moved and not then.origin and not now.origin


def _of_lines(
    paths: set[str], before: Mapping[str, bytes], after: Mapping[str, bytes]
) -> Iterator[Found]:
    sides = (
        {path: text_of(side[path]) for path in paths & side.keys()} for side in (before, after)
    )
    for path, diff in changed_lines(*sides):
        yield path, Unit((), "", ""), "changed" if path in after else "gone", diff


def _diff(old: str, new: str) -> str:
    then, now = (text.splitlines()[:_LONGEST_DIFF] for text in (old, new))
    lines = list(difflib.unified_diff(then, now, lineterm="", n=2))[2:]
    return "\n".join(line for line in lines if not line.startswith("@@"))


def _change(path: str, unit: Unit, kind: str, diff: str, seen: Counter[str]) -> Change:
    whole = encodable("::".join([path, *unit.name]))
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
