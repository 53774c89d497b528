"""DESY's ARES line: put a beam at a position and a size, with three quadrupoles and two steerers.

The lattice and the ranges are those of Kaiser, Xu et al. (2024). Each seed draws its own incoming
beam, misalignments and targets, and some targets cannot be reached.
"""

import numpy as np
from scipy.optimize import least_squares

import quadrabo as qb
from bench.common import records
from bench.tradeoffs.problems import FIRST_SEED, Array

NAMES = ("mu_x", "sigma_x", "mu_y", "sigma_y")  # in mm
STEER = (-6.1782e-3, 6.1782e-3)
BOUNDS = [(0, 72), (-72, 0), STEER, (0, 72), STEER]  # Q1, Q2, CV, Q3, CH, in 1/m^2 and rad
START, STEPS, STEP_LIMIT = [10, -10, 0, 10, 0], 150, 0.05
GAPS, MAGNET = (0.17504, 0.428, 0.224, 0.204, 0.199, 0.45), 0.122  # m
SEEDS = range(FIRST_SEED, FIRST_SEED + 40)
LARGE_ERROR = 15  # in µm


class Line:
    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(1600 + seed)
        self.orbit = rng.uniform(-1, 1, (2, 2)) * [1e-3, 1e-4]  # per plane: offset and angle
        self.spread = np.column_stack([rng.uniform(1e-5, 5e-4, 2), rng.uniform(1e-6, 5e-5, 2)])
        self.shifts = rng.uniform(-4e-4, 4e-4, (2, 4))  # of the quadrupoles and the screen
        self.targets = rng.uniform([-2, 0, -2, 0], [2, 0.5, 2, 0.5])

    def readings(self, x: Array) -> Array:
        q1, q2, cv, q3, ch = x
        return 1e3 * np.array([*self._plane(0, [q1, q2, q3], [0, ch]),
                               *self._plane(1, [-q1, -q2, -q3], [cv, 0])])  # fmt: skip

    def error(self, x: Array) -> float:
        """The mean distance from the targets, in mm."""
        return float(np.abs(self.readings(x) - self.targets).mean())

    def least_error(self) -> float:
        """In mm, by many searches on the true line. The true least error may be lower still."""
        low, high = np.transpose(BOUNDS)
        starts = np.random.default_rng(0).random((12, len(BOUNDS)))

        def misses(u: Array) -> Array:
            return self.readings(low + (high - low) * u) - self.targets

        found = [least_squares(misses, u, bounds=(0, 1), max_nfev=30).x for u in starts]
        return float(min(np.abs(misses(u)).mean() for u in found))

    def _plane(self, plane: int, strengths: list[float], kicks: list[float]) -> tuple[float, float]:
        """Tracks the beam's centre, in column 0, beside a ray for each source of its size."""
        rays = np.column_stack([self.orbit[plane], np.diag(self.spread[plane])])
        magnets, steerers = zip(strengths, self.shifts[plane], strict=False), iter(kicks)
        for gap, element in zip(GAPS, "QQCQC-", strict=True):
            rays[0] += gap * rays[1]
            if element == "C":
                rays[1, 0] += next(steerers)
            elif element == "Q":
                strength, shift = next(magnets)
                rate = np.sqrt(complex(strength)) + 1e-9
                cos, sin = np.cos(rate * MAGNET), np.sin(rate * MAGNET)
                rays[0, 0] -= shift
                rays = np.real([[cos, sin / rate], [-rate * sin, cos]]) @ rays
                rays[0, 0] += shift
        return rays[0, 0] - self.shifts[plane, 3], np.hypot(*rays[0, 1:])


def final_error(seed: int, with_targets: bool) -> float:
    """In µm, at the recommendation. Without targets, the optimiser is told only the error."""
    line = Line(seed)
    optimizer = qb.Optimizer(
        BOUNDS,
        x0=START,
        max_step=STEP_LIMIT * np.ptp(BOUNDS, axis=1),
        targets=dict(zip(NAMES, line.targets, strict=True)) if with_targets else None,
        budget=STEPS,
        seed=seed,
        threads=1,
    )
    for _ in range(STEPS):
        trial = optimizer.ask()
        readings = dict(zip(NAMES, line.readings(trial.x), strict=True))
        optimizer.tell(trial, readings if with_targets else line.error(trial.x))
    return 1e3 * line.error(optimizer.recommend().x)


def report() -> str:
    errors = {
        "quadrabo with `targets`": [final_error(seed, True) for seed in SEEDS],
        "quadrabo, told only the error": [final_error(seed, False) for seed in SEEDS],
        "Least squares on the simulator itself": [1e3 * Line(s).least_error() for s in SEEDS],
    }
    rows = [
        [label, f"{np.median(each):.2g}", f"{np.mean(np.greater(each, LARGE_ERROR)):.0%}"]
        for label, each in errors.items()
    ]
    return records.table(["Method", "Median error (µm)", f"Above {LARGE_ERROR} µm"], rows)
