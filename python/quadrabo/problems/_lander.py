"""Tuning a lunar lander's controller (Eriksson et al. 2019), on gymnasium."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from ._problem import Problem

_CEILING = 350.0  # no episode returns this much, so the objective stays above 0
_CRASH = -100.0
_IDLE, _LEFT, _MAIN, _RIGHT = range(4)


def lunar_lander(episodes: int = 50) -> Problem:
    """350 minus the mean return of a controller with 12 weights, on terrains 0 to `episodes` - 1.

    An episode that is cut off after 1,000 steps counts as a crash. The optimum is not known, and
    `optimum` is the bound 0. It needs the `control` extra.
    """
    environment = require("gymnasium", extra="control").make("LunarLander-v3").unwrapped

    def function(x: NDArray[np.float64]) -> float:
        weights = [float(weight) for weight in x]
        return _CEILING - sum(_fly(environment, weights, s) for s in range(episodes)) / episodes

    return Problem(function, [(0.0, 2.0)] * 12, 0.0, 1400, noise=1.0)


def _fly(environment: Any, weights: list[float], seed: int) -> float:
    state, _ = environment.reset(seed=seed)
    total = 0.0
    for _ in range(1000):
        state, reward, ended, _, _ = environment.step(_act(weights, state.tolist()))
        total += float(reward)
        if ended:
            return total
    return total + _CRASH


def _act(w: list[float], state: list[float]) -> int:
    x, y, vx, vy, angle, spin, *legs = state
    if any(legs):
        turn, lift = w[8], -w[9] * vy
    else:
        turn = w[4] * (min(max(w[0] * x + w[1] * vx, -w[2]), w[2]) - angle) - w[5] * spin
        lift = w[6] * (w[3] * abs(x) - y) - w[7] * vy
    if lift > abs(turn) and lift > w[10]:
        return _MAIN
    return _RIGHT if turn < -w[11] else _LEFT if turn > w[11] else _IDLE
