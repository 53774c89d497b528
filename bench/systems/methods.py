"""The optimisers that are compared on a table. Each returns the rows that it measured, in order."""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import quadrabo as qb
from bench.systems.tables import BUDGET, Array, System

Descriptors = dict[str, dict[str, list[float]]]


def space(system: System, seed: int, descriptors: Descriptors | None = None) -> dict[str, Any]:
    knobs: dict[str, Any] = {}
    for knob, order in system.orders(seed).items():
        values = system.levels[knob][order].tolist()
        if descriptors and knob in descriptors:
            knobs[knob] = qb.Choice(values, descriptors=[descriptors[knob][v] for v in values])
        else:
            knobs[knob] = qb.Choice(values) if knob in system.choices else qb.Levels(values)
    return knobs


def campaign(
    system: System,
    seed: int,
    steps: int = BUDGET,
    descriptors: Descriptors | None = None,
    **options: Any,
) -> tuple[qb.Optimizer, list[int]]:
    """The first `steps` trials of a run with the usual budget. A repeat costs a trial."""
    knobs, values, rows = space(system, seed, descriptors), system.values(seed), []
    optimizer = qb.Optimizer(
        knobs, candidates=system.columns, budget=BUDGET, seed=seed, threads=1, **options
    )
    for _ in range(steps):
        trial = optimizer.ask()
        rows.append(system.row(trial.x))
        optimizer.tell(trial, values[rows[-1]])
    return optimizer, rows


def quadrabo(system: System, seed: int, descriptors: Descriptors | None = None) -> list[int]:
    return campaign(system, seed, descriptors=descriptors)[1]


def random_search(system: System, seed: int) -> list[int]:
    return list(np.random.default_rng([seed, 1]).choice(len(system.ranks), BUDGET, replace=False))


def told(values: Array, rows: list[int]) -> float | None:
    """What a peer learns of the last row. A failure is the worst value so far, if there is one."""
    worst = np.fmax.reduce(values[rows])
    return None if np.isnan(worst) else float(np.fmin(values[rows[-1]], worst))


def optuna(sampler: str, system: System, seed: int, **settings: Any) -> list[int]:
    import optuna
    from optuna.distributions import CategoricalDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    knobs = {
        knob: CategoricalDistribution(order)
        if knob in system.choices
        else IntDistribution(0, len(order) - 1)
        for knob, order in system.orders(seed).items()
    }
    values, rng, rows = system.values(seed), np.random.default_rng([seed, 1]), list[int]()
    with warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(
            sampler=getattr(optuna.samplers, sampler)(seed=seed, **settings)
        )
        while len(rows) < BUDGET:
            trial = study.ask(knobs)
            rows.append(system.nearest([trial.params[knob] for knob in knobs], rows, rng))
            study.tell(trial, state=optuna.trial.TrialState.FAIL)  # which samplers pass over
            if (value := told(values, rows)) is not None:
                params = dict(zip(knobs, system.ranks[rows[-1]].tolist(), strict=True))
                study.add_trial(
                    optuna.create_trial(params=params, distributions=knobs, value=value)
                )
    return rows


def smac(system: System, seed: int) -> list[int]:
    """Its random forest, refitted after every fourth trial, where the default is every eighth."""
    from ConfigSpace import Categorical, Configuration, ConfigurationSpace, Integer
    from smac import HyperparameterOptimizationFacade as Facade
    from smac import Scenario
    from smac.model.random_forest import RandomForest
    from smac.runhistory import TrialInfo, TrialValue

    knobs = ConfigurationSpace(seed=seed)
    for knob, order in system.orders(seed).items():
        is_choice = knob in system.choices
        knobs.add(Categorical(knob, order) if is_choice else Integer(knob, (0, len(order) - 1)))
    values, rng, rows = system.values(seed), np.random.default_rng([seed, 1]), list[int]()
    with tempfile.TemporaryDirectory() as output, warnings.catch_warnings(action="ignore"):
        # A suggestion that is replaced counts as a trial of its own there.
        scenario = Scenario(
            knobs, output_directory=Path(output), deterministic=True, n_trials=2 * BUDGET, seed=seed
        )
        # The facade's own forest, but on one thread, and without room for a million leaves a tree.
        forest = RandomForest(
            knobs,
            n_trees=10,
            ratio_features=1.0,
            min_samples_split=2,
            min_samples_leaf=1,
            max_leaf_nodes=2 * BUDGET,
            log_y=True,
            n_jobs=1,
            seed=seed,
        )
        facade = Facade(
            scenario,
            lambda config, seed=0: 0.0,
            initial_design=Facade.get_initial_design(scenario, n_configs=10),
            config_selector=Facade.get_config_selector(scenario, retrain_after=4),
            model=forest,
            logging_level=False,
        )
        while len(rows) < BUDGET:
            asked = facade.ask()
            rows.append(system.nearest([asked.config[k] for k in system.levels], rows, rng))
            if (value := told(values, rows)) is not None:
                ranks = dict(zip(system.levels, system.ranks[rows[-1]].tolist(), strict=True))
                measured = TrialInfo(Configuration(knobs, ranks), seed=asked.seed)
                facade.tell(measured, TrialValue(value), save=False)
    return rows


METHODS: dict[str, Callable[[System, int], list[int]]] = {
    "quadrabo": quadrabo,
    "Random": random_search,
    "Optuna TPE": partial(optuna, "TPESampler"),
    "Optuna GP": partial(optuna, "GPSampler", deterministic_objective=True),
    "SMAC3": smac,
}
