"""A card's outcomes, held by field, so that a million are small and quick to go through."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice, pairwise, repeat
from operator import attrgetter, eq, lt
from typing import Any, overload

import attrs

from .._blocks import BLOCK, batches
from .._errors import BadInput
from ..text import quoted
from .outcome import Outcome
from .packing import Packed

_DEFAULTS = {field.name: field.default for field in attrs.fields(Outcome)}
FIELDS = tuple(_DEFAULTS)


class Outcomes(Sequence[Outcome]):
    """A sequence of `Outcome`s, each of which is made when it is asked for.

    `column` reads one field of all of them without that, many times faster.
    """

    def __init__(self, outcomes: Iterable[Outcome] = ()) -> None:
        # A field in which every outcome has the default has no column.
        self._columns: dict[str, Packed] = {}
        self._stored = 0
        # Of the stored rows, those that are in this sequence. None is all of them.
        self._rows: Sequence[int] | None = None
        self._is_ordered = False
        self._recent: tuple[int, list[Outcome]] = (-1, [])
        for batch in batches(outcomes):
            self.add_columns({name: list(map(attrgetter(name), batch)) for name in FIELDS})

    @classmethod
    def joined(cls, parts: Iterable["Outcomes"]) -> "Outcomes":
        """The parts, one after another. Whole blocks are shared, and not copied."""
        listed, whole = list(parts), cls()
        whole._stored = sum(map(len, listed))
        for name in FIELDS:
            if any(part.has(name) for part in listed):
                whole._columns[name] = cells = Packed()
                for part in listed:
                    is_stored = part._rows is None and name in part._columns
                    cells.extend(part._columns[name] if is_stored else part.column(name))
        return whole

    def add_columns(self, part: Mapping[str, Sequence[Any]]) -> None:
        """For a reader: a list of `id`s, and as long a list for `status` and any other field."""
        if self._is_ordered or self._rows is not None:
            raise TypeError("a card's outcomes cannot be changed")
        added = len(part["id"])
        # A case with no cell would drop out of every mean.
        if "status" not in part or any(len(cells) != added for cells in part.values()):
            raise ValueError("the columns need a `status`, and each a cell for every `id`")
        self._recent = (-1, [])
        for name, default in _DEFAULTS.items():
            cells = part.get(name)
            if name not in self._columns:
                if cells is None or cells.count(default) == added:
                    continue
                self._columns[name] = Packed(repeat(default, self._stored))
            self._columns[name].extend(repeat(default, added) if cells is None else cells)
        self._stored += added

    def column(self, field: str) -> Iterator[Any]:
        """This field of each outcome."""
        if field not in self._columns:
            return repeat(_DEFAULTS[field], len(self))
        cells = self._columns[field]
        return iter(cells) if self._rows is None else cells.pick(self._rows)

    def has(self, field: str) -> bool:
        """Whether any outcome has other than the default in this field."""
        if self._rows is None or field not in self._columns:
            return field in self._columns
        return any(cell != _DEFAULTS[field] for cell in self.column(field))

    def take(self, rows: Sequence[int]) -> "Outcomes":
        """The outcomes with these indexes, in that order. Nothing is copied."""
        taken = Outcomes()
        taken._columns, taken._stored = self._columns, self._stored
        taken._rows = rows if self._rows is None else [self._rows[row] for row in rows]
        return taken

    def where(self, flags: Iterable[object]) -> "Outcomes":
        """The outcomes whose flag is true."""
        return self.take(list(compress(range(len(self)), flags)))

    def replacing(self, **columns: Iterable[Any]) -> "Outcomes":
        """A copy with other cells in these fields."""
        changed = Outcomes()
        changed._stored = len(self)
        for name, cells in self._columns.items():
            changed._columns[name] = cells if self._rows is None else Packed(self.column(name))
        changed._columns |= {name: Packed(cells) for name, cells in columns.items()}
        return changed

    def __len__(self) -> int:
        return self._stored if self._rows is None else len(self._rows)

    def __iter__(self) -> Iterator[Outcome]:
        return map(Outcome, *map(self.column, FIELDS))

    @overload
    def __getitem__(self, index: int) -> Outcome: ...

    @overload
    def __getitem__(self, index: slice) -> "Outcomes": ...

    def __getitem__(self, index: int | slice) -> "Outcome | Outcomes":
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        rows = range(self._stored) if self._rows is None else self._rows
        number, place = divmod(rows[index], BLOCK)
        # The next index tends to be near.
        if (recent := self._recent)[0] != number:
            block = (self._block(name, number) for name in FIELDS)
            self._recent = recent = number, list(map(Outcome, *block))
        return recent[1][place]

    def _block(self, field: str, number: int) -> Iterable[Any]:
        is_stored = field in self._columns
        return self._columns[field].block(number) if is_stored else repeat(_DEFAULTS[field])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Outcomes | tuple):
            return NotImplemented
        return len(self) == len(other) and all(map(eq, self, other))

    def __add__(self, more: Iterable[Outcome]) -> "Outcomes":
        return Outcomes(chain(self, more))

    def __radd__(self, more: Iterable[Outcome]) -> "Outcomes":
        return Outcomes(chain(more, self))

    def __repr__(self) -> str:
        return repr(tuple(self))

    def _keys(self) -> Iterator[Any]:
        ids = self.column("id")
        return zip(ids, self.column("repeat"), strict=True) if self.has("repeat") else ids

    def _ascends(self) -> bool:
        return all(map(lt, self._keys(), islice(self._keys(), 1, None)))

    def _sorted(self) -> "Outcomes":
        order = array("L", sorted(range(len(self)), key=list(self._keys()).__getitem__))
        ordered = Outcomes()
        ordered._stored = len(self)
        for name in filter(self.has, FIELDS):
            ordered._columns[name] = Packed(map(list(self.column(name)).__getitem__, order))
        return ordered


def in_order(given: Iterable[Outcome]) -> Outcomes:
    """The outcomes by id, and then by repeat. Raises `BadInput` if two have the same."""
    outcomes = given if isinstance(given, Outcomes) else Outcomes(given)
    if not (outcomes._is_ordered or outcomes._ascends()):
        outcomes = outcomes._sorted()
        if not outcomes._ascends():
            pairs = enumerate(pairwise(outcomes._keys()))
            name = next(outcomes[row].id for row, (one, other) in pairs if one == other)
            raise BadInput(f"the id {quoted(name)} is repeated; give each case its own")
    outcomes._is_ordered = True
    return outcomes
