"""The problems of the sample-efficiency benchmark, and one run of a method on one of them."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bench.common.methods import METHODS, SPECIALISTS
from bench.quality.unseen import UNSEEN, disguise
from quadrabo import problems

STRIDE = 10  # regret is kept after every STRIDE evaluations

MAIN: dict[str, Callable[[], problems.Problem]] = {
    "Styblinski-Tang 20": problems.styblinski_tang,
    "Michalewicz 10": problems.michalewicz,
    "Ackley 10": problems.ackley,
    "Rosenbrock 10": problems.rosenbrock,
    "Rosenbrock 10, shifted": partial(problems.rosenbrock, shifted=True),
    "Hartmann 6": problems.hartmann,
    "Branin": problems.branin,
    "Wind farm 16": problems.wind_farm,
}
MOVED = ", disguised"
DISGUISED = [name + MOVED for name in MAIN if "," not in name and "farm" not in name]
BBOB = [f"BBOB {number}" for number in range(1, 25)]


def make_problem(name: str, seed: int) -> problems.Problem:
    """Each seed of a BBOB function gets another instance: a new optimum and rotation."""
    if name in MAIN:
        return MAIN[name]()
    if name in UNSEEN:
        return disguise(UNSEEN[name](), seed)
    if name in DISGUISED:
        return disguise(MAIN[name.removesuffix(MOVED)](), seed)
    import ioh

    function = ioh.get_problem(BBOB.index(name) + 1, instance=seed + 1, dimension=10)
    return problems.Problem(function, [(-5.0, 5.0)] * 10, function.optimum.y, 150)


class OutOfTimeError(Exception):
    """Ends a run from inside its objective."""


def regrets(
    method: str, problem: problems.Problem, seed: int, cap: float = math.inf
) -> list[float]:
    """Noise-free value at the best measured point, minus the optimum, as the run goes on.

    The run stops at the first multiple of STRIDE evaluations after `cap` seconds of CPU time.
    """
    deadline = time.process_time() + cap
    rng = np.random.default_rng([seed, 1])
    best = (np.inf, np.inf)
    curve = []

    def objective(x: NDArray[np.float64]) -> float:
        nonlocal best
        true = problem.function(x)
        measured = true + problem.noise * rng.standard_normal()
        best = min(best, (measured, true))
        curve.append(best[1] - problem.optimum)
        if len(curve) % STRIDE == 0 and time.process_time() > deadline:
            raise OutOfTimeError
        return measured

    with suppress(OutOfTimeError):
        (METHODS | SPECIALISTS)[method](objective, problem.bounds, problem.budget, seed)
    return [float(f"{regret:.4g}") for regret in curve[STRIDE - 1 :: STRIDE]]
