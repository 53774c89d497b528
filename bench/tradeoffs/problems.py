"""Trade-offs on the unit cube. All objectives are minimised, and a constraint is met at 0 or below.

All but the wind farm are BoTorch's, with its reference points.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import quadrabo.problems

Array = NDArray[np.float64]
FIRST_SEED = 1000  # the defaults were chosen on lower ones


@dataclass(frozen=True)
class Tradeoff:
    true: Callable[[Array], Array]  # the objectives, and then the constraints
    dim: int
    reference: list[float]  # the corner from which the hypervolume is counted
    best: float | None = None  # the largest hypervolume, where that is known
    noise: tuple[float, ...] | float = 0.0
    constraints: int = 0


def from_botorch(name: str, noise: tuple[float, ...] | float = 0.0, **arguments: Any) -> Tradeoff:
    import torch
    from botorch.test_functions import multi_objective

    problem = getattr(multi_objective, name)(**arguments)
    (low, high), constraints = problem.bounds, getattr(problem, "num_constraints", 0)

    def true(u: Array) -> Array:
        x = torch.lerp(low, high, torch.tensor(u))[None]
        levels = -problem.evaluate_slack_true(x)[0].numpy() if constraints else []
        return np.concatenate([problem.evaluate_true(x)[0].numpy(), levels])

    best = getattr(problem, "_max_hv", None)
    return Tradeoff(true, problem.dim, problem.ref_point.tolist(), best, noise, constraints)


def zdt(name: str) -> Tradeoff:
    """The best value of each knob but the first is moved from its lower bound into its range."""
    import moocore

    plain, reference = from_botorch(name, dim=20).true, [1.1, 2.0]
    centre = np.append(0, np.random.default_rng(0).uniform(0.2, 0.8, 19))
    front = [plain(np.append(first, np.zeros(19))) for first in np.linspace(0, 1, 2000)]
    return Tradeoff(
        lambda u: plain(np.abs(u - centre) / np.maximum(centre, 1 - centre)),
        20,
        reference,
        moocore.hypervolume(front, ref=reference),
    )


def penicillin() -> Tradeoff:
    """BoTorch's simulator in plain floats, which is a hundred times quicker for one setting."""
    from botorch.test_functions.multi_objective import Penicillin

    p, theirs = Penicillin, from_botorch("Penicillin")
    low, high = np.transpose(p._bounds)

    def true(u: Array) -> Array:
        volume, mass, kelvin, sugar, feed, richness, ph = (low + (high - low) * u).tolist()
        swell = feed, p.lambd * math.expm1(5 * (kelvin - p.T_o) / (p.T_v - p.T_o))
        rate = p.k_g * math.exp(-p.E_g / p.R / kelvin) - p.k_d * math.exp(-p.E_d / p.R / kelvin)
        rate *= p.mu_X / (1 + p.K_1 * 10**ph + 10**-ph / p.K_2)
        product = gas = hours = 0.0
        while hours < 2500:
            dilution = swell[0] / volume - swell[1]
            growth = rate * sugar / (p.K_X * mass + sugar)
            making = p.mu_p * sugar / (p.K_p + sugar + sugar**2 / p.K_I)
            made, grown = making * mass - (p.K + dilution) * product, (growth - dilution) * mass
            eaten = (growth / p.Y_xs + making / p.Y_ps + p.m_X) * mass
            sugar += feed * richness / volume - eaten - dilution * sugar
            gas += p.alpha_1 * grown + p.alpha_2 * mass + p.alpha_3
            product, mass, volume = product + made, mass + grown, volume * (1 + dilution)
            hours += 1
            if volume > p.V_max or sugar < 0 or made < 1e-11:
                break
        return np.array([-product, gas, hours])

    np.testing.assert_allclose(true(np.full(7, 0.4)), theirs.true(np.full(7, 0.4)))
    return Tradeoff(true, 7, theirs.reference, theirs.best)


def wind_farm() -> Tradeoff:
    """Minus the power in MW, and the sum of the squared yaw angles."""
    farm = quadrabo.problems.wind_farm()

    def true(u: Array) -> Array:
        yaw = 60 * u - 30
        return np.array([farm.function(yaw), yaw @ yaw])

    return Tradeoff(true, 16, [-14.4, 16 * 30.0**2])


MAKERS: dict[str, Callable[[], Tradeoff]] = {
    "Branin-Currin": partial(from_botorch, "BraninCurrin", (15.19, 0.63)),
    "ZDT2": partial(zdt, "ZDT2"),
    "ZDT3": partial(zdt, "ZDT3"),
    "DTLZ2": partial(from_botorch, "DTLZ2", dim=10, num_objectives=3),
    "Penicillin": penicillin,
    "Car side impact": partial(from_botorch, "CarSideImpact"),
    "OSY": partial(from_botorch, "OSY"),
    "Wind farm": wind_farm,
}


@cache
def problem(name: str) -> Tradeoff:
    return MAKERS[name]()
