"""Sixteen turbines that start unyawed, in a wind that turns from 266 to 278 degrees."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import numpy as np

from bench.live.methods import METHODS, Meter
from bench.live.problems import Array, Machine

STEPS, TURBINES, NOISE = 600, 16, 0.02


class Farm:
    """FLORIS takes about as long for forty settings as for one, so the runs go in step."""

    def __init__(self, runs: int, direction: Callable[[int], float]) -> None:
        from floris import FlorisModel

        self._model, (column, row) = FlorisModel("defaults"), np.divmod(np.arange(TURBINES), 4)
        self._model.set(layout_x=630.0 * column, layout_y=378.0 * row)
        self._yaws, self._directions = np.zeros((runs, TURBINES)), np.zeros(runs)
        self._direction, self.barrier = direction, Barrier(runs, self._simulate)

    def _simulate(self) -> None:
        each = np.ones(len(self._yaws))
        wind = {"wind_speeds": 8 * each, "turbulence_intensities": 0.06 * each}
        self._model.set(yaw_angles=self._yaws.copy(), wind_directions=self._directions, **wind)
        self._model.run()
        self._megawatts = self._model.get_farm_power() / 1e6

    def value(self, run: int, x: Array, step: int) -> float:
        self._yaws[run], self._directions[run] = 60 * x - 30, self._direction(step)
        self.barrier.wait()
        return -float(self._megawatts[run])


def powers(runs: list[tuple[str, int]]) -> list[list[float]]:
    """In MW at each step, for each method and seed."""
    farm = Farm(len(runs), lambda step: 266 + 12 * step / STEPS)

    def follow(run: int) -> list[float]:
        method, seed = runs[run]
        start = np.full(TURBINES, 0.5)
        meter = Meter(Machine(partial(farm.value, run), start, STEPS, NOISE, drifts=True), seed)
        try:
            METHODS[method](meter, seed)
        except BaseException:
            farm.barrier.abort()  # or the others would wait for ever
            raise
        return [-value for value in meter.values]

    with ThreadPoolExecutor(len(runs)) as pool:
        return list(pool.map(follow, range(len(runs))))
