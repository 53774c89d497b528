"""How often Styblinski-Tang 20 is left in a wrong basin, when no budget is given.

Writes a sentence of docs/benchmarks.md.
"""

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo.problems import styblinski_tang

STEPS, SEEDS, WRONG_BASIN = 200, range(2000, 2170), 10


def run(job: records.Job) -> records.Record:
    problem, seed = styblinski_tang(20), job[2]
    optimizer, measure = qb.Optimizer(problem.bounds, seed=seed), problem.noisy(seed)
    for _ in range(STEPS):
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))
    return {"regret": round(problem.function(optimizer.best().x) - problem.optimum, 3)}


if __name__ == "__main__":
    jobs = [("quadrabo", "Styblinski-Tang 20", seed) for seed in SEEDS]
    found = records.collect("no_budget", jobs, run, records.parse_arguments(__doc__, ["quadrabo"]))
    regrets = np.array([record["regret"] for record in found.values()])
    text = (
        f"After {STEPS} steps, the regret is above {WRONG_BASIN} in "
        f"{np.sum(regrets > WRONG_BASIN)} of {len(regrets)} runs, and its median is "
        f"{np.median(regrets):.2g}.\n"
    )
    records.publish("benchmarks.md", "no-budget", text)
