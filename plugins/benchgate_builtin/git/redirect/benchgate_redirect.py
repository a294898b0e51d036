"""Lead paths and imports out of other copies of a project, and into one.

An editable install points at the working tree, by a path or by an import hook, wherever we run.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType


class Redirect:
    """An import hook for the copy at `home`.

    Modules are looked for in `first` before all else. The packages in `exempt` are left alone.
    """

    def __init__(
        self,
        home: str,
        others: Sequence[str],
        first: Sequence[str] = (),
        exempt: Sequence[str] = (),
    ) -> None:
        self.home, self.others = home, list(others)
        self.first, self.exempt = list(first), list(exempt)
        self._entries: dict[str, str] = {}

    def moved(self, place: str) -> str:
        """The same place in our copy. Any that is in no other copy stays as it is."""
        found = self._split(place)
        if found is None:
            return place
        top, within = found
        if top == Path(self.home) or self._is_shared(top, within):
            return place
        ours, real = self.home / within, os.path.realpath(top / within)
        # A link that only the other copy has may still lead to something of ours.
        if real != str(top / within) and not os.path.lexists(ours):
            return self.moved(real)
        return str(ours)

    def is_source(self, place: str) -> bool:
        """Whether it is in one of the copies, and in no environment there."""
        found = self._split(place) if place else None
        if found is None:
            return False
        top, within = found
        return not any(is_environment(top / folder) for folder in list(within.parents)[:-1])

    def _split(self, place: str) -> tuple[Path, Path] | None:
        """The copy that holds a place, and the path from its top.

        Links are followed only on the way in, since those within are not our copy's.
        """
        # One copy may lie within another.
        tops = sorted(map(Path, [self.home, *self.others]), reverse=True)
        path = Path(os.path.normpath(Path(place).absolute()))
        for start in reversed([path, *path.parents]):
            real = Path(os.path.realpath(start))
            if any(map(real.is_relative_to, tops)):
                whole = real / path.relative_to(start)
                top = next(filter(whole.is_relative_to, tops))
                return top, whole.relative_to(top)
        return None

    def _is_shared(self, top: Path, within: Path) -> bool:
        """An environment in another copy holds libraries for ours too, unless ours has its own."""
        ours = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
        for folder in [within, *within.parents][:-1]:
            if top / folder in ours:
                return True
            if is_environment(top / folder):
                return not os.access(self.home / folder, os.F_OK)
        return False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] in self.exempt:
            return None
        for finder in sys.meta_path:
            if finder is PathFinder:
                found = PathFinder.find_spec(name, self._search_path(path), target)
            elif finder is self or not hasattr(finder, "find_spec"):
                continue
            else:
                found = finder.find_spec(name, path, target)
            if found:
                return self._ours(found)
        # The finders after us would look in the other copies.
        if PathFinder.find_spec(name, path, target):
            raise _absent(name)
        return None

    def _search_path(self, path: Sequence[str] | None) -> list[str]:
        entries = [*self.first, *sys.path] if path is None else list(path)
        for entry in set(entries) - self._entries.keys():
            self._entries[entry] = self.moved(entry)
        return [self._entries[entry] for entry in entries]

    def _ours(self, found: ModuleSpec) -> ModuleSpec | None:
        if not (found.origin and found.has_location):
            if found.submodule_search_locations:
                found.submodule_search_locations = [
                    *dict.fromkeys(map(self.moved, found.submodule_search_locations))
                ]
            return found
        origin = self.moved(found.origin)
        if origin == found.origin:
            return found
        if not Path(origin).exists():
            raise _absent(found.name)
        return spec_from_file_location(found.name, origin)


def _absent(name: str) -> ModuleNotFoundError:
    return ModuleNotFoundError(f"No module named {name!r} at that commit", name=name)


def is_environment(folder: Path) -> bool:
    """Whether it holds installed libraries, which are no commit's."""
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.name == "node_modules" or any(os.access(folder / mark, os.F_OK) for mark in marks)
