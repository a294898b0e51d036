"""How far one card is ahead of another, on the passes or on a score."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress, repeat
from operator import gt, lt, sub
from typing import TYPE_CHECKING, Self

from attrs import evolve, field, frozen

from ..stats import Z
from .outcomes import Outcomes
from .sample import Sample
from .scale import Scale

if TYPE_CHECKING:
    from .scorecard import Scorecard


@frozen
class Lead:
    """The scores of both sides, outcome by outcome. A lead is a share of the range, up is better.

    `units` names each outcome's unit of evidence, or is None if each is one of its own.
    """

    scale: Scale
    outcomes: Outcomes = field(repr=False)
    base_outcomes: Outcomes = field(repr=False)
    ours: list[float] = field(repr=False)
    theirs: list[float] = field(repr=False)
    units: Sequence[str] | None = field(repr=False)
    z: float = Z

    @classmethod
    def of(
        cls,
        card: "Scorecard",
        base: "Scorecard",
        scale: Scale,
        *,
        base_errors_pass: bool = True,
        z: float = Z,
    ) -> Self:
        """From a comparable pair. An error is the challenger's worst, and the baseline's best."""
        ours = scale.values(card, scale.worst)
        theirs = scale.values(base, scale.best if base_errors_pass else scale.worst)
        outcomes = card.counted_outcomes, base.counted_outcomes
        return cls(scale, *outcomes, ours, theirs, card.counted_units, z)

    def on(self, rows: Sequence[int]) -> "Lead":
        """The lead on the outcomes with these indexes."""
        ours = [self.ours[row] for row in rows]
        theirs = [self.theirs[row] for row in rows]
        units = None if self.units is None else [self.units[row] for row in rows]
        outcomes = self.outcomes.take(rows), self.base_outcomes.take(rows)
        return Lead(self.scale, *outcomes, ours, theirs, units, self.z)

    def at_95_percent(self) -> "Lead":
        return self if self.z == Z else evolve(self, z=Z)

    @cached_property
    def differences(self) -> list[float]:
        return list(map(sub, self.scale.shares(self.ours), self.scale.shares(self.theirs)))

    @cached_property
    def means(self) -> tuple[Fraction, Fraction]:
        return self.scale.mean(self.ours), self.scale.mean(self.theirs)

    @property
    def difference(self) -> Fraction:
        return self.means[0] - self.means[1]

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.differences, self.units)

    @cached_property
    def interval(self) -> tuple[float, float]:
        return self.sample.interval(self.z)

    @cached_property
    def moves(self) -> "tuple[Lead, Lead]":
        """The lead on the cases that got worse, and on those that got better: the most first."""
        difference = self.differences.__getitem__
        rows = range(len(self.differences))
        worse = sorted(compress(rows, map(lt, self.differences, repeat(0))), key=difference)
        better = compress(rows, map(gt, self.differences, repeat(0)))
        return self.on(worse), self.on(sorted(better, key=difference, reverse=True))
