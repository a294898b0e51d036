"""Starting boards, and the generator that the published table was drawn from."""

from collections.abc import Callable, Iterator
from itertools import islice

from benchgate import BadInput

SIDE = 16
START = (8, 8)
TICKS = 64
ACTIONS = 6
WALL = -1
_MOST_DRAWS = 100_000
Cell = tuple[int, int]


def lcg(state: int) -> Iterator[int]:
    """Bytes from Knuth's 64-bit linear congruential generator."""
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (state >> 33) & 255


def _drawn_cells(variant: int) -> Iterator[Cell]:
    return ((draw % SIDE, draw // SIDE) for draw in lcg(2 * variant + 1))


def _but_a_gap(gap: int, line: range = range(SIDE)) -> list[int]:
    return [place for place in line if place not in (gap, gap + 1)]


def _shelves(variant: int) -> list[Cell]:
    gaps = {5: 2 + variant % 5, 10: 9 + 3 * variant % 5}
    return [(row, column) for row, gap in gaps.items() for column in _but_a_gap(gap)]


def _columns(variant: int) -> list[Cell]:
    gaps = {3 + 5 * k + variant % 2: 2 + (variant + 4 * k) % 11 for k in range(3)}
    return [(row, column) for column, gap in gaps.items() for row in _but_a_gap(gap)]


def _room(variant: int) -> list[Cell]:
    return [
        *((row, column) for row in (4, 12) for column in range(4, 12)),
        *((row, 4) for row in range(4, 13)),
        *((row, 11) for row in _but_a_gap(4 + variant % 8, range(4, 13))),
    ]


def _scatter(variant: int) -> list[Cell]:
    return list(islice(_drawn_cells(variant), 14))


# A layout's place in this order seeds its random numbers.
LAYOUTS: dict[str, Callable[[int], list[Cell]]] = {
    "shelves": _shelves,
    "columns": _columns,
    "room": _room,
    "scatter": _scatter,
}


def kind_of(layout: str) -> int:
    return list(LAYOUTS).index(layout)


def board(layout: str, variant: int, blocks: int) -> list[list[int]]:
    """Walls, and blocks that each rest on the floor, a wall or another block."""
    grid = [[0] * SIDE for _ in range(SIDE)]
    for row, column in set(LAYOUTS[layout](variant)) - {START}:
        grid[row][column] = WALL
    left = blocks
    for row, column in islice(_drawn_cells(variant), _MOST_DRAWS):
        if not left:
            return grid
        supported = row == SIDE - 1 or grid[row + 1][column]
        if supported and not grid[row][column] and (row, column) != START:
            grid[row][column], left = 1, left - 1
    raise BadInput(f"{layout} has room for {blocks - left} blocks, not {blocks}")
