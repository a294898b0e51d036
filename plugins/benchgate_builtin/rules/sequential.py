"""A test that may be looked at after every case."""

from collections.abc import Iterable


def ever_above_zero(values: Iterable[float], lowest: float, level: float = 0.01) -> bool:
    """Whether the mean of values, none below `lowest` (which is negative), is shown to be above 0.

    Ten gamblers bet fixed shares of their wealth on each value. If the mean is not above 0, their
    mean wealth ever reaches 1 / `level` with at most that chance (Ville), however often one looks.
    """
    stakes = [(share + 0.5) / 10 / -lowest for share in range(10)]
    wealth = [1.0] * len(stakes)
    for value in values:
        wealth = [held * (1 + stake * value) for held, stake in zip(wealth, stakes, strict=True)]
        if sum(wealth) >= len(stakes) / level:
            return True
    return False
