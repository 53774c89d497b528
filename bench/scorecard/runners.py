"""One run of each kind of problem. The seed is the last argument, and also draws the instance."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import moocore
import numpy as np

import quadrabo as qb
from bench.live import accelerators, variations
from bench.live import methods as live
from bench.live.problems import Array, Machine, fibre
from bench.priors import machines as priors
from bench.quality.suites import make_problem
from bench.screens import methods as screens
from bench.screens.tables import Screen
from bench.switching import methods as switching
from bench.switching import tasks
from bench.systems import methods as systems
from bench.systems import tables as measured
from bench.tradeoffs import ares
from bench.tradeoffs.problems import Tradeoff
from quadrabo import problems


class Outcome(NamedTuple):
    score: float  # lower is better
    steps: int
    unsafe: int | None = None  # steps that broke a limit, where the run promises to keep them


def tune(
    space: Any,
    measure: Callable[[Any], Any],
    steps: int,
    seed: int,
    batch: int = 1,
    known: Any = None,
    **options: Any,
) -> qb.Optimizer:
    """`known` has the settings and the readings of earlier measurements."""
    optimizer = qb.Optimizer(space, budget=steps, seed=seed, threads=1, **options)
    if known:
        optimizer.observe(*known)
    for _ in range(steps // batch):
        for trial in optimizer.ask_batch(batch):
            optimizer.tell(trial, measure(trial.x))
    return optimizer


def function(name: str, steps: int, seed: int, start: bool = False, **options: Any) -> Outcome:
    """The recommendation's regret. With `start`, there is a random x0."""
    problem = make_problem(name, seed)
    if start:
        options["x0"] = np.random.default_rng([seed, 3]).uniform(*np.transpose(problem.bounds))
    answer = tune(problem.bounds, problem.noisy(seed), steps, seed, **options).recommend().x
    return Outcome(problem.function(answer) - problem.optimum, steps)


def from_the_ridge(seed: int) -> Outcome:
    """Styblinski-Tang 3, from the flat top between its eight basins, which may pass for a floor."""
    problem = problems.styblinski_tang(3)
    answer = tune(problem.bounds, problem.function, 80, seed, x0=[0] * 3).recommend().x
    return Outcome(problem.function(answer) - problem.optimum, 80)


def walled_bowl(wall: str, seed: int) -> Outcome:
    """A plane cuts off a bowl's centre. Beyond it a "limit" is broken, or there is a "failure"."""
    rng = np.random.default_rng([seed, 1])
    centre = rng.uniform(0.45, 0.8, 4)

    def beyond(x: Array) -> float:
        return float(np.sum(x - centre) / 2 + 0.2)

    def measure(x: Array) -> Any:
        value, level = rng.normal([np.sum((x - centre) ** 2), beyond(x)], 0.005)
        if wall == "limit":
            return {"value": value, "level": level}
        return value if beyond(x) <= 0 else None

    limits = {"level": (None, 0)} if wall == "limit" else None
    x = tune([(0, 1)] * 4, measure, 60, seed, limits=limits).recommend().x
    return Outcome(np.sum((x - centre) ** 2) - 0.2**2 + 2 * max(beyond(x), 0), 60)


def troubled(trouble: str, seed: int) -> Outcome:
    """Styblinski-Tang 6, with a "limit" that bars its best basin, or random "failures"."""
    problem, rng = problems.styblinski_tang(6), np.random.default_rng([seed, 1])

    def measure(x: Array) -> Any:
        value = rng.normal(problem.function(x), 0.5)
        if trouble == "limit":
            return {"value": value, "level": -x[0]}
        return value if rng.random() > 0.2 else None

    limits = {"level": (None, 0)} if trouble == "limit" else None
    x = tune(problem.bounds, measure, 100, seed, limits=limits).recommend().x
    return Outcome(problem.function(x) - problem.optimum - 14.137 * bool(limits), 100)


