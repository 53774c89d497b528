"""The live problems, stated in other ways or with wild readings.

Writes a table of docs/live-benchmarks.md. It is slow. `--only fibre` runs one problem, and a bare
`--rerun` goes on after an interruption.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

import quadrabo as qb
from bench.common import records
from bench.live.methods import Meter, safety
from bench.live.problems import DESIGNED, Machine

PROBLEMS = ("fibre", "peak", "fenced", "circling")
SEEDS, MOST_STEPS, BATCH = range(1000, 1020), 300, 4
LOST = 0.3  # a run that scores more has failed
HEIGHTS = {"a": 0.6, "b": 1.0, "c": 0.8}  # of a peak, for each value of a choice that matters
WILD_SHARE = 0.04
WILD = {"spikes": ("value", -1), "dropouts": ("value", 1), "loss spikes": ("loss0", 3)}
VARIATIONS = {
    "plain": "None",
    "idle choice": "A `Choice` with no effect",
    "choice": "A `Choice` that scales the peak",
    "context": "A random `Context` with no effect",
    "idle knobs": "Two knobs with no effect",
    "formula": "The reading itself as a `formula`",
    "targets": "A target that is out of reach",
    "groups": "`groups` of one knob, with the remainder",
    "batches": f"Batches of {BATCH}",
    "early spike": "The fourth reading is too good",
    "spikes": f"{WILD_SHARE:.0%} of readings are too good",
    "dropouts": f"{WILD_SHARE:.0%} of readings are too bad",
    "loss spikes": f"{WILD_SHARE:.0%} of one loss's readings are too high",
}
CAPTION = f"""\
`python -m bench.live.variations` states four of the problems in other ways, or spoils some of their
readings. Here `circling` has {MOST_STEPS} steps. Each cell has the median score of {len(SEEDS)}
seeds. It also has the share of runs that were lost, with a score above {LOST}, and the share of
unsafe steps, unless they are 0.

"""


def applies(how: str, machine: Machine) -> bool:
    if how == "choice":
        return machine.losses is None and not machine.drifts
    return how != "loss spikes" or machine.losses is not None


def further_knobs(how: str) -> dict[str, tuple[Any, Any]]:
    """Each with its value at the start."""
    if how in ("idle choice", "choice"):
        return {"mode": (qb.Choice(list(HEIGHTS)), "a")}
    if how == "idle knobs":
        return dict.fromkeys(("idle0", "idle1"), ((0, 1), 0.5))
    return {"room": (qb.Context(0, 1), 0.5)} if how == "context" else {}


def goal(how: str, knobs: list[str]) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {
        "formula": {"formula": lambda readings: readings["value"], "readings": ["value"]},
        "targets": {"targets": {"value": -3}},
        "groups": {"groups": [[knob] for knob in knobs], "remainder": True},
    }
    return options.get(how, {})


def scaled(machine: Machine) -> Machine:
    """One more coordinate is the height of its peak."""
    return replace(machine, value=lambda x, step: 1 - x[-1] * (1 - machine.value(x[:-1], step)))


def tune(machine: Machine, how: str, seed: int) -> tuple[float, Meter]:
    """The score of one run, and its meter."""
    knobs = [f"x{i}" for i in range(len(machine.x0))]
    space: dict[str, Any] = dict.fromkeys(knobs, (0, 1))
    x0 = dict(zip(knobs, machine.x0.tolist(), strict=True))
    for name, (knob, start) in further_knobs(how).items():
        space[name], x0[name] = knob, start
    steps, batch = min(machine.steps, MOST_STEPS), BATCH if how == "batches" else 1
    options = safety(machine) | goal(how, knobs)
    options |= {"drift": "steps"} if machine.drifts else {"budget": steps}
    optimizer = qb.Optimizer(space, x0=x0, seed=seed, threads=1, **options)

    def point(x: dict[str, Any]) -> Any:
        return np.array(
            [x[knob] for knob in knobs] + ([HEIGHTS[x["mode"]]] if how == "choice" else [])
        )

    machine = replace(machine, steps=steps + -steps % batch)
    meter = Meter(scaled(machine) if how == "choice" else machine, seed)
    rng, context = np.random.default_rng([seed, 1]), None
    while not meter.over:
        if how == "context":
            context = {"room": rng.random() if meter.values else x0["room"]}
        for trial in optimizer.ask_batch(batch, context):
            step, readings = len(meter.values), meter.readings(point(trial.x))
            if how == "early spike" and step == 3:
                readings["value"] -= 0.5
            elif step and rng.random() < WILD_SHARE and how in WILD:
                readings[WILD[how][0]] += WILD[how][1] * rng.uniform(0.5, 2)
            optimizer.tell(trial, readings)
    return meter.score(point(optimizer.recommend(context).x)), meter


def run(job: records.Job) -> records.Record:
    name, how = job[1].split(", ")
    with warnings.catch_warnings(action="ignore"):
        score, meter = tune(DESIGNED[name](np.random.default_rng(job[2])), how, job[2])
    return {"score": records.rounded(score), "unsafe": round(meter.unsafe / len(meter.values), 5)}


def cell(found: dict[records.Job, records.Record], problem: str) -> str:
    scores, unsafe = (records.column(found, "quadrabo", problem, k) for k in ("score", "unsafe"))
    if not scores:
        return ""
    parts = [f"{np.median(scores):.2g}"]
    parts += [f"{np.mean(np.greater(scores, LOST)):.0%} lost"] * (max(scores) > LOST)
    parts += [f"{np.mean(unsafe):.2%} unsafe"] * any(unsafe)
    return "; ".join(parts) + f" ({len(scores)} of {len(SEEDS)} seeds)" * (len(scores) < len(SEEDS))


if __name__ == "__main__":
    jobs = [
        ("quadrabo", f"{name}, {how}", seed)
        for name in PROBLEMS
        for how in VARIATIONS
        if applies(how, DESIGNED[name](np.random.default_rng(0)))
        for seed in SEEDS
    ]
    found = records.collect("variations", jobs, run, records.parse_arguments(__doc__, ["quadrabo"]))
    rows = [
        [title, *(cell(found, f"{name}, {how}") for name in PROBLEMS)]
        for how, title in VARIATIONS.items()
    ]
    header = ["Variation", *(f"`{name}`" for name in PROBLEMS)]
    records.publish("live-benchmarks.md", "variations", CAPTION + records.table(header, rows))
