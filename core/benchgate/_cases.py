"""A plan's cases, held by field, so that a million are small and quick to send to a process."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import attrgetter, le
from typing import Any, overload

import attrs

from ._blocks import BLOCK, batches
from ._cells import Cells
from ._hooks.suite import Case

_FIELDS = tuple(field.name for field in attrs.fields(Case))


class Cases(Sequence[Case]):
    """A sequence of `Case`s, each of which is made when it is asked for.

    Its `slots` say which of the stored cases it has: slot `n` is repeat `n % repeats` of the
    case `n // repeats`. A slice copies nothing, and is pickled with just its own cases.
    """

    def __init__(
        self, columns: Mapping[str, Cells], slots: Sequence[int], repeats: int = 1
    ) -> None:
        self._columns, self._slots, self._repeats = columns, slots, repeats

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Cases":
        if isinstance(cases, Cases):
            return cases
        columns = {name: Cells() for name in _FIELDS}
        for batch in batches(cases):
            for name, cells in columns.items():
                cells.add_block(list(map(attrgetter(name), batch)))
        return cls(columns, range(len(columns["id"])))

    def repeated(self, repeats: int, slots: Sequence[int]) -> "Cases":
        """These slots, of a run in which each case is repeated so often."""
        is_whole = self._repeats == 1 and self._slots == range(len(self._columns["id"]))
        return Cases(self._columns if is_whole else Cases.of(iter(self))._columns, slots, repeats)

    def column(self, field: str) -> Iterator[Any]:
        """This field of each case."""
        parts = (self._slots[first : first + BLOCK] for first in range(0, len(self), BLOCK))
        return chain.from_iterable(self._pick(field, slots) for slots in parts)

    def _pick(self, field: str, slots: Sequence[int]) -> list[Any]:
        if self._repeats == 1:
            return self._columns[field].pick(slots)
        if field == "repeat":
            return [slot % self._repeats for slot in slots]
        return self._columns[field].pick([slot // self._repeats for slot in slots])

    def in_order(self) -> "Cases":
        """By id."""
        ids = list(self.column("id"))
        if all(map(le, ids, islice(ids, 1, None))):
            return self
        order = array("q", sorted(range(len(ids)), key=ids.__getitem__))
        del ids
        columns = {name: Cells(map(list(self.column(name)).__getitem__, order)) for name in _FIELDS}
        return Cases(columns, range(len(order)))

    def __len__(self) -> int:
        return len(self._slots)

    def __iter__(self) -> Iterator[Case]:
        return map(_case, *map(self.column, _FIELDS))

    @overload
    def __getitem__(self, index: int) -> Case: ...

    @overload
    def __getitem__(self, index: slice) -> "Cases": ...

    def __getitem__(self, index: int | slice) -> "Case | Cases":
        if isinstance(index, slice):
            return Cases(self._columns, self._slots[index], self._repeats)
        slots = [self._slots[index]]
        return _case(*(self._pick(name, slots)[0] for name in _FIELDS))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return _listed, tuple(self._pick(name, self._slots) for name in _FIELDS)


def _listed(*columns: list[Any]) -> list[Case]:
    return list(map(_case, *columns))


def _case(
    name: str,
    given: Any,
    expected: Any,
    group: str | None,
    must_pass: bool,
    digest: str | None,
    values: Mapping[str, Any],
    repeat: int,
    tags: Mapping[str, str],
    variables: Mapping[str, str],
) -> Case:
    return Case(
        name,
        given,
        expected,
        group=group,
        must_pass=must_pass,
        digest=digest,
        values=values,
        repeat=repeat,
        tags=tags,
        variables=variables,
    )
