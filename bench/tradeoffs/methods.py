"""The optimisers under comparison. Each measures until the meter says that its run is over."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import quadrabo as qb
from bench.tradeoffs import problems
from bench.tradeoffs.problems import Array, Tradeoff

BUDGET, OPENING = 100, 10


class Meter:
    """Adds the noise, keeps the true values, and counts the optimiser's own CPU time."""

    def __init__(self, problem: Tradeoff, seed: int, most_seconds: float) -> None:
        self.problem, self.count = problem, len(problem.reference)
        self.values: list[Array] = []
        self.seconds, self._most_seconds = 0.0, most_seconds
        self._rng, self._since = np.random.default_rng(seed), time.process_time()

    @property
    def over(self) -> bool:
        return len(self.values) >= BUDGET or self.seconds > self._most_seconds

    def __call__(self, u: Any) -> Array:
        self.seconds += (time.process_time() - self._since) * bool(self.values)  # not the imports
        self.values.append(true := self.problem.true(np.array(u, float)))
        self._since = time.process_time()
        return true + np.multiply(self.problem.noise, self._rng.standard_normal(len(true)))


def make_optimizer(problem: Tradeoff, seed: int, bounded: bool = False) -> qb.Optimizer:
    """If it is `bounded`, it gets the reference point as limits on the objectives."""
    count = len(problem.reference)
    limits = {f"y{count + i}": (None, 0.0) for i in range(problem.constraints)}
    if bounded:
        limits |= {f"y{i}": (None, end) for i, end in enumerate(problem.reference)}
    objectives = {f"y{i}": "minimize" for i in range(count)}
    space = [(0, 1)] * problem.dim
    return qb.Optimizer(
        space, objectives=objectives, limits=limits, budget=BUDGET, seed=seed, threads=1
    )


def quadrabo(meter: Meter, seed: int, bounded: bool = False) -> None:
    optimizer = make_optimizer(meter.problem, seed, bounded)
    while not meter.over:
        trial = optimizer.ask()
        optimizer.tell(trial, {f"y{i}": value for i, value in enumerate(meter(trial.x))})


def optuna(sampler: str, meter: Meter, seed: int) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    options: dict[str, Any] = {"seed": seed}
    if meter.problem.constraints:
        options["constraints_func"] = lambda trial: trial.user_attrs["levels"]
    with warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(
            directions=["minimize"] * meter.count,
            sampler=getattr(optuna.samplers, sampler)(**options),
        )
        while not meter.over:
            trial = study.ask()
            seen = meter([trial.suggest_float(f"x{i}", 0, 1) for i in range(meter.problem.dim)])
            trial.set_user_attr("levels", seen[meter.count :].tolist())
            study.tell(trial, seen[: meter.count].tolist())


def botorch_step(problem: Tradeoff, points: Array, values: Array) -> Array:
    """A fit and a search from 10 of 512 starts, as in BoTorch's tutorial on several objectives."""
    import torch
    from botorch.acquisition.multi_objective import IdentityMCMultiOutputObjective
    from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import ModelListGP, SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import SumMarginalLogLikelihood

    x, y, count = torch.tensor(points), -torch.tensor(values), len(problem.reference)
    with warnings.catch_warnings(action="ignore"):
        model = ModelListGP(*(SingleTaskGP(x, column[:, None]) for column in y.T))
        fit_gpytorch_mll(SumMarginalLogLikelihood(model.likelihood, model))
        gain = qLogNoisyExpectedHypervolumeImprovement(
            model,
            [-end for end in problem.reference],
            x,
            objective=IdentityMCMultiOutputObjective(list(range(count))),
            constraints=[lambda z, i=i: -z[..., i] for i in range(count, y.shape[1])] or None,
            prune_baseline=True,
        )
        bounds = torch.tensor([[0.0], [1.0]], dtype=x.dtype).expand(2, problem.dim)
        options = {"init_batch_limit": 32, "maxiter": 200}
        found, _ = optimize_acqf(gain, bounds, 1, 10, 512, options=options)
    return np.array(found[0].tolist())


def botorch(meter: Meter, seed: int) -> None:
    import torch

    torch.manual_seed(seed)
    sobol = torch.quasirandom.SobolEngine(meter.problem.dim, scramble=True, seed=seed)
    points = sobol.draw(OPENING).tolist()
    values = [meter(point) for point in points]
    while not meter.over:
        points.append(botorch_step(meter.problem, np.array(points), np.array(values)))
        values.append(meter(points[-1]))


METHODS: dict[str, Callable[[Meter, int], None]] = {
    "quadrabo": quadrabo,
    "quadrabo with limits": partial(quadrabo, bounded=True),
    "qLogNEHVI": botorch,
    "Optuna GP": partial(optuna, "GPSampler"),
    "Optuna TPE": partial(optuna, "TPESampler"),
}


def run(job: tuple[str, str, int], most_seconds: float) -> dict[str, Any]:
    """`gains` has the step and the true objectives of each point that added hypervolume."""
    method, name, seed = job
    meter = Meter(problems.problem(name), seed, most_seconds)
    METHODS[method](meter, seed)
    gains: list[list[float]] = []
    for step, row in enumerate(meter.values, 1):
        y, levels = row[: meter.count], row[meter.count :]
        inside = (levels <= 0).all() and (y < meter.problem.reference).all()
        if inside and not any((earlier[1:] <= y).all() for earlier in gains):
            gains.append([step, *(float(f"{value:.6g}") for value in y)])
    spent = {"seconds": round(meter.seconds, 1), "most_seconds": most_seconds}
    return {"evaluations": len(meter.values), **spent, "gains": gains}
