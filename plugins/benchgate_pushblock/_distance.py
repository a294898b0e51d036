"""Distances between end states, in whole parts (see `DISTANCE_PARTS`)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._ends import AREAS

# Counts are over 16 and the pose over 15, so each is weighted by the other's square.
PARTS = np.array([15**2] * AREAS + [16**2] * 2)
OCCUPANCY = np.where(np.arange(len(PARTS)) < AREAS, PARTS, 0)
POSE = PARTS - OCCUPANCY


def distance(
    features: ArrayLike, other: ArrayLike, parts: NDArray[np.int64] = PARTS
) -> NDArray[np.int64]:
    gaps = np.subtract(features, other, dtype=np.int64)
    found: NDArray[np.int64] = (gaps * gaps) @ parts
    return found
