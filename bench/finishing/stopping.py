"""Whether `potential` bounds what is left to gain, and where `stop_within` ends a run."""

from dataclasses import replace

import numpy as np

import quadrabo as qb
from bench.common.records import Record, rounded
from bench.live import accelerators
from bench.live.methods import Meter, safety
from bench.live.problems import DESIGNED
from bench.quality.suites import make_problem

WITHIN, BUDGET, LOOKS = 0.03, 400, (40, 100)
MACHINES = ("fibre", "fenced", "coupling")
FUNCTIONS = {
    "Branin": "Branin, disguised",
    "Hartmann 6": "Hartmann 6, disguised",
    "Ackley 10": "Ackley 10, disguised",
    "Michalewicz 10": "Michalewicz 10, disguised",
    "Levy 12": "Levy 12",
    "Styblinski-Tang 20": "Styblinski-Tang 20, disguised",
}


def stop(name: str, seed: int) -> Record:
    if name in accelerators.RINGS:
        machine = accelerators.RINGS[name](seed)
    else:
        machine = DESIGNED[name](np.random.default_rng(seed))
    meter = Meter(replace(machine, steps=BUDGET), seed)
    options = safety(machine) | {"x0": machine.x0, "stop_within": WITHIN * machine.unit}
    result = qb.minimize(meter.readings, meter.bounds, BUDGET, seed=seed, threads=1, **options)
    return {"gap": rounded(meter.score(result.recommendation.x)), "trials": len(meter.values)}


def potential(name: str, seed: int) -> Record:
    """The recommendation's potential and its true regret, after each of LOOKS trials."""
    problem = make_problem(FUNCTIONS[name], seed)
    optimizer = qb.Optimizer(problem.bounds, budget=LOOKS[-1], seed=seed, threads=1)
    measure, record = problem.noisy(seed), {"potential": list[float](), "regret": list[float]()}
    for count in range(1, LOOKS[-1] + 1):
        optimizer.tell(trial := optimizer.ask(), measure(trial.x))
        if count in LOOKS:
            answer = optimizer.recommend()
            record["potential"].append(rounded(answer.potential))
            record["regret"].append(rounded(problem.function(answer.x) - problem.optimum))
    return record
