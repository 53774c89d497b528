"""Mutný and Krause's five problems, moved to the unit cube. Each has the maximum 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]  # (n, dim) -> (n,)
LINE = np.linspace(0, 1, 20_001)


@dataclass(frozen=True)
class Problem:
    function: Function
    dim: int
    paired: bool  # the groups are (i, i + 1), not single knobs
    lengthscale: float
    features: int | None  # per group, where the paper states it
    starts: int
    corner: tuple[float, float]
    noise: float = 0.05
    steps: int = 300

    @property
    def groups(self) -> list[list[int]]:
        return [list(range(i, i + 1 + self.paired)) for i in range(self.dim - self.paired)]


def separable(terms: Function, dim: int) -> Function:
    """The sum of `terms`, which gives one column per knob, over its maximum."""
    top = terms(np.tile(LINE[:, None], dim)).max(axis=0).sum()
    return lambda X: terms(X).sum(axis=1) / top


def styblinski_tang(X: np.ndarray) -> np.ndarray:
    z = 8 * (X - 0.5)
    return -(z**4 - 16 * z**2 + 5 * z) / 2


def michalewicz(X: np.ndarray) -> np.ndarray:
    return np.sin(np.pi * X) * np.sin(np.arange(1, X.shape[1] + 1) * X) ** 20


def camelback(X: np.ndarray) -> np.ndarray:
    a, b = 4 * (X[:, 0] - 0.5), 2 * (X[:, 1] - 0.5)
    camel = (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2
    return camel / -1.0316284534898774


def overlapping(X: np.ndarray) -> np.ndarray:
    return np.exp(-16 * np.diff(X, axis=1) ** 2).mean(axis=1)


def prior_draws(count: int, lengthscale: float) -> Function:
    """One draw of a 1-D GP per knob, interpolated between 501 points."""
    knots = np.linspace(0, 1, 501)
    covariance = np.exp(-(np.subtract.outer(knots, knots) ** 2) / (2 * lengthscale**2))
    root = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(knots)))
    draws = np.random.default_rng(0).standard_normal((count, len(knots))) @ root.T
    return lambda X: np.column_stack([np.interp(X[:, i], knots, draws[i]) for i in range(count)])


PROBLEMS = {
    "Styblinski-Tang": Problem(separable(styblinski_tang, 20), 20, False, 0.6, 128, 128, (0.9, 1)),
    "Michalewicz": Problem(separable(michalewicz, 10), 10, False, 0.3, 64, 128, (0, 0.5)),
    "Camelback": Problem(camelback, 2, True, 0.1, None, 128, (0, 0.1)),
    "Overlapping": Problem(overlapping, 5, True, 0.5, 256, 512, (0, 0.1)),
    "Synthetic laser": Problem(
        separable(prior_draws(5, 0.1), 5), 5, False, 0.1, None, 0, (0, 1), noise=1.7, steps=600
    ),
}
