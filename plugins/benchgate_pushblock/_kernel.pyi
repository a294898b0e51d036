from typing import Any

import numpy as np
from numpy.typing import NDArray

class Kernel:
    def __init__(self, grid: NDArray[np.int8], push: bool) -> None: ...
    def play(
        self, actions: NDArray[np.uint8], ticks: int, arrays: tuple[NDArray[Any], ...]
    ) -> None: ...
    def rollout(
        self,
        policies: NDArray[np.float32],
        first: int,
        actions: NDArray[np.uint8],
        arrays: tuple[NDArray[Any], ...],
        portable: bool,
    ) -> None: ...

def within(weights: NDArray[np.float32], limit: float) -> bool: ...
