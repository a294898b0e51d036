"""What a rule of quality judges: the passes, or a score with its range."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Self

from attrs import frozen

from .. import units
from .._errors import BadInput, Refused, blamed_on
from ..text import count, figure, percent, points, quoted
from .outcome import Outcome, Status

if TYPE_CHECKING:
    from .scorecard import Scorecard


@frozen
class Scale:
    """A score's name and range. Less is better where `worst` is the larger."""

    name: str
    worst: float = 0.0
    best: float = 1.0

    @classmethod
    def of(cls, name: str, ends: str | Sequence[float]) -> Self:
        """From `1..10` or `(1, 10)`. Raises `BadInput` for anything else."""
        parts = ends.split("..") if isinstance(ends, str) else ends
        with blamed_on(f"the range of {quoted(name)}"):
            if not isinstance(parts, list | tuple) or len(parts) != 2:
                raise BadInput(f"write it worst first, as in 1..10, not {quoted(ends)}")
            worst, best = (units.number(part) for part in parts)
            if worst == best or not math.isfinite(best - worst):
                raise BadInput("needs two different, finite ends")
        return cls(name, worst, best)

    def __str__(self) -> str:
        return f"{self.worst:.15g}..{self.best:.15g}"

    @property
    def ends(self) -> tuple[float, float]:
        return self.worst, self.best

    @property
    def width(self) -> Fraction:
        """From the worst to the best: negative where less is better."""
        return units.exact(self.best) - units.exact(self.worst)

    def holds(self, score: float) -> bool:
        return self.worst <= score <= self.best or self.best <= score <= self.worst

    def read(self, cell: object) -> float:
        """The score in a table's cell. Raises `BadInput` if it has none within the range."""
        if isinstance(cell, str) and "," in cell and max(map(abs, self.ends)) < 1000:
            # Within this range, a comma marks no thousands.
            cell = cell.replace(",", ".")
        score = units.number(cell, whole=max(self.worst, self.best))
        if not self.holds(score):
            setting = "range" if self.name == "score" else f"{self.name}.range"
            raise BadInput(
                f"{score:g} is outside the range {self}; "
                f"give the right one with --set {setting}=WORST..BEST"
            )
        return score

    def margin(self, text: str | None) -> Fraction:
        """A difference, as a share of the range: `2pt`, or a bare number in the score's units."""
        if text is None or not text[-1:].isdigit():
            return units.margin(text)
        share = units.exact(text) / abs(self.width)
        if not 0 <= share <= 1:
            raise BadInput(f"the value must be from 0 to {figure(abs(self.width))}")
        return share

    def level(self, text: str | None) -> Fraction:
        """A mean, as a share of the range: `90%`, or a bare number in the score's units."""
        if text is None or not text[-1:].isdigit():
            return units.rate(text)
        share = (units.exact(text) - units.exact(self.worst)) / self.width
        if not 0 <= share <= 1:
            raise BadInput(f"the value must be in the range {self}")
        return share

    def size(self, share: Fraction | float) -> float:
        """A share of the range, in the score's own units."""
        return float(share * abs(self.width))

    def at(self, share: Fraction | float) -> float:
        """The score that lies this share of the way from the worst to the best."""
        return float(units.exact(self.worst) + share * self.width)

    def say_size(self, share: Fraction | float) -> str:
        return figure(self.size(share))

    def say_level(self, share: Fraction | float) -> str:
        return figure(self.at(share))

    def values(self, card: "Scorecard", unscored: float) -> list[float]:
        """The score of each counted outcome, with `unscored` for one that errored or is pending.

        Raises `Refused` if the card lacks this score, and `BadInput` if only some outcomes do.
        """
        outcomes, name = card.counted_outcomes, self.name
        card.origin.require_no_doubt(name)
        is_column = name in card.origin.columns
        if card.scored and name not in card.definition.ranges and not is_column:
            finding = f"{card.subject} has no score {quoted(name)}."
            raise Refused(finding, advice="Run it again with that.")
        found = card.recorded("scores", name)
        for row in card.counted_rows(*_UNSCORED):
            found[row] = unscored
        low, high = sorted(self.ends)
        strays = [n for n, score in enumerate(found) if score is None or not low <= score <= high]
        for row, outcome in zip(strays, outcomes.take(strays), strict=True):
            with blamed_on(f"{card.subject}, case {quoted(outcome.name)}: `{name}`"):
                found[row] = self._from_cell(outcome, is_column)
        return found

    def _from_cell(self, outcome: Outcome, is_column: bool) -> float:
        cell = outcome.scores.get(self.name, outcome.tags.get(self.name) if is_column else None)
        if cell is None:
            raise BadInput("has no value, and the case is no error")
        return self.read(cell)

    def mean(self, values: Sequence[float]) -> Fraction:
        """The mean as a share of the range. It is exact for scores written in decimals."""
        return (units.total(values) / len(values) - units.exact(self.worst)) / self.width

    def shares(self, values: list[float]) -> list[float]:
        """Each score as a share of the range: from 0, the worst, to 1."""
        if self.ends == (0, 1):
            return values
        return [(value - self.worst) / (self.best - self.worst) for value in values]


class _Passes(Scale):
    """A bare number is bad input here, since 0.1 could mean points or a share."""

    def margin(self, text: str | None) -> Fraction:
        return units.margin(text)

    def level(self, text: str | None) -> Fraction:
        return units.rate(text)

    def say_size(self, share: Fraction | float) -> str:
        return points(share)

    def say_level(self, share: Fraction | float) -> str:
        return percent(share)

    def values(self, card: "Scorecard", unscored: float) -> list[float]:
        require_passes(card)
        worth = {Status.PASSED: 1.0, Status.FAILED: 0.0} | dict.fromkeys(_UNSCORED, unscored)
        return list(map(worth.__getitem__, card.counted_outcomes.column("status")))


_UNSCORED = frozenset({Status.ERROR, Status.PENDING})
PASSES: Scale = _Passes("passes")


def require_passes(card: "Scorecard") -> None:
    if card.only_scored:
        raise Refused(
            f"{card.subject} has no pass or fail for {count(card.only_scored)}, only scores.",
            advice="Use a rule that takes a score, such as no-worse, or say what passes.",
        )
