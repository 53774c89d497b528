"""Checks against overfitting: other problems, and disguises. Never tune the defaults on these."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from quadrabo.problems import Problem

Array = NDArray[np.float64]


def disguise(problem: Problem, seed: int) -> Problem:
    """Reorders, mirrors and rescales the knobs, and slides the box. Regrets keep their units."""
    rng = np.random.default_rng([seed, 2])
    low, high = np.transpose(problem.bounds)
    dim = len(low)
    order, slide = rng.permutation(dim), (high - low) * rng.uniform(-0.1, 0.1, dim)
    factor = rng.choice([-1, 1], dim) * 10 ** rng.uniform(-3, 3, dim)
    ends = np.sort([(low + slide) * factor, (high + slide) * factor], axis=0)

    def function(x: Array) -> float:
        return 1000 + problem.function(x[np.argsort(order)] / factor)

    bounds = [(a, b) for a, b in ends.T[order].tolist()]
    return replace(problem, function=function, bounds=bounds, optimum=1000 + problem.optimum)


def levy(x: Array) -> float:
    w = 1 + (x - 1) / 4
    inner = (w[:-1] - 1) ** 2 @ (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return float(np.sin(np.pi * w[0]) ** 2 + inner + last)


def dixon_price(x: Array) -> float:
    return float((x[0] - 1) ** 2 + np.arange(2, len(x) + 1) @ (2 * x[1:] ** 2 - x[:-1]) ** 2)


def zakharov(x: Array) -> float:
    tilt = 0.5 * np.arange(1, len(x) + 1) @ x
    return float(x @ x + tilt**2 + tilt**4)


def beamline(x: Array) -> float:
    """Synthetic: the share of a beam that is lost at four apertures behind eight steerers."""
    response = np.tril(np.sin(0.9 * np.subtract.outer(np.arange(1, 9), np.arange(8))))[1::2]
    offsets = response @ (x - 0.5 * np.cos(2.0 * np.arange(8)))
    return float(1 - np.exp(-offsets @ offsets))


UNSEEN: dict[str, Callable[[], Problem]] = {
    "Levy 12": lambda: Problem(levy, [(-5, 10)] * 12, 0, 120, noise=0.1),
    "Dixon-Price 8": lambda: Problem(dixon_price, [(-3, 6)] * 8, 0, 120),
    "Zakharov 6": lambda: Problem(zakharov, [(-5, 10)] * 6, 0, 120),
    "Beam loss 8": lambda: Problem(beamline, [(-1, 1)] * 8, 0, 120, noise=0.01),
}
