"""The sandbox's Python side: everything is checked here before the kernel sees it."""

import os
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike, NDArray

from benchgate import BadInput
from benchgate.text import quoted, unknown

from ._kernel import Kernel, within
from ._layouts import ACTIONS, LAYOUTS, SIDE, TICKS, board

WEIGHTS = 294
AREAS = 16
# Sums of weights this large still fit a float32, so no logit is NaN.
LARGEST_WEIGHT = 1e30
_SCALE: NDArray[np.float64] = np.array([16.0] * AREAS + [SIDE - 1] * 2)
# Small enough that a chunk is still in the cache after it has been checked.
_CHUNK = 1024


@cache
def is_portable() -> bool:
    """Whether to avoid AVX2 on a CPU that has it. That changes no result."""
    return os.environ.get("BENCHGATE_PORTABLE") == "1"


@frozen(eq=False)
class EndStates:
    """How a batch of episodes ended. Each array has one row for each."""

    actions: NDArray[np.uint8]
    grid: NDArray[np.int8]
    # The descriptor in whole numbers: the blocks in each area, then the row and the column.
    features: NDArray[np.uint8]
    brush: NDArray[np.uint8]
    # The first tick from which the cell key no longer changed.
    settled: NDArray[np.uint8]
    cell_key: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def descriptor(self) -> NDArray[np.float64]:
        return self.features / _SCALE

    @property
    def row(self) -> NDArray[np.uint8]:
        return self.features[:, AREAS]

    @property
    def column(self) -> NDArray[np.uint8]:
        return self.features[:, AREAS + 1]


@frozen
class World:
    """A layout with `blocks` seeded blocks."""

    layout: str
    variant: int = 0
    push: bool = False
    blocks: int = 0
    _kernel: Kernel = field(init=False, repr=False, eq=False)

    @_kernel.default
    def _build(self) -> Kernel:
        if not isinstance(self.layout, str) or self.layout not in LAYOUTS:
            raise BadInput(unknown("layout", str(self.layout), LAYOUTS))
        variant, blocks = _whole("variant", self.variant), _whole("blocks", self.blocks)
        return Kernel(np.array(board(self.layout, variant, blocks), np.int8), bool(self.push))

    def __reduce__(self) -> tuple[Any, ...]:
        return World, (self.layout, self.variant, self.push, self.blocks)

    def play(self, actions: ArrayLike, ticks: int = TICKS) -> EndStates:
        """Play each row of 64 actions, from 0 to 5; or just the first `ticks` of them."""
        given = _batch("actions", actions, TICKS, "iu")
        _require_within("actions", given, 0, ACTIONS - 1)
        if _whole("ticks", ticks) > TICKS:
            raise BadInput(f"an episode has {TICKS} ticks, not {ticks}")
        played, arrays = np.array(given, np.uint8, order="C"), _end_arrays(len(given))
        if len(played):
            self._kernel.play(played, ticks, arrays)
        return EndStates(played[:, :ticks], *arrays)

    def rollout(self, policies: ArrayLike, threads: int = 1) -> EndStates:
        """Let each row of 294 weights choose the actions."""
        given = _batch("policies", policies, WEIGHTS, "fiu")
        actions, arrays = np.empty((len(given), TICKS), np.uint8), _end_arrays(len(given))

        def run(chunks: range) -> None:
            for first in chunks:
                weights = _weights(given[first : first + _CHUNK], first)
                self._kernel.rollout(weights, first, actions, arrays, is_portable())

        chunks = range(0, len(given), _CHUNK)
        if _whole("threads", threads, least=1) == 1 or len(chunks) < 2:
            run(chunks)
        else:
            from concurrent.futures import ThreadPoolExecutor

            # One stretch each: threads that take turns wait on each other's fresh pages.
            each = -(-len(chunks) // threads)
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(run, (chunks[n : n + each] for n in range(0, len(chunks), each))))
        return EndStates(actions, *arrays)


def _weights(rows: NDArray[Any], first: int) -> NDArray[np.float32]:
    if rows.dtype == np.float32 and rows.flags.carray and within(rows, LARGEST_WEIGHT):
        return rows
    _require_within("policies", rows, -LARGEST_WEIGHT, LARGEST_WEIGHT, first)
    return np.array(rows, np.float32, order="C")


def _end_arrays(size: int) -> tuple[NDArray[Any], ...]:
    return (
        np.empty((size, SIDE, SIDE), np.int8),
        np.empty((size, AREAS + 2), np.uint8),
        np.empty(size, np.uint8),
        np.empty(size, np.uint8),
        np.empty(size, np.int64),
    )


def _whole(name: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < least:
        raise BadInput(f"{name} must be a whole number, {least} or more, not {quoted(value)}")
    return int(value)


def _batch(name: str, given: ArrayLike, width: int, kinds: str) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:
        raise BadInput(f"{name} must have the shape (n, {width}), not ragged rows") from None
    if array.shape[1:] != (width,):
        raise BadInput(f"{name} must have the shape (n, {width}), not {array.shape}")
    if array.dtype.kind not in kinds:
        raise BadInput(
            f"{name} must be {'real' if 'f' in kinds else 'whole'} numbers, not {array.dtype}"
        )
    return array


def _require_within(name: str, rows: NDArray[Any], low: float, high: float, first: int = 0) -> None:
    if rows.size and not low <= float(rows.min()) <= float(rows.max()) <= high:
        wide = rows.astype(float)
        row, column = np.argwhere(~((wide >= low) & (wide <= high)))[0]
        raise BadInput(
            f"{name}[{first + row}, {column}] is {rows[row, column]}, "
            f"and must be a number from {low:g} to {high:g}"
        )
