"""Kernel Tuner's strategies, with a table in the place of the GPU."""

import random
import warnings
from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from bench.systems.tables import BUDGET, Array, System

STRATEGIES = (
    "bayes_opt",
    "diff_evo",
    "dual_annealing",
    "genetic_algorithm",
    "greedy_ils",
    "greedy_mls",
    "pso",
    "simulated_annealing",
)
ANY_THREADS = 2**31  # the table has only rows that keep the limit of a GPU


class Runner:
    """Looks settings up, as Kernel Tuner's simulation mode does in a cache file."""

    def __init__(self, system: System, values: Array) -> None:
        self.system, self.values, self.rows = system, values, list[int]()
        self.dev = SimpleNamespace(max_threads=ANY_THREADS)

    def run(self, settings: list[Any], options: Any) -> list[dict[str, Any] | None]:
        return [None if options.budget.is_done() else self.result(s, options) for s in settings]

    def result(self, setting: Any, options: Any) -> dict[str, Any]:
        from kernel_tuner.util import RuntimeFailedConfig

        x = dict(zip(self.system.levels, setting, strict=True))
        if (row := self.system.row(x)) not in self.rows:
            self.rows.append(row)
            options.budget.add_evaluations(1)
        time = float(self.values[row])
        return x | ({"__error__": RuntimeFailedConfig()} if np.isnan(time) else {"time": time})

    def add_strategy_time(self, seconds: float) -> None:
        pass


@cache
def legal_space(system: System) -> Any:
    from constraint import FunctionConstraint
    from kernel_tuner.searchspace import Searchspace

    knobs = {knob: levels.astype(int).tolist() for knob, levels in system.levels.items()}
    legal = set(zip(*(column.tolist() for column in system.columns.values()), strict=True))
    return Searchspace(knobs, [FunctionConstraint(lambda *x: x in legal)], max_threads=ANY_THREADS)


def tune(strategy: str, system: System, seed: int) -> list[int]:
    from kernel_tuner.interface import Options, strategy_map
    from kernel_tuner.util import TuningBudget

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (the strategies draw from it)
    space, runner = legal_space(system), Runner(system, system.values(seed))
    options = Options(
        tune_params=space.tune_params,
        restrictions=space.restrictions,
        objective=["time"],
        objective_higher_is_better=[False],
        strategy_options=Options(max_fevals=BUDGET),
        max_fevals=BUDGET,
        budget=TuningBudget(None, BUDGET),
        verbose=False,
    )
    with warnings.catch_warnings(action="ignore"):
        while len(runner.rows) < BUDGET:  # a strategy that ends early starts again
            strategy_map[strategy].tune(space, runner, options)
    return runner.rows


METHODS: dict[str, Callable[[System, int], list[int]]] = {
    f"Kernel Tuner {strategy}": partial(tune, strategy) for strategy in STRATEGIES
}