def best_trial(make: Callable[[np.random.Generator], Machine], seed: int) -> Outcome:
    """The true value at the best trial, of a run that does not know its budget."""
    meter = live.Meter(made := make(np.random.default_rng(seed)), seed)
    optimizer = qb.Optimizer(meter.bounds, x0=made.x0, seed=seed, threads=1)
    while not meter.over:
        optimizer.tell(trial := optimizer.ask(), meter(trial.x)[0])
    return Outcome(made.value(optimizer.best().x, 0), made.steps)


def mixed(shift: float, seed: int, **options: Any) -> Outcome:
    """Each of five choices has its own level, and moves the best setting by up to `shift`."""
    rng = np.random.default_rng([seed, 1])
    centres = rng.uniform(0.3, 0.7, 3) + rng.uniform(-shift, shift, (5, 3))
    levels = 0.05 * rng.permutation(5)

    def value(x: Array) -> float:
        return float(np.sum((x[:3] / [1, 1, 100] - centres[int(x[3])]) ** 2) + levels[int(x[3])])

    space = [(0, 1), (0, 1), qb.Integer(0, 100), qb.Choice([0, 1, 2, 3, 4])]
    optimizer = tune(space, lambda x: rng.normal(value(x), 0.002), 60, seed, **options)
    return Outcome(value(optimizer.recommend().x), 60)


def beam(goal: str, seed: int) -> Outcome:
    """The error in mm on ARES, under step limits, given as "targets" or as a "formula"."""
    line = ares.Line(seed)
    targets = dict(zip(ares.NAMES, line.targets, strict=True))
    options: dict[str, Any] = {"targets": targets}
    if goal == "formula":
        options = {
            "formula": lambda r: sum((r[name] - targets[name]) ** 2 for name in targets),
            "readings": ares.NAMES,
        }

    def measure(x: Array) -> dict[str, float]:
        return dict(zip(ares.NAMES, line.readings(x), strict=True))

    options |= {"x0": ares.START, "max_step": 0.1 * np.ptp(ares.BOUNDS, axis=1)}
    return Outcome(line.error(tune(ares.BOUNDS, measure, 50, seed, **options).recommend().x), 50)


def machine(
    make: Callable[[np.random.Generator], Machine], seed: int, idle: Any = None, **options: Any
) -> Outcome:
    """`idle` is one more knob, with no effect, and with values from 0 to 1."""
    made = plain = make(np.random.default_rng(seed))
    if idle:
        made = replace(plain, value=lambda x, t: plain.value(x[:-1], t), x0=np.append(plain.x0, 0))
    meter = live.Meter(made, seed)
    meter.bounds[-1] = idle or (0, 1)
    score = meter.score(live.quadrabo(meter, seed, **options))
    return Outcome(score, made.steps, meter.unsafe if made.losses else None)


def varied(make: Callable[[np.random.Generator], Machine], how: str, seed: int) -> Outcome:
    score, meter = variations.tune(make(np.random.default_rng(seed)), how, seed)
    return Outcome(score, len(meter.values), meter.unsafe if meter.machine.losses else None)


def ring(name: str, seed: int) -> Outcome:
    return machine(lambda _: accelerators.RINGS[name](seed), seed)


def fibre_tomorrow(seed: int) -> Outcome:
    """The gap after 30 steps, with 100 steps from before the optimum moved as the prior."""
    before = replace(fibre(np.random.default_rng(seed)), steps=100)
    source = priors.yesterday(before, seed)
    today = replace(priors.moved(before, seed, 0.015), x0=source.recommend().x)
    return Outcome(priors.follow(today, seed, [30], prior=source)["gaps"][0], 130)


def simulated(seed: int) -> Outcome:
    """Hartmann 6 in 25 trials, with a simulator that has another scale and an offset per knob."""
    problem = make_problem("Hartmann 6, disguised", seed)
    offset = np.random.default_rng([seed, 4]).normal(0, 0.04, 6) * np.ptp(problem.bounds, axis=1)
    model = qb.Simulator(lambda x: 3 + 2 * problem.function(x + offset), calls=500)
    answer = tune(problem.bounds, problem.function, 25, seed, prior=model).recommend().x
    return Outcome(problem.function(answer) - problem.optimum, 25)


