import numpy as np
from numpy.typing import NDArray

END_SIZE: int

class Kernel:
    def __init__(self, layout: NDArray[np.int8], push: bool) -> None: ...
    def play(self, ends: NDArray[np.uint8], ticks: int) -> None: ...
    def draw(self, ends: NDArray[np.uint8], ticks: int, grids: NDArray[np.int8]) -> None: ...
    def rollout(
        self,
        policies: NDArray[np.float32],
        ends: NDArray[np.uint8],
        largest_weight: float,
        vectors: int,
    ) -> bool: ...
