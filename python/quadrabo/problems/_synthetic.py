"""Textbook test functions with known minima."""

import numpy as np
from numpy.typing import NDArray

from ._problem import Problem


def styblinski_tang(dim: int = 20) -> Problem:
    """A sum of one term for each of `dim` knobs. Each term has a false minimum."""

    def function(x: NDArray[np.float64]) -> float:
        return float(0.5 * np.sum(x**4 - 16 * x**2 + 5 * x))

    return Problem(function, [(-5.0, 5.0)] * dim, -39.16616570377142 * dim, 200, noise=1.0)


def michalewicz() -> Problem:
    """A sum of one term for each of 10 knobs. It is mostly flat, with narrow wells."""
    order = np.arange(1, 11)

    def function(x: NDArray[np.float64]) -> float:
        return float(-np.sum(np.sin(x) * np.sin(order * x**2 / np.pi) ** 20))

    return Problem(function, [(0.0, np.pi)] * 10, -9.66015171564, 200)


def ackley(dim: int = 10) -> Problem:
    """A rippled funnel in `dim` knobs."""

    def function(x: NDArray[np.float64]) -> float:
        funnel = 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
        return float(20 + np.e - funnel - np.exp(np.mean(np.cos(2 * np.pi * x))))

    return Problem(function, [(-5.0, 10.0)] * dim, 0.0, 200)


def rosenbrock(dim: int = 10, shifted: bool = False) -> Problem:
    """A curved valley, in which each knob interacts with the next.

    Args:
        dim: The number of knobs.
        shifted: Moves the valley away from the centre of the bounds.
    """
    shift = np.linspace(-0.9, 0.7, dim)[np.argsort(np.sin(np.arange(dim) * 7.0))] * shifted

    def function(x: NDArray[np.float64]) -> float:
        z = x - shift
        return float(np.sum(100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2))

    return Problem(function, [(-2.0, 2.0)] * dim, 0.0, 200)


def hartmann() -> Problem:
    """Four Gaussian wells in which all 6 knobs interact."""
    depth = np.array([1.0, 1.2, 3.0, 3.2])
    sharpness = np.array(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
    )
    centre = 1e-4 * np.array(
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    )

    def function(x: NDArray[np.float64]) -> float:
        return float(-depth @ np.exp(-np.sum(sharpness * (x - centre) ** 2, axis=1)))

    return Problem(function, [(0.0, 1.0)] * 6, -3.32236801141551, 100)


def branin() -> Problem:
    """Two interacting knobs and three equal minima."""

    def function(x: NDArray[np.float64]) -> float:
        valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
        return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)

    return Problem(function, [(-5.0, 10.0), (0.0, 15.0)], 10 / (8 * np.pi), 40)
