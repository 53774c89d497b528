"""The kinds of problem on which the defaults were designed. All are minimised on the unit cube."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Machine:
    value: Callable[[Array, int], float]  # of a point and the step's number
    x0: Array
    steps: int
    noise: float
    peak_noise: float = 0.0  # the sd that is added at the top of a peak, whose floor is at 1
    losses: Callable[[Array], Array] | None = None  # each must stay at or below 0
    loss_noise: float = 0.02
    drifts: bool = False
    lowest: float | None = None  # that keeps the limits, where a local search would miss it
    relative_noise: float = 0.0  # an independent noise, whose sd is this share of the value
    unit: float = 1.0  # in which a regret is counted

    def noise_at(self, value: float) -> float:
        """The sd of a measurement whose true value is this."""
        return math.hypot(self.noise + self.peak_noise * (1 - value), self.relative_noise * value)

    def least(self) -> float:
        """The lowest value that keeps the limits."""
        if (losses := self.losses) is None or self.lowest is not None:
            return self.lowest or 0.0
        found = minimize(
            lambda x: self.value(x, 0) / 100,  # so that the first step does not overflow a loss
            self.x0,
            bounds=[(0, 1)] * len(self.x0),
            constraints={"type": "ineq", "fun": lambda x: -losses(x)},
            tol=1e-12,
            options={"maxiter": 1000},
        )
        return self.value(found.x, 0)


def directions(rng: np.random.Generator, count: int, dim: int) -> Array:
    rows = rng.standard_normal((count, dim))
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def tilted(rng: np.random.Generator, scales: Array) -> Array:
    """A matrix that stretches random orthogonal directions by the scales."""
    return np.asarray(scales[:, None] * np.linalg.qr(rng.standard_normal((len(scales),) * 2))[0].T)


def hill(
    rng: np.random.Generator, shape: Array, profile: Callable[[Array], float], away: float
) -> tuple[Callable[[Array, int], float], Array]:
    """1 - profile(shape @ (x - centre)), and a start at which that argument is `away` long."""
    centre = rng.uniform(0.33, 0.67, len(shape))
    x0 = centre + np.linalg.solve(shape, away * directions(rng, 1, len(shape))[0])
    return lambda x, step: 1 - profile(shape @ (x - centre)), x0.clip(0, 1)


def gaussian(z: Array) -> float:
    return float(np.exp(-z @ z))


def peak(rng: np.random.Generator) -> Machine:
    """A tilted Gaussian with sds from 0.05 to 0.4. The start has 15% of its height."""
    shape = tilted(rng, 1 / np.geomspace(0.05, 0.4, 12) / np.sqrt(2))
    return Machine(*hill(rng, shape, gaussian, np.sqrt(-np.log(0.15))), 200, 0.01, 0.08)


def fibre(rng: np.random.Generator) -> Machine:
    """Four mirrors, each turned in two planes, couple light into a fibre. The start has 10%."""
    plane = [[18, 14, 10, 6], [8, 12, 14, 18], [3, -2, 1, 0], [0, 2, -3, 1]]
    shape = np.kron(np.eye(2), plane)
    return Machine(*hill(rng, shape, gaussian, np.sqrt(-np.log(0.1))), 150, 0.005, 0.02)


def bowl(rng: np.random.Generator, dim: int) -> Machine:
    """It is tilted, and is 1 at the start in the middle."""
    offset, shape = rng.uniform(-0.25, 0.25, dim), tilted(rng, np.geomspace(1, 0.1, dim) ** 0.5)
    shape /= np.linalg.norm(shape @ offset)

    def value(x: Array, step: int) -> float:
        return float(np.sum((shape @ (x - 0.5 - offset)) ** 2))

    return Machine(value, np.full(dim, 0.5), 150, 0.01)


def fenced(rng: np.random.Generator, loss: Callable[[Array], Array] = np.asarray) -> Machine:
    """A bowl between six pairs of fences, each pair 0.44 apart."""
    machine, normals, shifts = bowl(rng, 12), directions(rng, 6, 12), rng.uniform(-0.05, 0.05, 6)
    return replace(machine, losses=lambda x: loss(((normals @ (x - 0.5) + shifts) / 0.22) ** 2 - 1))


def walled(rng: np.random.Generator) -> Machine:
    """The same, with losses that are nearly flat until they soar."""
    return fenced(rng, lambda level: np.expm1(np.minimum(4 * level, 200)))


def following(rng: np.random.Generator, path: Array) -> Machine:
    """A tilted bowl whose minimum, 0, is at one row of the path in each step."""
    dim = path.shape[1]
    shape = tilted(rng, np.geomspace(10, 2, dim) ** 0.5)

    def value(x: Array, step: int) -> float:
        return float(np.sum((shape @ (x - path[step])) ** 2))

    return Machine(value, np.full(dim, 0.5), len(path), 0.02, drifts=True)


def circling(rng: np.random.Generator) -> Machine:
    """The minimum goes round once."""
    angles = np.linspace(0, 2 * np.pi, 600)[:, None] + rng.uniform(0, 2 * np.pi, 8)
    return following(rng, 0.5 + 0.2 * np.sin(angles))


DESIGNED = {
    "peak": peak,
    "fibre": fibre,
    "fenced": fenced,
    "walled": walled,
    "circling": circling,
}
