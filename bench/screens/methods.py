"""The optimisers and the regressions that are compared on a screen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import quadrabo as qb
from bench.screens.tables import Screen, Setting


def _optimizer(screen: Screen, seed: int, budget: int | None = None) -> qb.Optimizer:
    space = {knob: qb.Choice(values) for knob, values in screen.choices.items()}
    return qb.Optimizer(space, direction="maximize", budget=budget, seed=seed, threads=1)


def quadrabo(screen: Screen, budget: int, seed: int) -> list[Setting]:
    optimizer, tried = _optimizer(screen, seed, budget), []
    for _ in range(budget):
        trial = optimizer.ask()
        tried.append(tuple(trial.x[knob] for knob in screen.choices))
        optimizer.tell(trial, screen.yields.get(tried[-1]))
    return tried


def tpe(screen: Screen, budget: int, seed: int) -> list[Setting]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    tried = []

    def measure(trial: optuna.Trial) -> float:
        tried.append(tuple(str(trial.suggest_categorical(*k)) for k in screen.choices.items()))
        return screen.yields.get(tried[-1], np.nan)

    study.optimize(measure, n_trials=budget)
    return tried


def random_search(screen: Screen, budget: int, seed: int) -> list[Setting]:
    rng = np.random.default_rng(seed)
    return [tuple(str(rng.choice(v)) for v in screen.choices.values()) for _ in range(budget)]


def model(screen: Screen, known: list[Setting], held: list[Setting]) -> NDArray[np.float64]:
    def named(settings: list[Setting]) -> list[dict[str, str]]:
        return [dict(zip(screen.choices, setting, strict=True)) for setting in settings]

    optimizer = _optimizer(screen, 0)
    optimizer.observe(named(known), [screen.yields[setting] for setting in known])
    return np.asarray(optimizer.predict(named(held))[0])


def forest(screen: Screen, known: list[Setting], held: list[Setting]) -> NDArray[np.float64]:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    steps = OneHotEncoder(sparse_output=False), RandomForestRegressor(random_state=0)
    fitted = make_pipeline(*steps).fit(known, [screen.yields[setting] for setting in known])
    return np.asarray(fitted.predict(held))


SEARCHES: dict[str, Callable[[Screen, int, int], list[Setting]]] = {
    "quadrabo": quadrabo,
    "Optuna TPE": tpe,
    "Random": random_search,
}
REGRESSIONS: dict[str, Callable[[Screen, list[Setting], list[Setting]], NDArray[np.float64]]] = {
    "quadrabo": model,
    "Random forest": forest,
}
