"""The optimisers under comparison where moving costs. Each measures `steps` times."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import quadrabo as qb
from bench.common import methods
from bench.switching.tasks import Meter


def quadrabo(policy: Any, meter: Meter, steps: int, seed: int) -> None:
    task = meter.task
    optimizer = qb.Optimizer(
        meter.problem.bounds,
        policy=policy,
        seed=seed,
        budget=steps,
        threads=1,
        x0=meter.x0,
        move_cost="observed" if task.observed else task.weights,
    )
    for _ in range(steps):
        trial = optimizer.ask()
        value, cost = meter.measure(trial.x)
        to_pivot = None if trial.pivot is None else meter.cost(trial.x, trial.pivot)
        told = {"cost": cost, "pivot_cost": to_pivot} if task.observed else {}
        optimizer.tell(trial, value, **told)


def on_total(name: str, meter: Meter, steps: int, seed: int) -> None:
    """A peer that knows nothing of moves is told the objective plus the cost."""
    methods.METHODS[name](lambda x: sum(meter.measure(x)), meter.problem.bounds, steps, seed)


def botorch_proximal(meter: Meter, steps: int, seed: int) -> None:
    """Expected improvement, weighted toward the last point in the knobs that cost.

    It is told which knobs those are, opens with 5 points near x0, and refits every 10 steps.
    """
    import torch
    from botorch.acquisition import ExpectedImprovement, ProximalAcquisitionFunction
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    dim = len(meter.x0)
    widths = torch.tensor(np.where(meter.task.weights, 0.1, 10.0))
    cube = torch.tensor([[0.0] * dim, [1.0] * dim], dtype=torch.double)
    points, rewards, fitted = [], [], None
    for step in range(steps):
        point = 0.5 + (0.1 * (2 * torch.rand(dim, dtype=torch.double) - 1) if step else cube[0])
        if step >= 5:
            with warnings.catch_warnings(action="ignore"):
                train = torch.stack(points)
                model = SingleTaskGP(train, torch.tensor(rewards, dtype=torch.double)[:, None])
                if fitted:
                    model.load_state_dict(model.state_dict() | fitted)
                if step % 10 == 5:
                    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
                    fitted = {name: p.detach().clone() for name, p in model.named_parameters()}
                gain = ExpectedImprovement(model, model.posterior(train).mean.max().item())
                near = ProximalAcquisitionFunction(gain, widths)
                options = {"sample_around_best": True, "maxiter": 50}
                point = optimize_acqf(near, cube, 1, 4, 256, options=options)[0][0]
        points.append(point)
        rewards.append(-meter.measure(meter.low + (meter.high - meter.low) * point.numpy())[0])


METHODS: dict[str, Callable[[Meter, int, int], None]] = {
    "auto": partial(quadrabo, "auto"),
    "Greedy Search": partial(quadrabo, "greedy_search"),
    "Alternating Search": partial(quadrabo, "alternating_search"),
    "IGP-UCB": partial(quadrabo, "ucb"),
    "Thompson": partial(quadrabo, "thompson"),
    "Optuna TPE": partial(on_total, "Optuna TPE"),
    "CMA-ES": partial(on_total, "CMA-ES"),
    "Optuna GP": partial(on_total, "Optuna GP"),
    "BoTorch proximal": botorch_proximal,
}
