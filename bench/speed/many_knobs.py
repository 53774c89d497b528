"""The defaults on Styblinski-Tang 200, for 1,400 evaluations.

Writes a table of docs/speed-details.md.
"""

import time

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo.problems import styblinski_tang

KNOBS, BUDGET, SEEDS = 200, 1400, (1, 2)
REPORTED = (600, 800, 1000, BUDGET)


def run(job: records.Job) -> records.Record:
    problem, seed = styblinski_tang(KNOBS), job[2]
    optimizer, measure = qb.Optimizer(problem.bounds, budget=BUDGET, seed=seed), problem.noisy(seed)
    seconds, regrets = [], []
    for number in range(1, BUDGET + 1):
        start = time.process_time()
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))
        seconds.append(time.process_time() - start)
        if number in REPORTED:
            regrets.append(problem.function(optimizer.best().x) - problem.optimum)
    return {"regret": regrets, "seconds": [np.median(seconds), np.mean(seconds), max(seconds)]}


if __name__ == "__main__":
    jobs = [("quadrabo", f"Styblinski-Tang {KNOBS}", seed) for seed in SEEDS]
    found = records.collect("many_knobs", jobs, run, records.parse_arguments(__doc__, ["quadrabo"]))
    header = ["Seed", *(f"Regret at {n:,}" for n in REPORTED)]
    header += ["Median step (s)", "Mean", "Slowest"]
    rows = [
        [str(job[2]), *map(records.figures, found[job]["regret"] + found[job]["seconds"])]
        for job in jobs
    ]
    records.publish("speed-details.md", "knobs", records.table(header, rows))
