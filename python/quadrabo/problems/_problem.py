"""What every test problem consists of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Problem:
    """A function to minimise within bounds, with the noise and the budget of its benchmark.

    Attributes:
        function: Takes an array with a value for each knob, and returns the objective without
            noise.
        bounds: `(low, high)` for each knob.
        optimum: The lowest value, unless the problem's description says otherwise.
        budget: The number of measurements that the benchmarks give it.
        noise: The standard deviation of the noise that `noisy` adds.
    """

    function: Callable[[NDArray[np.float64]], float]
    bounds: list[tuple[float, float]]
    optimum: float
    budget: int
    noise: float = 0.0

    def noisy(self, seed: int) -> Callable[[NDArray[np.float64]], float]:
        """The function plus Gaussian measurement noise, which is drawn from `seed`."""
        rng = np.random.default_rng(seed)
        return lambda x: self.function(x) + self.noise * rng.standard_normal()
