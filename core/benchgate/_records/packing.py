"""A long list in little memory."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from operator import le
from typing import Any

from .._blocks import BLOCK


class Packed:
    """Cells in blocks, each of which is pickled once it is full. The pickles never leave memory.

    A short text or a small dict then takes a fifth of the room, and a cell that recurs two bytes.
    """

    def __init__(self, cells: Iterable[Any] = ()) -> None:
        self._full: list[bytes | list[Any]] = []
        self._last: list[Any] = []
        self.extend(cells)

    def extend(self, cells: Iterable[Any]) -> None:
        if isinstance(cells, Packed) and not self._last:
            self._full += cells._full
            cells = cells._last
        rest = iter(cells)
        self._last.extend(islice(rest, BLOCK - len(self._last)))
        while len(self._last) == BLOCK:
            self._full.append(_packed(self._last))
            self._last = list(islice(rest, BLOCK))

    def block(self, number: int) -> list[Any]:
        if number == len(self._full):
            return self._last
        found = self._full[number]
        return pickle.loads(found) if isinstance(found, bytes) else found

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self.block, range(len(self._full) + 1)))

    def pick(self, rows: Sequence[int]) -> Iterator[Any]:
        """The cells with these indexes. No block is unpacked twice."""
        is_ascending = all(map(le, rows, islice(rows, 1, None)))
        block = lru_cache(1 if is_ascending else None)(self.block)
        return (block(row // BLOCK)[row % BLOCK] for row in rows)


def _packed(cells: list[Any]) -> bytes | list[Any]:
    try:
        return pickle.dumps(cells, pickle.HIGHEST_PROTOCOL)
    # A plugin may keep any object in a card that is never saved.
    except (pickle.PicklingError, TypeError, AttributeError):
        return cells
