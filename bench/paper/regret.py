"""The regret and the time of Thompson sampling, on features and on the exact GP."""

import time
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from matplotlib.figure import Figure

import quadrabo as qb
from bench.common import records
from bench.paper import bounds
from bench.paper.exact import GRID, ExactThompson
from bench.paper.problems import PROBLEMS, Problem

METHODS = {  # and how each is drawn
    "Exact GP": "-k",
    "Hermite": "-C0",
    "Random": "-C1",
    "Hermite, by tol": "--C0",
    "Random, as many": "--C1",
}
SEEDS, STRIDE = 15, 10
TIMED, TIMED_STEPS, TIMED_STRIDE = "Styblinski-Tang", 2000, 100
JOBS = [(method, name, seed) for seed in range(SEEDS) for name in PROBLEMS for method in METHODS]
TIME_JOBS = [(method, TIMED, 0) for method in METHODS]
Results = dict[records.Job, records.Record]


def make_features(method: str, problem: Problem, seed: int) -> qb.FourierFeatures:
    groups = problem.groups
    kernel = qb.SquaredExponential(problem.lengthscale, variance=1 / len(groups))
    if method in ("Hermite", "Random"):
        count = bounds.corollary_count(problem.steps, len(groups[0]), problem.lengthscale)
        return bounds.sized_features(
            method.lower(), kernel, groups, problem.features or count, seed
        )
    fitted = qb.FourierFeatures(kernel, problem.dim, groups, rule="hermite", tol=1e-6)
    if method == "Hermite, by tol":
        return fitted
    return bounds.sized_features("random", kernel, groups, fitted.size // len(groups), seed)


def start(job: records.Job, steps: int) -> Iterator[float]:
    """Loads the starting data. Each item of the result then takes one step, and is its regret."""
    method, name, seed = job
    problem, rng = PROBLEMS[name], np.random.default_rng(seed)
    low, high = np.rint(np.multiply(problem.corner, len(GRID) - 1)).astype(int)
    X = GRID[rng.integers(low, high, (problem.starts, problem.dim), endpoint=True)]
    y = problem.function(X) + rng.normal(0, problem.noise, len(X))

    def loop(ask: Callable, tell: Callable, point: Callable) -> Iterator[float]:
        for noise in rng.normal(0, problem.noise, steps):
            trial = ask()
            value = problem.function(point(trial)[None])[0]
            tell(trial, value + noise)
            yield 1 - value

    if method == "Exact GP":
        exact = ExactThompson(problem, len(X) + steps, rng.spawn(1)[0])
        for row in zip(X, y, strict=True):
            exact.tell(*row)
        return loop(exact.ask, exact.tell, lambda x: x)
    optimizer = qb.Optimizer(
        [(0, 1)] * problem.dim,
        direction="maximize",
        features=make_features(method, problem, seed),
        noise=problem.noise,
        policy="thompson",
        seed=seed,
        threads=1,
    )
    optimizer.observe(X, y)
    return loop(optimizer.ask, optimizer.tell, lambda trial: trial.x)


def run(job: records.Job) -> records.Record:
    """The mean regret of every STRIDE steps."""
    regrets = np.reshape(list(start(job, PROBLEMS[job[1]].steps)), (-1, STRIDE))
    return {"regret": regrets.mean(axis=1).round(4).tolist()}


def run_timed(job: records.Job) -> records.Record:
    """The CPU seconds of every TIMED_STRIDE steps."""
    steps, clock = start(job, TIMED_STEPS), []
    clock.append(time.process_time())
    while list(islice(steps, TIMED_STRIDE)):
        clock.append(time.process_time())
    return {"seconds": np.diff(clock).round(5).tolist()}


def curves(results: Results, method: str, name: str) -> np.ndarray:
    return np.array([results[method, name, seed]["regret"] for seed in range(SEEDS)])


def mean_and_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values))


def regret_table(results: Results) -> str:
    """Bold marks a paired difference from the exact GP of over three standard errors."""
    rows = []
    for name, problem in PROBLEMS.items():
        sizes = [make_features(m, problem, 0).size for m in ("Hermite", "Hermite, by tol")]
        row = [name, str(problem.steps), " / ".join(str(m // len(problem.groups)) for m in sizes)]
        for method in METHODS:
            regret = curves(results, method, name).mean(axis=1)
            gap, error = mean_and_error(regret - curves(results, "Exact GP", name).mean(axis=1))
            text = "{:.3f} ± {:.3f}".format(*mean_and_error(regret))
            row.append(f"**{text}**" if abs(gap) > 3 * error else text)
        rows.append(row)
    return records.table(["Problem", "Steps", "Features per group", *METHODS], rows)


def time_table(results: Results) -> str:
    rows = []
    for (method, _, _), record in ((job, results[job]) for job in TIME_JOBS):
        size = "" if method == "Exact GP" else str(make_features(method, PROBLEMS[TIMED], 0).size)
        quarters = np.reshape(record["seconds"], (4, -1)).mean(axis=1) * 1e3 / TIMED_STRIDE
        rows.append(
            [method, size, *(f"{q:.2f}" for q in quarters), f"{sum(record['seconds']):.1f}"]
        )
    spans = [f"ms, to step {TIMED_STEPS * k // 4}" for k in range(1, 5)]
    return records.table(["Method", "Features", *spans, "Seconds in all"], rows)


def plot(regrets: Results, times: Results) -> None:
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    *panels, last = figure.subplots(2, 3).flat
    for axes, name in zip(panels, PROBLEMS, strict=True):
        for method, style in METHODS.items():
            mean, error = mean_and_error(STRIDE * curves(regrets, method, name).cumsum(axis=1))
            steps = STRIDE * np.arange(1, len(mean) + 1)
            (line,) = axes.plot(steps, mean, style)
            axes.fill_between(steps, mean - error, mean + error, color=line.get_color(), alpha=0.12)
        axes.set(title=name, xlabel="steps", ylabel="cumulative regret")
    for job in TIME_JOBS:
        seconds = np.cumsum([0, *times[job]["seconds"]])
        last.plot(TIMED_STRIDE * np.arange(len(seconds)), seconds, METHODS[job[0]], label=job[0])
    last.set(title=f"Time on {TIMED}", xlabel="steps", ylabel="CPU seconds so far")
    figure.legend(*last.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(records.FIGURES / "paper_regret.png", dpi=75)


def report(regrets: Results, times: Results) -> None:
    records.publish("paper.md", "regret", regret_table(regrets))
    records.publish("paper.md", "time", time_table(times))
    plot(regrets, times)
