"""The statistics of one cell, as exact fractions. Pure."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from statistics import median, median_high, median_low

from attrs import frozen

from benchgate.units import exact

# Every distance is a whole number of these parts of 1, so ties are ties on any machine.
DISTANCE_PARTS = 18 * 16**2 * 15**2
Figures = dict[str, Fraction]


@frozen
class Sensitivity:
    """Of so many pairs, those that ended with different occupancies in each world."""

    pairs: int
    push: int
    blocks_only: int
    base: int

    @property
    def figures(self) -> Figures:
        push = Fraction(self.push, self.pairs)
        return {
            "sens_push": push,
            "sens_blocks_only": Fraction(self.blocks_only, self.pairs),
            "sens_base": Fraction(self.base, self.pairs),
            "sens_gain": Fraction(self.push - self.base, self.pairs),
            "sens_se": Fraction(sqrt(push * (1 - push) / self.pairs)),
        }


@frozen
class Fits:
    """One goal's distances: of the best reference, two equal fits and one at twice the budget."""

    reference: int
    a: int
    b: int
    c: int
    # The part of `a` that the avatar's place makes up.
    pose: int
    # How many of the three fits did one action throughout.
    repeating: int


def figures(goals: Sequence[Fits], decidable_share: float) -> Figures:
    """A statistic with nothing to divide by is left out."""
    found: dict[str, Fraction | None] = {"goals": Fraction(len(goals))}
    if goals:
        noise = _median([abs(goal.a - goal.b) for goal in goals])
        typical = _median([goal.a for goal in goals])
        share = exact(decidable_share)
        least = [max(noise, share * goal.a) for goal in goals]
        typical_least = median(least)
        beside = list(zip(goals, least, strict=True))
        decided = [goal for goal, gap in beside if abs(goal.c - goal.a) > gap]
        false_alarms = sum(abs(goal.a - goal.b) > gap for goal, gap in beside)
        poses = [Fraction(goal.pose, goal.a) for goal in goals if goal.a]
        tiny = Fraction(DISTANCE_PARTS, 10**9)
        found |= {
            "goals_at_reference": Fraction(sum(not goal.reference for goal in goals)),
            "decidable": Fraction(len(decided)),
            "nf": noise / DISTANCE_PARTS,
            "nf_rel": _ratio(noise, typical),
            "tie_frac": _ratio(sum(goal.a == goal.b for goal in goals), len(goals)),
            "sep_2x": _ratio(len(decided), len(goals)),
            "sep_null": _ratio(false_alarms, len(goals)),
            "sep_gain": _ratio(len(decided) - false_alarms, len(goals)),
            "sign_2x": _ratio(sum(goal.c < goal.a for goal in decided), len(decided)),
            "prog": median((g.reference - g.a) / (Fraction(g.reference) or tiny) for g in goals),
            "mde": typical_least / DISTANCE_PARTS,
            "mde_rel": _ratio(typical_least, typical),
            "pose_share": median(poses) if poses else None,
            "one_action": _ratio(sum(goal.repeating for goal in goals), 3 * len(goals)),
        }
    return {name: figure for name, figure in found.items() if figure is not None}


def _median(distances: list[int]) -> Fraction:
    return Fraction(median_low(distances) + median_high(distances), 2)


def _ratio(above: int | Fraction, below: int | Fraction) -> Fraction | None:
    return Fraction(above) / below if below else None
