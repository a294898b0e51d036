"""95% score intervals and a seeded order, in the standard library alone."""

from collections.abc import Iterable
from math import sqrt

from ._scorecard import digest

Z = 1.959963984540054


def wilson(passed: float, cases: float) -> tuple[float, float]:
    """Wilson's interval for one proportion."""
    centre = passed + Z * Z / 2
    reach = Z * sqrt(max(passed * (cases - passed), 0) / cases + Z * Z / 4)
    return max((centre - reach) / (cases + Z * Z), 0), min((centre + reach) / (cases + Z * Z), 1)


def tango(cases: float, gained: float, lost: float) -> tuple[float, float]:
    """Tango's (1998) interval for the difference of two paired proportions."""
    return _lower_bound(cases, gained, lost), -_lower_bound(cases, lost, gained)


def _lower_bound(cases: float, gained: float, lost: float) -> float:
    rejected, kept = -1.0, (gained - lost) / cases
    for _ in range(60):
        lead = (rejected + kept) / 2
        # The likeliest chance of a loss, were `lead` the truth, solves a quadratic.
        linear = (2 * cases - gained + lost) * lead - gained - lost
        root = sqrt(max(linear**2 + 8 * cases * lost * lead * (1 - lead), 0))
        loss = (root - linear) / (4 * cases)
        variance = max(cases * (2 * loss + lead * (1 - lead)), 0)
        if gained - lost - cases * lead > Z * sqrt(variance):
            rejected = lead
        else:
            kept = lead
    return rejected


def drawn(names: Iterable[str], seed: int) -> list[str]:
    """The names in a random order that depends only on them and the seed."""
    return sorted(names, key=lambda name: digest(f"{seed} {name}"))
