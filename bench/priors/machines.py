"""Live machines with a prior. Each case makes several runs on one machine, and names them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import quadrabo as qb
from bench.common.records import Record, rounded
from bench.live import accelerators, problems
from bench.live.methods import Meter, safety
from bench.live.problems import Machine

RING_STEPS = (5, 10, 15, 20, 30, 45, 60)  # after which the gap is taken
SHORT_STEPS = (10, 20, 30, 50)
LONG_STEPS = (*SHORT_STEPS, 75, 100, 150)
COLD, PRIOR, FROM_ANSWER = "No prior", "With the prior", "No prior, from yesterday's answer"


def started(machine: Machine, seed: int, **options: Any) -> qb.Optimizer:
    options |= safety(machine) | {"x0": machine.x0, "budget": machine.steps}
    return qb.Optimizer([(0, 1)] * len(machine.x0), seed=seed, threads=1, **options)


def follow(machine: Machine, seed: int, steps: Sequence[int], **options: Any) -> Record:
    """The recommendation's gap after each of these numbers of steps. The last is the budget."""
    machine = replace(machine, steps=steps[-1], lowest=machine.least())
    optimizer, meter, gaps = started(machine, seed, **options), Meter(machine, seed), []
    while not meter.over:
        optimizer.tell(trial := optimizer.ask(), meter.readings(trial.x))
        if len(meter.values) in steps:
            gaps.append(rounded(meter.score(optimizer.recommend().x)))
    record: Record = {"steps": list(steps), "gaps": gaps}
    return record | ({"unsafe": meter.unsafe} if machine.losses else {})


def yesterday(machine: Machine, seed: int) -> qb.Optimizer:
    """A whole campaign, whose noise is not that of today's."""
    optimizer, meter = started(machine, seed), Meter(machine, seed + 1_000_000)
    while not meter.over:
        optimizer.tell(trial := optimizer.ask(), meter.readings(trial.x))
    return optimizer


def moved(machine: Machine, seed: int, optimum: float, fences: float = 0.0) -> Machine:
    """The objective and the losses are shifted at random, with these sds for each knob."""
    first, second = np.random.default_rng([seed, 5]).standard_normal((2, len(machine.x0)))
    today = replace(machine, value=lambda x, step: machine.value(x - optimum * first, step))
    if (losses := machine.losses) is None:
        return today
    return replace(today, losses=lambda x: losses(x - fences * second))


def narrowed(machine: Machine, share: float) -> Machine:
    """The safe ground shrinks around the start, to this share of its width."""
    losses, x0 = machine.losses, machine.x0
    assert losses is not None
    return replace(machine, losses=lambda x: losses(x0 + (x - x0) / share))


def next_day(seed: int) -> dict[str, Record]:
    source, today = yesterday(accelerators.coupling(seed), seed), accelerators.coupling(seed, 0.5)
    resumed = replace(today, x0=source.recommend().x)
    return {
        COLD: follow(today, seed, RING_STEPS),
        FROM_ANSWER: follow(resumed, seed, RING_STEPS),
        PRIOR: follow(resumed, seed, RING_STEPS, prior=source),
    }


def simulator(seed: int) -> dict[str, Record]:
    machine, other = accelerators.coupling(seed), accelerators.emittance(seed + 100)
    return {
        COLD: follow(machine, seed, RING_STEPS),
        PRIOR: follow(machine, seed, RING_STEPS, prior=qb.Simulator(lambda x: other(2 * x - 1))),
    }


def fibre(seed: int) -> dict[str, Record]:
    source = yesterday(before := problems.fibre(np.random.default_rng(seed)), seed)
    today = moved(before, seed, 0.015)
    resumed = replace(today, x0=source.recommend().x)
    return {
        FROM_ANSWER: follow(resumed, seed, LONG_STEPS),
        PRIOR: follow(resumed, seed, SHORT_STEPS, prior=source),
    }


def fenced(seed: int) -> dict[str, Record]:
    """Every run starts at the centre, because yesterday's answer may not be safe today."""
    source = yesterday(before := problems.fenced(np.random.default_rng(seed)), seed)
    today, tight = moved(before, seed, 0.04, 0.02), narrowed(before, 0.5)
    return {
        COLD: follow(today, seed, LONG_STEPS),
        PRIOR: follow(today, seed, SHORT_STEPS, prior=source),
        f"{COLD}, narrowed": follow(tight, seed, [75]),
        f"{PRIOR}, narrowed": follow(tight, seed, [75], prior=source),
    }


CASES: dict[str, Callable[[int], dict[str, Record]]] = {
    "next day": next_day,
    "simulator": simulator,
    "fibre": fibre,
    "fenced": fenced,
}
