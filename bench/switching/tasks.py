"""Tasks in which moving costs something, and the meter that scores a run on one."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from quadrabo import problems

Array = NDArray[np.float64]
LANDER_EPISODES = 3


@dataclass(frozen=True)
class Task:
    make: Callable[[int], problems.Problem]  # from a seed
    weights: list[float]  # cost per unit moved
    steps: int
    seeds: int
    observed: bool = True  # else the optimiser is given the weights


def _lander(seed: int) -> problems.Problem:
    return problems.lunar_lander(LANDER_EPISODES)


def _styblinski_tang(dim: int, seed: int) -> problems.Problem:
    return problems.styblinski_tang(dim)


CONTROL = {
    "Robot pushing": Task(problems.robot_pushing, [0.1] * 7 + [0] * 7, 2000, 10),
    "Lunar lander": Task(_lander, [100] * 6 + [0] * 6, 1400, 6),
}
# W is the cost of moving a knob across its whole range, which is 10 wide.
SYNTHETIC = {
    f"W = {w}": Task(partial(_styblinski_tang, 10), [w / 10] * 10, 600, 7, observed=False)
    for w in (10, 100, 1000)
}


class Meter:
    """The system under tuning. It starts at the centre of the box."""

    def __init__(self, task: Task, seed: int) -> None:
        self.task, self.problem = task, task.make(seed)
        self.low, self.high = np.transpose(self.problem.bounds)
        self.position = self.x0 = (self.low + self.high) / 2
        self.regrets: list[float] = []
        self.costs: list[float] = []
        self.seconds = 0.0  # of CPU, spent in the simulator
        self._rng = np.random.default_rng([seed, 1])

    def cost(self, new: Array, old: Array) -> float:
        return float(np.abs(new - old) @ self.task.weights)

    def measure(self, x: Array) -> tuple[float, float]:
        """The noisy objective, and the cost of the move."""
        start = time.process_time()
        true = self.problem.function(x)
        self.seconds += time.process_time() - start
        self.regrets.append(true - self.problem.optimum)
        self.costs.append(self.cost(x, self.position))
        self.position = np.array(x)
        return true + self.problem.noise * self._rng.standard_normal(), self.costs[-1]
