"""The optimisers under comparison. Each calls `objective` exactly `budget` times."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import quadrabo as qb

Objective = Callable[[NDArray[np.float64]], float]
Bounds = list[tuple[float, float]]


def quadrabo(objective: Objective, bounds: Bounds, budget: int, seed: int) -> None:
    qb.minimize(objective, bounds, budget=budget, seed=seed)


def optuna(sampler: str, objective: Objective, bounds: Bounds, budget: int, seed: int) -> None:
    import optuna

    def evaluate(trial: optuna.Trial) -> float:
        return objective(np.array([trial.suggest_float(f"x{i}", *b) for i, b in enumerate(bounds)]))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
        study.optimize(evaluate, n_trials=budget)


def botorch(name: str, objective: Objective, bounds: Bounds, budget: int, seed: int) -> None:
    from bench.common import botorch_methods

    botorch_methods.run(name, objective, bounds, budget, seed)


def cma_es(objective: Objective, bounds: Bounds, budget: int, seed: int) -> None:
    """Starts at the centre, with a step of a quarter of the range."""
    import cma

    low, high = np.transpose(bounds)
    options = {"bounds": [0, 1], "seed": seed + 1, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy([0.5] * len(bounds), 0.25, options)
    while budget > 0:
        points = strategy.ask()
        values = [objective(low + (high - low) * point) for point in points[:budget]]
        budget -= len(values)
        if budget > 0:
            strategy.tell(points, values)


def random_search(objective: Objective, bounds: Bounds, budget: int, seed: int) -> None:
    low, high = np.transpose(bounds)
    for x in np.random.default_rng(seed).uniform(low, high, (budget, len(bounds))):
        objective(x)


METHODS: dict[str, Callable[[Objective, Bounds, int, int], None]] = {
    "quadrabo": quadrabo,
    "Optuna GP": partial(optuna, "GPSampler"),
    "Optuna TPE": partial(optuna, "TPESampler"),
    "CMA-ES": cma_es,
    "Random": random_search,
}
# Too slow for every table. bench/quality/specialists.py runs them.
SPECIALISTS: dict[str, Callable[[Objective, Bounds, int, int], None]] = {
    "TuRBO": partial(botorch, "turbo"),
    "BoTorch log-EI": partial(botorch, "log_ei"),
}
