"""An animated picture of a rollout, beside its goal."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import product

from benchgate.text import printable

from ._layouts import SIDE, TICKS
from ._world import World

_CELL = 20
_BOARD = SIDE * _CELL
_MARGIN, _TOP = 16, 56
_SECONDS_A_TICK = 0.12
# The last frame stays, so that it can be compared with the goal.
_HELD = 16
# Empty, the nine colours, and a wall, which is -1.
_FILLS = [
    *("#f4f4f0", "#4e79a7", "#f28e2b", "#e15759", "#76b7b2", "#59a14f"),
    *("#edc948", "#b07aa1", "#ff9da7", "#9c755f", "#3a3a3a"),
]


def animate(world: World, actions: Sequence[int], goal: Sequence[int], title: str) -> str:
    """A viewer that does not animate shows the two end states."""
    width, height = 2 * _BOARD + 3 * _MARGIN, _TOP + _BOARD + _MARGIN
    title = escape(printable(title))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' font-family="sans-serif" font-size="14" role="img"><title>{title}</title>',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="{_MARGIN}" y="22" font-weight="bold">{title}</text>',
        *_board(world, actions, range(TICKS + 1), "rollout", _MARGIN),
        *_board(world, goal, [TICKS], "goal", _BOARD + 2 * _MARGIN),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _board(
    world: World, actions: Sequence[int], ticks: Sequence[int], caption: str, left: int
) -> Iterator[str]:
    frames = [world.play([actions], tick) for tick in ticks]
    yield f'<g transform="translate({left} {_TOP})"><text y="-8">{caption}</text>'
    for row, column in product(range(SIDE), repeat=2):
        place = f'x="{column * _CELL}" y="{row * _CELL}" width="{_CELL - 1}" height="{_CELL - 1}"'
        yield _shape("rect", place, fill=[_FILLS[frame.grid[0, row, column]] for frame in frames])
    yield _shape(
        "circle",
        f'r="{_CELL // 3}" stroke="black" stroke-width="2"',
        cx=[str((int(frame.column[0]) + 0.5) * _CELL - 0.5) for frame in frames],
        cy=[str((int(frame.row[0]) + 0.5) * _CELL - 0.5) for frame in frames],
        fill=[_FILLS[frame.brush[0]] for frame in frames],
    )
    yield "</g>"


def _shape(tag: str, fixed: str, **changing: list[str]) -> str:
    last = " ".join(f'{name}="{values[-1]}"' for name, values in changing.items())
    animations = "".join(
        f'<animate attributeName="{name}" values="{";".join(values + values[-1:] * _HELD)}"'
        f' dur="{(len(values) + _HELD) * _SECONDS_A_TICK:g}s" calcMode="discrete"'
        ' repeatCount="indefinite"/>'
        for name, values in changing.items()
        if len(set(values)) > 1
    )
    return f"<{tag} {fixed} {last}>{animations}</{tag}>"
