"""The packages whose pinned versions a change moves."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any

from attrs import frozen
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from benchgate import Source
from benchgate_builtin.git import Checkout

_TABLES = re.compile(r"pyproject\.toml|pylock.*\.toml|(uv|poetry|pdm|Pipfile)\.lock|Pipfile")
_LISTS = re.compile(
    r"(.*/)?(.*(requirements|constraints|reqs).*\.(txt|in|lock)|setup\.(py|cfg)|environment.*\.ya?ml)"
)
_REQUIREMENT = re.compile(
    r"(?<![\w./:-])(?P<name>[A-Za-z0-9][\w.-]*+) *(\[[^\]\n]*\])? *\(?"
    r"""(?P<pin>([<>=!~]{1,3} *\d[\w.*+!-]* *,? *)+|@ *[^\s"';]+)"""
)
_EGG = re.compile(r"(?<!\S)(?P<pin>\S+?)#egg=(?P<name>[\w.-]+)")
_ARCHIVE = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]+?)-(?P<pin>\d[\w.!+]*?)(-\S+\.whl|\.tar\.gz|\.zip)"
)
_COMMENT = re.compile(r"(?m)(^|\s)#.*")
# The keys of a table that says which version of a package is wanted.
_PINNING = (
    "version",
    "git",
    "rev",
    "tag",
    "branch",
    "ref",
    "url",
    "resolved_reference",
    "commit-id",
)
_BY_NAME = ("dependencies", "packages", "default", "develop", "sources")
Pins = defaultdict[str, set[str]]


@frozen
class MovedPin:
    """What only main asks of a package, and what only the change does."""

    name: str
    base: frozenset[str]
    head: frozenset[str]

    def __str__(self) -> str:
        then, now = (" ".join(sorted(pins)) or "no pin" for pins in (self.base, self.head))
        return f"{self.name} ({then} to {now})"

    @property
    def installed(self) -> str | None:
        try:
            return version(self.name)
        except PackageNotFoundError:
            return None


def allows(pins: Iterable[str], installed: str | None) -> bool | None:
    """Whether the pins allow this version; None if that cannot be told."""
    try:
        wanted = {pin: SpecifierSet(pin) for pin in pins}
    except InvalidSpecifier:
        return None
    if installed is None:
        return None if wanted else True
    met = {pin: each.contains(installed, prereleases=True) for pin, each in wanted.items()}
    # A lock may hold one exact version for each platform.
    exact = [met.pop(pin) for pin in wanted if pin.startswith("==")]
    return all(met.values()) and (any(exact) or not exact)


def moved_pins(clone: Checkout) -> dict[str, MovedPin]:
    """The pins that the change moves, by each module that their packages are imported as."""
    edited = clone.edited()
    files = [
        name for name in edited if _TABLES.fullmatch(Path(name).name) or _LISTS.fullmatch(name)
    ]
    base, head = _pins(clone.copy, files), _pins(clone.tree, files)
    moved = {
        name: MovedPin(name, frozenset(base[name] - head[name]), frozenset(head[name] - base[name]))
        for name in {*base, *head}
        if base[name] != head[name]
    }
    if not moved:
        return {}
    modules = {name.replace("-", "_"): pin for name, pin in moved.items()}
    for module, owners in packages_distributions().items():
        for owner in moved.keys() & map(canonicalize_name, owners):
            modules[module] = moved[owner]
    return modules


def _pins(top: Path, files: Iterable[str]) -> Pins:
    pins: Pins = defaultdict(set)
    for path in (top / name for name in files):
        if not path.is_file():
            continue
        for name, pin in _in_file(path):
            pins[canonicalize_name(name)].update(filter(None, pin.replace(" ", "").split(",")))
    return pins


def _in_file(path: Path) -> Iterator[tuple[str, str]]:
    source = Source(path)
    if not _TABLES.fullmatch(path.name):
        return _in_text(_COMMENT.sub("", source.text))
    return _in_table(source.document if path.name == "Pipfile.lock" else source.toml)


def _in_text(text: str) -> Iterator[tuple[str, str]]:
    for pattern in (_REQUIREMENT, _EGG):
        yield from ((found["name"], found["pin"]) for found in pattern.finditer(text))
    yield from ((found["name"], f"=={found['pin']}") for found in _ARCHIVE.finditer(text))


def _in_table(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Locks list tables with a `name`; Poetry, Pipenv and uv's sources map names to versions."""
    if isinstance(value, str):
        yield from _in_text(value.partition(";")[0])
    elif isinstance(value, list):
        for item in value:
            yield from _in_table(item, key)
    elif isinstance(value, dict) and key in ("package", "packages") and "name" in value:
        yield from _in_entry(str(value["name"]), value)
    elif isinstance(value, dict) and key.endswith(_BY_NAME):
        for name, entry in value.items():
            yield from _in_table(entry) if isinstance(entry, list) else _in_entry(name, entry)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _in_table(inner, name)


def _in_entry(name: str, entry: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(entry, dict):
        entry = {"version": entry}
    sources = [entry[key] for key in ("source", "vcs") if isinstance(entry.get(key), dict)]
    for origin in (entry, *sources):
        for key in origin.keys() & _PINNING:
            pin = str(origin[key])
            yield name, f"=={pin}" if key == "version" and pin[:1].isdigit() else pin
