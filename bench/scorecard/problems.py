"""The problems by family. One that is changed needs a new name, or stored runs will mislead."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import quadrabo as qb
from bench.live import problems as live
from bench.live import unseen
from bench.live.problems import Array, Machine, gaussian
from bench.scorecard import runners as run
from bench.screens import tables
from bench.switching.tasks import SYNTHETIC, Task
from bench.systems import tables as systems
from bench.tradeoffs.problems import Tradeoff
from quadrabo import problems


class Case(NamedTuple):
    floor: float  # scores below it are ties
    run: Callable[[int], run.Outcome]  # from a seed
    every: int = 1  # a slow problem runs only the seeds that this divides


def case(
    floor: float, runner: Callable[..., run.Outcome], *given: Any, every: int = 1, **options: Any
) -> Case:
    return Case(floor, partial(runner, *given, **options), every)


def lesser_peak(rng: np.random.Generator) -> Machine:
    """The start is on a peak of half the height, far from the higher one."""
    start, best = rng.uniform(0.15, 0.3, 2), rng.uniform(0.55, 0.8, 2)

    def value(x: Array, step: int) -> float:
        return 1 - max(gaussian((x - start) / 0.1) / 2, gaussian((x - best) / 0.12))

    return Machine(value, start + 0.02, 120, 0.005)


def flat_start(dim: int, width: float, away: float, rng: np.random.Generator) -> Machine:
    """The start is `away` widths from a peak, where the noise hides its signal."""
    return Machine(*live.hill(rng, np.eye(dim) / width, gaussian, away), 120, 0.005)


def rising_optimum(rng: np.random.Generator) -> Machine:
    """Each of three knobs has two wells. The one at the start fills up, and the other deepens."""

    def wells(x: Array, step: int) -> Array:
        return 40 * (x - 0.2) ** 2 * (x - 0.8) ** 2 + (0.25 - step / 600) * (x - 0.5)

    def value(x: Array, step: int) -> float:
        return float(np.sum(wells(x, step) - wells(np.linspace(0, 1, 200), step).min()))

    return Machine(value, rng.uniform(0.15, 0.25, 3), 300, 0.001, drifts=True)


def obstacle(rng: np.random.Generator) -> Machine:
    """An unsafe bump lies on the straight way to the best setting of three knobs."""
    best = 0.5 + 0.42 * live.directions(rng, 1, 3)[0]

    def losses(x: Array) -> Array:
        return np.array([2 * gaussian((x - (0.5 + best) / 2) / 0.12) - 1])

    def value(x: Array, step: int) -> float:
        return float(np.sum((x - best) ** 2))

    return Machine(value, np.full(3, 0.5), 90, 0.001, 0, losses, 0.01, lowest=0)


def jumping(rng: np.random.Generator) -> Machine:
    return live.following(rng, np.repeat(rng.uniform(0.25, 0.75, (3, 4)), [110, 70, 70], axis=0))


def zdt3(x: Array) -> Array:
    """Its front has five pieces. The best value of each knob but the first is moved to 0.4."""
    g = 1 + 9 * np.mean((x[1:] - 0.4) ** 2)
    return np.array([x[0], g - np.sqrt(x[0] * g) - x[0] * np.sin(10 * np.pi * x[0])])


def dtlz2(x: Array) -> Array:
    """Its front is an eighth of the unit sphere."""
    cos, sin = np.cos(np.pi / 2 * x[:2]), np.sin(np.pi / 2 * x[:2])
    return (1 + np.sum((x[2:] - 0.4) ** 2)) * np.array([cos[0] * cos[1], cos[0] * sin[1], sin[0]])


def two_bowls(x: Array) -> Array:
    """The front is sqrt(a) + sqrt(b) = 1, of which a limit cuts off the part with a > 1/4."""
    return np.array(
        [np.mean((x - 0.2) ** 2) / 0.36, np.mean((x - 0.8) ** 2) / 0.36, x.mean() - 0.5]
    )


def shortened(make: Callable[[np.random.Generator], Machine], steps: int) -> Callable[..., Machine]:
    return lambda rng: replace(make(rng), steps=steps)


def hidden_gain(seed: int) -> problems.Problem:
    """Two knobs do nothing, except in a small square, and only near the top of a cone."""

    def function(x: Array) -> float:
        cone = max(0.0, 1 - float(np.linalg.norm(x[:3] - 0.45)) / 0.25)
        return -5 * cone - 5 * float(cone > 0.3 and np.abs(x[3:] - [0.25, 0.7]).max() < 0.12)

    return problems.Problem(function, [(0, 1)] * 5, -10, 0, 0.5)


def priced(make: Callable[[np.random.Generator], Machine], price: float, steps: int) -> Task:
    """A machine without drift as a task with costs, shifted so that it starts at the centre."""

    def problem(seed: int) -> problems.Problem:
        made = make(np.random.default_rng(seed))
        bounds = [(x - 0.5, x + 0.5) for x in made.x0]
        return problems.Problem(lambda x: made.value(x, 0), bounds, 0, 0, made.noise)

    return Task(problem, [price] * len(make(np.random.default_rng(0)).x0), steps, 0, False)


ZDT3 = Tradeoff(zdt3, 5, [1.1, 1.1], 1.3318)
DTLZ2 = Tradeoff(dtlz2, 6, [1.1] * 3, 1.1**3 - np.pi / 6)
BOWLS = Tradeoff(two_bowls, 4, [1, 1], 67 / 96, noise=0.005, constraints=1)
SMALL_PEAK = partial(flat_start, 6, 0.1, 1.2)

FAMILIES: dict[str, dict[str, Case]] = {
    "functions": {
        "Branin": case(1e-3, run.function, "Branin", 40),
        "Hartmann": case(1e-3, run.function, "Hartmann 6", 80),
        "Styblinski-Tang": case(0.1, run.function, "Styblinski-Tang 20, disguised", 150, every=2),
        "Ackley": case(0.01, run.function, "Ackley 10, disguised", 120, every=2),
        "Rosenbrock": case(0.1, run.function, "Rosenbrock 10, disguised", 100, every=2),
        "Levy": case(0.01, run.function, "Levy 12", 100),
        "Branin x0": case(1e-3, run.function, "Branin", 40, start=True),
        "Hartmann x0": case(1e-3, run.function, "Hartmann 6", 80, start=True),
        "Styblinski-Tang 3 x0": case(0.1, run.from_the_ridge),
        "Levy x0": case(0.01, run.function, "Levy 12", 100, start=True),
        "Zakharov batches": case(0.01, run.function, "Zakharov 6", 80, batch=8),
        "measured limit": case(1e-3, run.walled_bowl, "limit"),
        "failing region": case(1e-3, run.walled_bowl, "failure"),
        "barred basin": case(0.1, run.troubled, "limit"),
        "random failures": case(0.1, run.troubled, "failures"),
        "mixed": case(1e-3, run.mixed, 0.25),
        "mixed x0": case(1e-3, run.mixed, 0.1, x0=[0.5, 0.5, 50, 0]),
        "targets": case(2e-3, run.beam, "targets", every=2),
        "formula": case(2e-3, run.beam, "formula", every=3),
    },
    "live": {
        "peak": case(3e-3, run.machine, live.peak, every=2),
        "fibre": case(3e-3, run.machine, live.fibre),
        "fibre idle choice": case(
            3e-3, run.machine, live.fibre, idle=qb.Choice([0, 0.5, 1]), every=2
        ),
        "fibre best trial": case(3e-3, run.best_trial, live.fibre, every=2),
        "diffraction": case(3e-3, run.machine, unseen.diffraction, every=2),
        "cusp": case(3e-3, run.machine, unseen.cusp, every=2),
        "twin peaks max_step": case(3e-3, run.machine, unseen.twin_peaks, max_step=0.05, every=2),
        "lesser peak": case(3e-3, run.machine, lesser_peak),
        "flat start 2": case(3e-3, run.machine, partial(flat_start, 2, 0.06, 4)),
        "flat start 4": case(3e-3, run.machine, partial(flat_start, 4, 0.08, 2.8)),
    },
    "safe": {
        "fenced": case(2e-3, run.machine, live.fenced, every=2),
        "walled": case(2e-3, run.machine, live.walled, every=2),
        "obstacle": case(2e-3, run.machine, obstacle),
        "aperture": case(2e-3, run.machine, unseen.aperture, every=2),
        "rippled": case(2e-3, run.machine, unseen.rippled, every=2),
    },
    "drift": {
        "circling": case(2e-3, run.machine, shortened(live.circling, 300), every=2),
        "warming": case(2e-3, run.machine, shortened(unseen.warming, 200), every=2),
        "sawtooth": case(2e-3, run.machine, shortened(unseen.sawtooth, 300), every=3),
        "jumping": case(2e-3, run.machine, jumping, every=2),
        "rising optimum": case(2e-3, run.machine, rising_optimum, every=2),
    },
    "variations": {
        f"{make.__name__} {how}": case(3e-3, run.varied, make, how, every=every)
        for make, every, kinds in [
            (live.fibre, 3, ["context", "targets", "spikes", "dropouts"]),
            (live.fenced, 6, ["spikes", "loss spikes"]),
        ]
        for how in kinds
    },
    "rings": {
        "coupling": case(3e-3, run.ring, "coupling", every=2),
        "matching": case(3e-3, run.ring, "matching"),
    },
    "priors": {
        "fibre tomorrow": case(3e-3, run.fibre_tomorrow, every=2),
        "Hartmann simulator": case(1e-3, run.simulated),
    },
    "fronts": {
        "ZDT3": case(1e-3, run.front, ZDT3),
        "DTLZ2": case(1e-3, run.front, DTLZ2, every=2),
        "bowls with a limit": case(1e-3, run.front, BOWLS),
        "ZDT3 max_step": case(1e-3, run.front, ZDT3, x0=[0.1] * 5, max_step=0.08),
        "ZDT3 max_step known": case(
            1e-3, run.front, ZDT3, x0=[0.1] * 5, max_step=0.08, earlier=40, every=2
        ),
        "DTLZ2 max_step": case(1e-3, run.front, DTLZ2, x0=[0.2] * 6, max_step=0.1, every=2),
    },
    "screens": {
        "large screen": case(1, run.screen, partial(run.synthetic_screen, (12, 4, 4, 3, 3), 0)),
        "failing screen": case(1, run.screen, partial(run.synthetic_screen, (8, 6, 5), 0.2)),
        "noisy screen": case(1, run.noisy_screen, (6, 4, 3)),
    },
    "costs": {
        "cheap moves": case(1, run.moving, replace(SYNTHETIC["W = 10"], steps=200), every=3),
        "dear moves": case(1, run.moving, replace(SYNTHETIC["W = 1000"], steps=200), every=3),
        "smooth bowl": case(0.01, run.moving, priced(partial(live.bowl, dim=5), 0.5, 100)),
        "cheap peak": case(0.01, run.moving, priced(SMALL_PEAK, 0.01, 100)),
        "dear peak": case(0.01, run.moving, priced(SMALL_PEAK, 3, 100)),
        "hidden gain": case(0.1, run.moving, Task(hidden_gain, [0.2] * 5, 300, 0, False), every=3),
        "rough funnel": case(
            0.1, run.moving, Task(lambda _: problems.ackley(4), [0.2] * 4, 200, 0), every=2
        ),
        "costs in batches": case(0.1, run.moving_without_x0, "Branin", 10, 60, batch=3),
    },
}


def published_screens(folder: Path) -> dict[str, Case]:
    read = {name: tables.read(folder, name) for name in tables.FILES}
    return {name: case(1, run.screen, lambda _, name=name: read[name]) for name in read}


def real_systems(folder: Path) -> dict[str, Case]:
    return {name: case(0.1, run.system, folder, name) for name in systems.names(folder)}