def system(folder: Path, name: str, seed: int) -> Outcome:
    """The late score on a table of bench.systems."""
    table = measured.read(folder, name)
    rows = systems.quadrabo(table, seed)
    return Outcome(measured.score(table.values(seed), rows, measured.LATE), len(rows))


def front(problem: Tradeoff, seed: int, earlier: int = 0, **options: Any) -> Outcome:
    """The share of the best hypervolume that the true values of 60 trials miss.

    The optimiser also knows `earlier` random settings, which do not count.
    """
    rng, count = np.random.default_rng([seed, 1]), len(problem.reference)
    names, rows = [f"y{i}" for i in range(count + problem.constraints)], []

    def measure(x: Array) -> dict[str, float]:
        rows.append(problem.true(x))
        return dict(zip(names, rng.normal(rows[-1], problem.noise), strict=True))

    if earlier:
        points = rng.random((earlier, problem.dim))
        readings = np.transpose([problem.true(x) for x in points])
        options["known"] = points, dict(zip(names, readings, strict=True))
    options["objectives"] = dict.fromkeys(names[:count], "minimize")
    options["limits"] = dict.fromkeys(names[count:], (None, 0))
    tune([(0, 1)] * problem.dim, measure, 60, seed, **options)
    kept = [row[:count] for row in rows if (row[count:] <= 0).all()] or [problem.reference]
    return Outcome(1 - moocore.hypervolume(kept, ref=problem.reference) / problem.best, 60)


def synthetic_screen(sizes: tuple[int, ...], failing: float, seed: int) -> Screen:
    """Yields from main effects and the interactions of pairs. The share `failing` has none."""
    rng = np.random.default_rng([seed, 1])
    logit = np.full(sizes, -1.5)
    for order, sd in ((1, 0.7), (2, 0.35)):
        for knobs in itertools.combinations(range(len(sizes)), order):
            logit += rng.normal(0, sd, [n if i in knobs else 1 for i, n in enumerate(sizes)])
    choices = {f"x{i}": [str(value) for value in range(size)] for i, size in enumerate(sizes)}
    yields = zip(
        itertools.product(*choices.values()), 100 / (1 + np.exp(-logit.flat[:])), strict=True
    )
    return Screen(choices, {setting: y for setting, y in yields if rng.random() >= failing})


def screen(make: Callable[[int], Screen], seed: int) -> Outcome:
    """How far the best yield so far lies below the best of all, on average over trials 11 to 50."""
    made = make(seed)
    found = [made.yields.get(setting, 0.0) for setting in screens.quadrabo(made, 50, seed)]
    return Outcome(max(made.yields.values()) - np.maximum.accumulate(found)[10:].mean(), 50)


def noisy_screen(sizes: tuple[int, ...], seed: int) -> Outcome:
    """The recommendation's regret, where the noise makes some repeats worth their trials."""
    made, rng = synthetic_screen(sizes, 0, seed), np.random.default_rng([seed, 2])

    def loss(x: dict[str, str]) -> float:
        return max(made.yields.values()) - made.yields[tuple(x.values())]

    space = {knob: qb.Choice(values) for knob, values in made.choices.items()}
    return Outcome(loss(tune(space, lambda x: rng.normal(loss(x), 8), 50, seed).recommend().x), 50)


def moving(task: tasks.Task, seed: int) -> Outcome:
    """The regret plus the cost of moving, per step. The run starts at the centre."""
    meter = tasks.Meter(task, seed)
    switching.quadrabo("auto", meter, task.steps, seed)
    return Outcome(float(np.mean(meter.regrets) + np.mean(meter.costs)), task.steps)


def moving_without_x0(name: str, price: float, steps: int, seed: int, batch: int = 1) -> Outcome:
    """The same with no x0. `price` is the cost of moving a knob across its range."""
    problem = make_problem(name, seed)
    weights = price / np.ptp(problem.bounds, axis=1)
    optimizer = tune(problem.bounds, problem.noisy(seed), steps, seed, batch, move_cost=weights)
    points = np.array([trial.x for trial in optimizer.trials])
    total = sum(map(problem.function, points)) + np.sum(np.abs(np.diff(points, axis=0)) @ weights)
    return Outcome(total / steps - problem.optimum, steps)
