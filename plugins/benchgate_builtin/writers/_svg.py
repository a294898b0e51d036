"""Charts as inline SVG. Their colours come from the page's style sheet."""

from collections.abc import Callable, Iterable
from html import escape

from benchgate import Chart, Ranges
from benchgate.text import one_line, printable

_WIDTH, _RIGHT = 520, 500


def safe(text: object) -> str:
    return escape(printable(str(text)))


def _scale(
    values: Iterable[float], start: float, end: float
) -> tuple[Callable[[float], float], float, float]:
    low, high = min(values := list(values)), max(values)
    return (
        lambda value: round(
            start + (end - start) * ((value - low) / (high - low) if high > low else 0.5), 1
        ),
        low,
        high,
    )


def _text(x: float, y: float, words: object, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{safe(words)}</text>'


def _svg(title: str, height: float, parts: list[str]) -> str:
    start = f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{safe(title)}">'
    return f"{start}{''.join(parts)}</svg>"


def ranges(figure: Ranges) -> str:
    values = [*(end for _, *ends in figure.rows for end in ends), *figure.marks.values()]
    x, low, high = _scale(values, 110, _RIGHT - 10)
    bottom, parts = 30 * len(figure.rows) + 20, []
    for number, (name, value) in enumerate(figure.marks.items()):
        parts += [f'<path class="mark" d="M{x(value)} 16V{bottom}"/>']
        parts += [_text(x(value), bottom + 14 if number % 2 else 12, name)]
    for number, (name, least, middle, most) in enumerate(figure.rows):
        y = 35 + 30 * number
        parts += [_text(95, y + 4, one_line(name, 14), "end"), f'<g class="s{number % 3}">']
        parts += [
            f'<path class="range" d="M{x(least)} {y}H{x(most)}"/>',
            f'<circle cx="{x(middle)}" cy="{y}" r="6"/></g>',
        ]
    axis = bottom + 20 * bool(figure.marks)
    parts += [f'<path class="axis" d="M110 {axis}H{_RIGHT - 10}"/>']
    parts += [
        _text(110, axis + 16, f"{low:.4g}", "start"),
        _text(_RIGHT - 10, axis + 16, f"{high:.4g} {figure.unit}", "end"),
    ]
    return _svg(figure.title, axis + 24, parts)


def chart(figure: Chart) -> str:
    points = [point for line in figure.lines.values() for point in line]
    x, left, right = _scale((across for across, _ in points), 64, _RIGHT)
    y, low, high = _scale((up for _, up in points), 230, 40)
    parts = [
        f'<path class="axis" d="M64 40V230H{_RIGHT}"/>',
        _text(282, 268, figure.x),
        _text(0, 14, figure.y, "start"),
    ]
    for step in range(5):
        across, up = left + (right - left) * step / 4, low + (high - low) * step / 4
        parts += [_text(x(across), 248, f"{across:.3g}"), _text(56, y(up) + 4, f"{up:.3g}", "end")]
    for number, (name, line) in enumerate(figure.lines.items()):
        path = " ".join(f"{x(across)},{y(up)}" for across, up in line)
        dots = "".join(f'<circle cx="{x(across)}" cy="{y(up)}" r="3"/>' for across, up in line)
        key = f'<circle cx="{190 + 115 * number}" cy="10" r="5"/>'
        parts += [f'<g class="s{number % 3}"><polyline points="{path}"/>{dots}{key}</g>']
        parts += [_text(200 + 115 * number, 14, name, "start")]
    return _svg(figure.title, 274, parts)
