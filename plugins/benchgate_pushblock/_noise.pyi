import numpy as np
from numpy.typing import NDArray

def fill_normal(key: int, out: NDArray[np.float32], vectors: int) -> None: ...
def fill_pairs(
    centre: NDArray[np.float32],
    sigma: float,
    directions: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None: ...
def add_weighted(
    centre: NDArray[np.float32], gains: NDArray[np.float64], directions: NDArray[np.float32]
) -> None: ...
