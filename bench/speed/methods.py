"""Each method takes random observations of Styblinski-Tang, and returns its step.

A step asks and tells, and returns the seconds that this took, without those of the objective.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import quadrabo as qb
from bench.common import records
from quadrabo.problems import styblinski_tang

Array = NDArray[np.float64]
Step = Callable[[], float]
Measure = Callable[[Array], float]
LENGTHSCALE, AMPLITUDE = 0.3, 100.0  # of the fixed model, which has one group per knob


def observations(dim: int, count: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    points = rng.uniform(-5, 5, (count, dim))
    values = 0.5 * np.sum(points * (5 + points * (points * points - 16)), axis=1)
    return points, values + rng.standard_normal(count)


def timed(dim: int, cycle: Callable[[Measure], None]) -> Step:
    function, spent = styblinski_tang(dim).noisy(0), 0.0

    def measure(x: Array) -> float:
        nonlocal spent
        start = time.perf_counter()
        value = function(x)
        spent = time.perf_counter() - start
        return value

    def step() -> float:
        start = time.perf_counter()
        cycle(measure)
        return time.perf_counter() - start - spent

    return step


def quadrabo(fixed: bool, dim: int, count: int) -> Step:
    problem = styblinski_tang(dim)
    features = qb.FourierFeatures(qb.SquaredExponential(LENGTHSCALE, AMPLITUDE**2), dim)
    model = {"features": features, "noise": 1.0, "policy": "thompson"} if fixed else {}
    optimizer = qb.Optimizer(problem.bounds, seed=0, **model)
    optimizer.observe(*observations(dim, count))

    def cycle(measure: Measure) -> None:
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))

    return timed(dim, cycle)


def with_cost(policy: str, dim: int, count: int) -> Step:
    """With a cost that is observed, which is the slower case."""
    problem, position = styblinski_tang(dim), np.zeros(dim)
    optimizer = qb.Optimizer(
        problem.bounds, seed=0, policy=policy, x0=position, move_cost="observed"
    )
    optimizer.observe(*observations(dim, count))

    def cycle(measure: Measure) -> None:
        trial = optimizer.ask()
        cost = np.abs(trial.x - position).sum()
        to_pivot = None if trial.pivot is None else np.abs(trial.x - trial.pivot).sum()
        position[:] = trial.x
        optimizer.tell(trial, measure(trial.x), cost=cost, pivot_cost=to_pivot)

    return timed(dim, cycle)


def with_front(objectives: int, dim: int, count: int) -> Step:
    """On DTLZ2, whose front is part of the unit sphere. Half of the observations lie on it."""
    names = [f"y{i}" for i in range(objectives)]

    def readings(x: Array) -> dict[str, Array]:
        angles, rest = np.pi / 2 * x[: objectives - 1], x[objectives - 1 :]
        radius, values = 1 + np.sum((rest - 0.5) ** 2, axis=0), []
        for angle in angles:
            values.append(radius * np.sin(angle))
            radius = radius * np.cos(angle)
        return dict(zip(names, [radius, *values[::-1]], strict=True))

    points = np.random.default_rng(0).random((count, dim))
    points[::2, objectives - 1 :] = 0.5
    optimizer = qb.Optimizer([(0, 1)] * dim, objectives=dict.fromkeys(names, "minimize"), seed=0)
    optimizer.observe(points, readings(points.T))

    def cycle(_: Measure) -> None:
        trial = optimizer.ask()
        optimizer.tell(trial, readings(np.array(trial.x)))

    return timed(dim, cycle)


def optuna(sampler: str, dim: int, count: int) -> Step:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {f"x{i}": optuna.distributions.FloatDistribution(-5, 5) for i in range(dim)}
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=0))
    for x, value in zip(*observations(dim, count), strict=True):
        params = dict(zip(space, x.tolist(), strict=True))
        study.add_trial(optuna.trial.create_trial(params=params, distributions=space, value=value))

    def cycle(measure: Measure) -> None:
        trial = study.ask(space)
        study.tell(trial, measure(np.array([trial.params[name] for name in space])))

    return timed(dim, cycle)


def botorch(fixed: bool, dim: int, count: int) -> Step:
    """Pathwise Thompson sampling on a fixed model, or log-EI with a fit in every step."""
    import torch
    from botorch.acquisition import LogExpectedImprovement
    from botorch.acquisition.thompson_sampling import PathwiseThompsonSampling
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(0)
    points, values = observations(dim, count)
    unit, rewards = torch.tensor(points / 10 + 0.5), torch.tensor(-values[:, None])
    cube = torch.tensor([[0.0] * dim, [1.0] * dim], dtype=torch.double)

    def cycle(measure: Measure) -> None:
        nonlocal unit, rewards
        model = SingleTaskGP(unit, rewards)
        if fixed:
            model.covar_module.lengthscale = LENGTHSCALE * dim**0.5
            acquisition = PathwiseThompsonSampling(model.eval())
        else:
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
            acquisition = LogExpectedImprovement(model, rewards.max())
        point, _ = optimize_acqf(acquisition, cube, q=1, num_restarts=10, raw_samples=512)
        reward = -measure(10 * point[0].numpy() - 5)
        unit, rewards = torch.cat([unit, point]), torch.cat([rewards, torch.tensor([[reward]])])

    return timed(dim, cycle)


POLICIES = ["auto", "ucb", "greedy_search", "alternating_search"]
FRONTS = {"Two objectives": partial(with_front, 2), "Three objectives": partial(with_front, 3)}
METHODS: dict[str, Callable[[int, int], Step]] = {
    "quadrabo": partial(quadrabo, False),
    "quadrabo, fixed model": partial(quadrabo, True),
    "Optuna TPE": partial(optuna, "TPESampler"),
    "Optuna GP": partial(optuna, "GPSampler"),
    "BoTorch log-EI": partial(botorch, False),
    "BoTorch Thompson": partial(botorch, True),
    **{policy: partial(with_cost, policy) for policy in POLICIES},
    **FRONTS,
}


def time_steps(method: str, dim: int, count: int, steps: int) -> dict[str, float]:
    """For a fresh process. A first step on little data pays for imports and compilation."""
    warnings.simplefilter("ignore")
    METHODS[method](dim, 12)()
    step = METHODS[method](dim, count)
    seconds = [step() for _ in range(steps)]
    times = {"mean": np.mean(seconds), "median": np.median(seconds), "slowest": max(seconds)}
    return {key: float(value) for key, value in times.items()} | {"MiB": records.peak_mib()}
