"""Match a file's column names to the columns that were asked for."""

import re
from collections.abc import Iterable, Mapping, Sequence

from benchgate import BadInput
from benchgate.text import quoted, some

Columns = Mapping[str, Sequence[str]]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


class Header:
    """`required` must each be found. `named` gives the names under which cells are kept."""

    def __init__(self, required: Columns, named: Columns, hint: str = "") -> None:
        self.required, self._named = required, named
        self._hint = f". {hint}" if hint else ""
        # A column that the user named takes its name away from the usual ones of another.
        by_choice = sorted(named.items(), key=lambda item: -len(item[1]))
        self._columns = {_key(alias): column for column, aliases in by_choice for alias in aliases}

    def missing(self, names: Iterable[str]) -> list[str]:
        keys = set(map(_key, names))
        return [c for c, aliases in self.required.items() if keys.isdisjoint(map(_key, aliases))]

    def recognised(self, names: Iterable[str]) -> int:
        return sum(_key(name) in self._columns for name in names)

    def columns(self, names: Sequence[str]) -> list[str]:
        """What to call each column. Raises `BadInput`, without a place, if one is in doubt."""
        if missing := self.missing(names):
            wanted = " or ".join(f"`{alias}`" for alias in self.required[missing[0]])
            found = some([quoted(name) for name in names], 8) or "nothing"
            raise BadInput(f"no column is called {wanted}; found {found}{self._hint}")
        # A `text` column that the user passed over must not shadow the one that they chose.
        columns = [
            self._columns.get(key, f"({key})" if key in self._named else key)
            for key in map(_key, names)
        ]
        for column in self._named:
            rivals = [quoted(n) for n, c in zip(names, columns, strict=True) if c == column]
            if rivals[1:]:
                both = " and ".join(rivals)
                raise BadInput(f"{both} could each be the `{column}` column{self._hint}")
        return columns
