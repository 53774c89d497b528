"""The Optuna sampler's regret and cost per trial, and the regressor's memory. On one core.

Usage: python -m bench.speed.adapters [regret] [cost] [memory]
Each part writes its figures to docs/speed-details.md.
"""

import pickle
import sys
import time
from collections.abc import Callable

import numpy as np
import optuna

import quadrabo as qb
from bench.common import records
from quadrabo.integrations.optuna import QuadraboSampler
from quadrabo.integrations.sklearn import AdditiveGPRegressor
from quadrabo.problems import styblinski_tang

PROBLEM = styblinski_tang(20)
SEEDS = 9
WINDOW = 50  # trials that a cost is taken over


def objective(seed: int) -> Callable[[optuna.Trial], float]:
    noisy, bounds = PROBLEM.noisy(seed), list(enumerate(PROBLEM.bounds))
    return lambda trial: noisy(np.array([trial.suggest_float(f"x{i}", *b) for i, b in bounds]))


def regret() -> str:
    regrets = []
    for seed in range(SEEDS):
        study = optuna.create_study(sampler=QuadraboSampler(seed=seed))
        study.optimize(objective(seed), PROBLEM.budget)
        best = np.array(list(study.best_params.values()))
        regrets.append(PROBLEM.function(best) - PROBLEM.optimum)
    row = [str(SEEDS), f"{np.median(regrets):.2g}", f"{max(regrets):.2g}"]
    return records.table(["Seeds", "Median regret", "Worst"], [row])


def cost() -> str:
    """CPU time of whole trials, with Optuna's own share."""
    clock = [time.process_time()]
    study = optuna.create_study(sampler=QuadraboSampler(seed=0))
    study.optimize(objective(0), 4000, callbacks=[lambda *_: clock.append(time.process_time())])
    steps, rows = 1e3 * np.diff(clock), []
    for count in (100, 500, 2000, 4000):
        window = steps[count - WINDOW : count]
        rows.append([f"{count:,}", f"{np.median(window):.1f}", f"{window.mean():.1f}"])
    return records.table(["Trial", "Median (ms)", "Mean (ms)"], rows)


def friedman(X: np.ndarray) -> np.ndarray:
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def fit(count: int) -> list[str]:
    rng = np.random.default_rng(0)
    X, fresh = rng.random((count, 10)), rng.random((10_000, 10))
    y = friedman(X) + rng.standard_normal(count)
    start = time.process_time()
    regressor = AdditiveGPRegressor().fit(X, y)
    seconds, peak = time.process_time() - start, records.peak_mib()
    error = np.sqrt(np.mean((regressor.predict(fresh) - friedman(fresh)) ** 2))
    data, pickled = (X.nbytes + y.nbytes) / 2**20, len(pickle.dumps(regressor)) / 2**20
    cells = f"{data:.0f}", f"{peak:.0f}", f"{seconds:.1f}", f"{pickled:.1f}", f"{error:.3f}"
    return [f"{count:,}", *cells]


def memory() -> str:
    """A process's peak never falls, so each size gets a fresh one."""
    header = ["Rows", "Data (MiB)", "Peak (MiB)", "Fit (s)", "Pickle (MiB)", "RMS error"]
    return records.table(header, [records.apart(fit, count) for count in (100_000, 1_000_000)])


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    print(qb.build_info())
    parts = {"regret": regret, "cost": cost, "memory": memory}
    for name in sys.argv[1:] or parts:
        records.publish("speed-details.md", f"adapter-{name}", parts[name]())
