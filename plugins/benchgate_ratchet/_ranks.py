"""The one-sided rank-sum test (Mann and Whitney, 1947), with ties at their mean rank."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

_MOST_FOR_EXACT = 100
# With fewer runs on a side, the correction for ties makes the normal tail too thin.
_FEWEST_FOR_TIES = 20


def p_value(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The chance that our runs rank this high or higher, if both sides are alike."""
    _, places, ties = np.unique([*ours, *theirs], return_inverse=True, return_counts=True)
    if len(ties) == 1:
        return 1
    # Twice a mean rank is a whole number.
    doubled_ranks = (2 * ties.cumsum() - ties + 1)[places]
    if len(doubled_ranks) <= _MOST_FOR_EXACT:
        return _exact(doubled_ranks, len(ours))
    return _normal(doubled_ranks, len(ours))


def _exact(doubled_ranks: NDArray[np.intp], size: int) -> float:
    # ways[k, total] is the number of ways to choose k of the ranks so far with that total.
    ways = np.zeros((size + 1, doubled_ranks.sum() + 1))
    ways[0, 0] = 1
    for rank in doubled_ranks:
        ways[1:, rank:] += ways[:-1, :-rank]
    observed = doubled_ranks[:size].sum()
    return float(ways[size, observed:].sum()) / comb(len(doubled_ranks), size)


def _normal(doubled_ranks: NDArray[np.intp], size: int) -> float:
    ranks, total = doubled_ranks / 2, len(doubled_ranks)
    others = total - size
    untied_variance = (total**2 - 1) / 12
    rank_variance = ranks.var() if min(size, others) >= _FEWEST_FOR_TIES else untied_variance
    deviation = sqrt(size * others * rank_variance / (total - 1))
    excess = ranks[:size].sum() - size * (total + 1) / 2
    # The half corrects for continuity.
    return NormalDist().cdf(float(0.5 - excess) / deviation)
