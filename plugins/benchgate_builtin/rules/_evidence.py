"""How many cases a rule needs."""

from bisect import bisect_left
from fractions import Fraction

from benchgate import Comparison
from benchgate.stats import tango

_MOST = 10**9


def cases_needed(gained: float, lost: float, bound: Fraction) -> int | None:
    """The fewest cases at which these shares of gains and losses put the interval above `bound`."""
    index = bisect_left(
        range(1, _MOST),
        True,
        key=lambda cases: tango(cases, gained * cases, lost * cases)[0] > bound,
    )
    return index + 1 if index + 1 < _MOST else None


def what_would_settle(comparison: Comparison, bound: Fraction) -> str:
    units, gained, lost = comparison.evidence
    needed = cases_needed(gained / units, lost / units, bound)
    if needed is None:
        return "At these rates no number of cases would settle it: improve the challenger."
    cases = round(needed * comparison.cases / units)
    # Two figures, rounded up: the rates are only estimates.
    step = 10 ** max(len(str(cases)) - 2, 0)
    return f"At these rates about {-(-cases // step) * step:,} cases would settle it: add cases."
