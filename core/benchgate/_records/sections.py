"""Tables and figures as plain data. Suites and rules add them, and writers draw those they can."""

from collections.abc import Mapping, Sequence

from attrs import field, frozen


@frozen
class Table:
    """Rows of cells under named columns. One with no rows is not drawn.

    `brief` is how many of the first rows are enough for a form that must be short. `levels` may
    give each row the challenger's and the baseline's level, of which more is better, to be drawn.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    brief: int | None = None
    levels: Sequence[tuple[float, float]] = ()


@frozen
class Matrix:
    """Counts, shaded by their share of their row."""

    title: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[int]]


@frozen
class Chart:
    """Named lines through points, over the axes named `x` and `y`."""

    title: str
    x: str
    y: str
    lines: Mapping[str, Sequence[tuple[float, float]]]


@frozen
class Ranges:
    """Rows of a name, a low, a middle and a high, on one axis with named marks."""

    title: str
    unit: str
    rows: Sequence[tuple[str, float, float, float]]
    marks: Mapping[str, float] = field(factory=dict)


Section = Table | Matrix | Chart | Ranges
