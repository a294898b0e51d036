"""Whatever would be imported from the working tree is imported from the checkout instead.

An editable install points at the working tree, by a path or by an import hook, wherever we run.
"""

import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType


class Redirect:
    def __init__(self, tree: str, copy: str) -> None:
        self._tree, self._copy = Path(tree), Path(copy)
        # An environment inside the working tree holds libraries, which both commits share.
        prefixes = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
        self._shared = [self._copy, *(p for p in prefixes if p.is_relative_to(self._tree))]

    def moved(self, place: str) -> str:
        real = Path(place).resolve()
        if not real.is_relative_to(self._tree) or any(map(real.is_relative_to, self._shared)):
            return place
        return str(self._copy / real.relative_to(self._tree))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        found = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        if found and found.origin and found.has_location:
            if (origin := self.moved(found.origin)) == found.origin:
                return found
            if not Path(origin).exists():
                raise ModuleNotFoundError(f"No module named {name!r} at that commit", name=name)
            return spec_from_file_location(name, origin)
        if found and found.submodule_search_locations:
            found.submodule_search_locations = [*map(self.moved, found.submodule_search_locations)]
        return found


if places := os.environ.get("BENCHGATE_REDIRECT"):
    redirect = Redirect(*json.loads(places))
    sys.path[:] = map(redirect.moved, sys.path)
    sys.meta_path.insert(0, redirect)
