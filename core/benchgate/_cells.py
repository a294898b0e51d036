"""A long list that is mostly text, in little memory, of which any cell can be read at once."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from operator import is_
from typing import Any

from ._blocks import BLOCK, batches


class _Texts:
    """Joined, they spare the 50 bytes that each `str` takes beside its letters."""

    def __init__(self, texts: list[str]) -> None:
        self._joined = "".join(texts)
        self._bounds = array("q", accumulate(map(len, texts), initial=0))

    def __getitem__(self, index: int) -> str:
        return self._joined[self._bounds[index] : self._bounds[index + 1]]

    def between(self, start: int, stop: int) -> list[str]:
        bounds, joined = self._bounds[start : stop + 1], self._joined
        return [joined[first:last] for first, last in pairwise(bounds)]


class Cells(Sequence[Any]):
    """Unlike `Packed`, it gives back the very objects that it was given, unless they are text."""

    def __init__(self, cells: Iterable[Any] = ()) -> None:
        self._blocks: list[_Texts | list[Any]] = []
        self._length = 0
        for block in batches(cells):
            self.add_block(block)

    def add_block(self, cells: list[Any]) -> None:
        """Each but the last is of `BLOCK` cells."""
        self._blocks.append(self._compact(cells) if len(cells) == BLOCK else cells)
        self._length += len(cells)

    def _compact(self, cells: list[Any]) -> _Texts | list[Any]:
        earlier = self._blocks[-1] if self._blocks else None
        # Most fields are the same in every case.
        if isinstance(earlier, list) and all(map(is_, cells, earlier)):
            return earlier
        return _Texts(cells) if set(map(type, cells)) == {str} else cells

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        rows = range(self._length)[index]
        if isinstance(rows, range):
            return self.pick(rows)
        return self._blocks[rows // BLOCK][rows % BLOCK]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._parts(0, self._length))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def pick(self, rows: Sequence[int]) -> list[Any]:
        """The cells with these indexes."""
        if isinstance(rows, range) and rows.step == 1:
            return list(chain.from_iterable(self._parts(rows.start, rows.stop)))
        blocks = self._blocks
        return [blocks[row // BLOCK][row % BLOCK] for row in rows]

    def _parts(self, start: int, stop: int) -> Iterator[list[Any]]:
        for first in range(start - start % BLOCK, stop, BLOCK):
            block, low, high = self._blocks[first // BLOCK], max(start - first, 0), stop - first
            yield block.between(low, high) if isinstance(block, _Texts) else block[low:high]
