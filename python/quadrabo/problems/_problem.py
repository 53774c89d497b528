"""What every test problem consists of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Problem:
    """A function to minimise on a box, with the noise and budget it is benchmarked at."""

    function: Callable[[NDArray[np.float64]], float]
    bounds: list[tuple[float, float]]
    optimum: float
    budget: int
    noise: float = 0.0

    def noisy(self, seed: int) -> Callable[[NDArray[np.float64]], float]:
        """The function plus seeded Gaussian measurement noise."""
        rng = np.random.default_rng(seed)
        return lambda x: self.function(x) + self.noise * rng.standard_normal()
