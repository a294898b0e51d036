"""How likely `beats` is to see a true lead, given how often cases flip by chance. Pure."""

from bisect import bisect_left
from math import exp, lgamma, log, sqrt
from statistics import NormalDist

from benchgate import Sample
from benchgate.stats import Z

POWER = 0.8
_EXACT_BELOW = 200
_STEPS = 10_000


def power(cases: int, flips: float, lead: float) -> float:
    """Chance flips go either way alike, and the lead is gains on top of them."""
    changed = min(flips + lead, 1)
    if cases * changed > _EXACT_BELOW:
        spread = sqrt(max(changed - lead * lead, 1e-12))
        return NormalDist().cdf((lead * sqrt(cases) - Z * sqrt(changed)) / spread)
    gain = (changed + lead) / 2 / changed
    # Tango's interval is above 0 exactly when gains less losses exceed Z times the root of both.
    return sum(
        _binomial(cases, number, changed) * _binomial(number, gained, gain)
        for number in range(1, min(cases, 2 * _EXACT_BELOW) + 1)
        if _binomial(cases, number, changed) > 1e-9
        for gained in range(int((number + Z * sqrt(number)) / 2) + 1, number + 1)
    )


def smallest_lead(cases: int, flips: float) -> float | None:
    step = (
        bisect_left(range(1, _STEPS + 1), POWER, key=lambda n: power(cases, flips, n / _STEPS)) + 1
    )
    return step / _STEPS if step <= _STEPS else None


def cases_for(lead: float, flips: float) -> int:
    return bisect_left(range(1, 10**12), POWER, key=lambda cases: power(cases, flips, lead)) + 1


def _binomial(trials: int, hits: int, chance: float) -> float:
    if chance >= 1:
        return float(hits == trials)
    ways = lgamma(trials + 1) - lgamma(hits + 1) - lgamma(trials - hits + 1)
    return exp(ways + hits * log(chance) + (trials - hits) * log(1 - chance))


class Flips:
    """The noise of passes, in units that flip wholly or not at all."""

    def __init__(self, seen: Sample) -> None:
        self.units = seen.units
        self._share = sum(seen.flips) / seen.units
        self.floor = Z * sqrt(self._share / seen.units)

    def smallest_lead(self) -> float | None:
        return smallest_lead(self.units, self._share)

    def units_for(self, lead: float) -> int:
        return cases_for(lead, self._share)
