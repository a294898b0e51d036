"""95% score intervals and a seeded order, in the standard library alone."""

from collections.abc import Iterable
from math import sqrt

from ._digest import digest

__all__ = ["Z", "drawn", "tango", "wilson"]

# The 97.5th percentile of the normal distribution.
Z = 1.959963984540054


def wilson(passed: float, cases: float) -> tuple[float, float]:
    """Wilson's (1927) interval for a proportion, from x passes in n cases.

    Its ends are (x + z²/2 ± z·√(x(n - x)/n + z²/4)) / (n + z²).
    """
    centre = passed + Z * Z / 2
    reach = Z * sqrt(max(passed * (cases - passed), 0) / cases + Z * Z / 4)
    low = (centre - reach) / (cases + Z * Z)
    high = (centre + reach) / (cases + Z * Z)
    return max(low, 0), min(high, 1)


def tango(cases: float, gained: float, lost: float) -> tuple[float, float]:
    """Tango's (1998) interval for the difference of two paired proportions.

    With b gains and c losses in n cases, it holds each lead d for which
    |b - c - n·d| ≤ z·√(n·(2q + d·(1 - d))). Here q is the likeliest chance of a loss, were d the
    truth: the larger root of 2n·q² + ((2n - b + c)·d - b - c)·q - c·d·(1 - d).
    """
    return _lower_bound(cases, gained, lost), -_lower_bound(cases, lost, gained)


def _lower_bound(cases: float, gained: float, lost: float) -> float:
    """By bisection, between a lead that the test rejects and one that it keeps."""
    rejected, kept = -1.0, (gained - lost) / cases
    for _ in range(60):
        lead = (rejected + kept) / 2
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
