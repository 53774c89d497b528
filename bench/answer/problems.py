"""Problems with a known truth, on the unit cube. Never tune the answer's constants on these."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.quality import unseen
from quadrabo import problems

Array = NDArray[np.float64]
Function = Callable[[Array], float]
NOISE_LEVELS = (0.02, 0.05, 0.1, 0.3)  # of the sd of the values over the box
LOSS_NOISE = 0.02  # beside a limit of 1
SHIFT = 0.15  # how far a drifting optimum moves in a run


@dataclass
class Case:
    function: Function
    dim: int
    budget: int
    noise: float = 0.0
    options: dict[str, Any] = field(default_factory=dict)
    observed: bool = False  # random rows are observed, and nothing is asked for
    curvatures: Array | None = None  # of a bowl, along each knob
    loss: Function | None = None  # a second reading, which must stay at or below 1
    shift: Array | float = 0.0  # of the whole function, by the end of the run
    rise: float = 0.0  # of all its values, by then

    def value(self, x: Array, step: int) -> float:
        part = step / self.budget
        return self.function(x - part * self.shift) + part * self.rise


def stretched(problem: problems.Problem) -> tuple[Function, int]:
    low, high = np.transpose(problem.bounds)
    return lambda x: problem.function(low + (high - low) * x), len(low)


def lorentzian(rng: np.random.Generator) -> tuple[Function, int]:
    centre = rng.uniform(0.25, 0.75, 7)
    return lambda x: -1 / (1 + 6 * float((x - centre) @ (x - centre))), 7


def soft_valley(rng: np.random.Generator) -> tuple[Function, int]:
    centre, mixing = rng.uniform(0.2, 0.8, 10), np.eye(10) + 0.25 * rng.standard_normal((10, 10))
    return lambda x: float(np.log(np.cosh(4 * mixing @ (x - centre))).sum()), 10


def few_that_matter(rng: np.random.Generator) -> tuple[Function, int]:
    centre = rng.uniform(0.1, 0.9, 3)
    return lambda x: float(np.sqrt(0.02 + (x[:3] - centre) ** 2).sum()), 20


def exponentials(rng: np.random.Generator) -> tuple[Function, int]:
    centre = rng.uniform(0.2, 0.8, 4)
    return lambda x: float((np.exp(3 * (x - centre)) - 3 * (x - centre)).sum()), 4


SHAPES: dict[str, Callable[[np.random.Generator], tuple[Function, int]]] = {
    "Branin 2": lambda rng: stretched(problems.branin()),
    "Exponentials 4": exponentials,
    "Ackley 5": lambda rng: stretched(problems.ackley(5)),
    "Hartmann 6": lambda rng: stretched(problems.hartmann()),
    "Lorentzian 7": lorentzian,
    "Beam loss 8": lambda rng: stretched(unseen.UNSEEN["Beam loss 8"]()),
    "Dixon-Price 8": lambda rng: stretched(unseen.UNSEEN["Dixon-Price 8"]()),
    "Soft valley 10": soft_valley,
    "Levy 12": lambda rng: stretched(unseen.UNSEEN["Levy 12"]()),
    "3 knobs of 20": few_that_matter,
}


def fence(start: Array, goal: Array, soars: bool) -> Function:
    """A loss that reaches 1 two thirds of the way from `start` to `goal`."""
    slope = 1.5 * (goal - start) / np.square(goal - start).sum()
    if soars:
        return lambda x: float(np.exp(3 * (slope @ (x - start) - 1)))
    return lambda x: float(slope @ (x - start))


def noisy(name: str, way: str, seed: int) -> Case:
    """`way` is "plain", "limit", "safe", "drift" or "observed". Half of the plain ones have x0."""
    rng = np.random.default_rng([seed, list(SHAPES).index(name)])
    function, dim = SHAPES[name](rng)
    points = rng.random((200, dim))
    values = np.array([function(x) for x in points])
    noise = float(values.std()) * NOISE_LEVELS[seed // 2 % len(NOISE_LEVELS)]
    case = Case(function, dim, min(30 + 7 * dim, 120), noise, observed=way == "observed")
    if way in ("limit", "safe", "drift") or (way == "plain" and seed % 2):
        case.options["x0"] = rng.uniform(0.15, 0.85, dim)
    if way in ("limit", "safe"):
        case.loss = fence(case.options["x0"], points[values.argmin()], soars=bool(seed % 2))
        case.options |= {"limits": {"loss": (None, 1)}, "safe": way == "safe"}
    if way == "drift":
        direction = rng.standard_normal(dim)
        case.shift = SHIFT * direction / np.linalg.norm(direction)
        case.options["drift"] = "steps"
    return case


def pure_noise(seed: int) -> Case:
    rng, dim = np.random.default_rng([seed, 100]), (1, 4, 7, 15, 30)[seed % 5]
    options = {"x0": rng.random(dim)} if seed % 2 else {}
    return Case(lambda x: 0.0, dim, (25, 45, 90)[seed % 3], 1.0, options)


def bowl(seed: int) -> Case:
    """Its noise is 0, 1% or 3% of the gain that is to be had. Two in three are tilted."""
    rng, dim = np.random.default_rng([seed, 101]), (2, 3, 6, 10, 16)[seed % 5]
    axes = np.eye(dim) + (seed // 10 % 3 > 0) * rng.standard_normal((dim, dim)) / np.sqrt(8 * dim)
    axes *= rng.uniform(0.6, 1.6, dim)
    centre = 0.5 + rng.choice([-1, 1], dim) * rng.uniform(0.1, 0.3, dim)
    start = centre + np.sign(0.5 - centre) * 0.2 if seed % 2 else np.full(dim, 0.5)

    def function(x: Array) -> float:
        return float(np.square(axes @ (x - centre)).sum())

    noise = (0, 0.01, 0.03)[seed % 3] * function(start)
    options = {"x0": start} if seed % 2 else {}
    return Case(function, dim, 30 + 10 * dim, noise, options, False, np.square(axes).sum(axis=0))


def rising_bowl(seed: int) -> Case:
    """All values rise or fall by half of the gain, and the optimiser is not told to expect that."""
    case = bowl(seed)
    gain = case.function(case.options.get("x0", np.full(case.dim, 0.5)))
    return replace(case, rise=gain * (0.5 if seed // 2 % 2 else -0.5), curvatures=None)
