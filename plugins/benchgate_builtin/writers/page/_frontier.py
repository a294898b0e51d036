"""A ranking's picture: quality against cost, with a line along the frontier."""

import math
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from benchgate import Ranking, System
from benchgate.text import figure, one_line

from ._markup import safe

_WIDTH, _HEIGHT = 900, 440
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 690, 30, 390
_LETTER, _LINE, _LONGEST_LABEL = 7, 14, 28
_TICKS, _FARTHEST = 5, 50


class _Point(NamedTuple):
    system: System
    label: str
    x: float
    y: float


def frontier(ranking: Ranking) -> str:
    everyone = [*ranking.systems, *filter(None, [ranking.baseline])]
    priced = [system for system in everyone if system.cost is not None]
    costs = [system.cost or 0 for system in priced]
    # Costs that span a factor of ten are told apart only on a logarithmic axis.
    is_log = min(costs) > 0 and max(costs) > 10 * min(costs)
    x, across = _axis(costs, _LEFT + 15, _RIGHT, is_log=is_log)
    y, up = _axis([float(system.mean) for system in priced], _BOTTOM - 15, _TOP + 10)
    labels = _short_names(ranking)
    points = [
        _Point(system, labels.get(system.name, "baseline"), x(cost), y(float(system.mean)))
        for system, cost in zip(priced, costs, strict=True)
    ]
    left_first = sorted(points, key=lambda point: point.x)
    edge = " ".join(f"{p.x},{p.y}" for p in left_first if p.system.frontier)
    title = f"total {ranking.cost}" + ", on a logarithmic axis" * is_log
    parts = [
        *(f'<path class="grid" d="M{_LEFT} {y(tick)}H{_WIDTH}"/>' for tick in up),
        *(_text(_LEFT - 8, y(tick) + 4, ranking.scale.say_level(tick), "end") for tick in up),
        *(_text(x(tick), _BOTTOM + 18, figure(tick), "middle") for tick in across),
        f'<path class="axis" d="M{_LEFT} {_TOP}V{_BOTTOM}H{_WIDTH}"/>',
        _text(0, 14, ranking.scale.name),
        _text((_LEFT + _RIGHT) / 2, _HEIGHT - 8, title, "middle"),
        f'<polyline class="edge" points="{edge}"/>',
        *_marks(ranking, points),
    ]
    about = safe(f"{ranking.scale.name} against {ranking.cost}")
    box = f'viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    return f'<svg class="frontier" {box} role="img" aria-label="{about}">{"".join(parts)}</svg>'


def _axis(
    values: list[float], start: float, end: float, *, is_log: bool = False
) -> tuple[Callable[[float], float], list[float]]:
    """Where a value goes, and the values to mark."""
    bend = math.log if is_log else float
    low, high = bend(min(values)), bend(max(values))

    def place(value: float) -> float:
        share = (bend(value) - low) / (high - low) if high > low else 0.5
        return round(start + (end - start) * share, 1)

    ticks = [low + (high - low) * step / (_TICKS - 1) for step in range(_TICKS)]
    rounded = [float(f"{math.exp(tick) if is_log else tick:.2g}") for tick in ticks]
    first, last = sorted((start, end))
    on_the_page = [tick for tick in rounded if first - 15 <= place(tick) <= last + 15]
    return place, sorted(set(on_the_page)) or [min(values)]


def _short_names(ranking: Ranking) -> dict[str, str]:
    """Without folder and ending, if that still tells them apart."""
    names = [system.name for system in ranking.systems]
    stems = [PurePath(name).stem for name in names]
    bare = stems if len(set(stems)) == len(names) else [name[-_LONGEST_LABEL:] for name in names]
    return {name: one_line(short, _LONGEST_LABEL) for name, short in zip(names, bare, strict=True)}


def _marks(ranking: Ranking, points: list[_Point]) -> Iterator[str]:
    """Each label is to the right of its point, on the nearest line where it covers nothing."""
    taken = [(point.x - 5, point.x + 5, point.y) for point in points]
    for point in sorted(points, key=lambda point: (not point.system.frontier, point.y)):
        system, left = point.system, point.x + 9
        right = left + _LETTER * len(point.label)
        in_the_way = [at for start, end, at in taken if left < end and start < right]
        lines = sorted(range(_TOP, _BOTTOM - 6), key=lambda line: abs(line - point.y))
        free = (y for y in (point.y, *lines) if all(abs(y - at) >= _LINE for at in in_the_way))
        y = next(free, point.y)
        # Among many runs, one that is of no note and has no room is named only when pointed at.
        is_named = abs(y - point.y) < _FARTHEST or system.frontier or system is ranking.winner
        if is_named:
            taken.append((left, right, y))
        colour = "s1" if system is ranking.winner else "s0" if system.frontier else "s2"
        leader = f'<path d="M{point.x} {point.y}L{left - 2} {y}"/>' if y != point.y else ""
        tip = f"<title>{safe(system.name)}</title>"
        dot = f'<circle cx="{point.x}" cy="{point.y}" r="5">{tip}</circle>'
        label = leader + _label(left, y + 4, point.label) if is_named else ""
        yield f'<g class="{colour}">{label}{dot}</g>'


def _label(x: float, y: float, words: str) -> str:
    """Held to its width, whatever the font."""
    width = f'textLength="{_LETTER * len(words)}" lengthAdjust="spacingAndGlyphs"'
    return f'<text x="{x}" y="{y}" {width}>{safe(words)}</text>'


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{safe(words)}</text>'
