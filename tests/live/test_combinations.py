"""Random combinations of knobs, goals, options and changes, on one simple machine."""

import warnings

import numpy as np
import pytest
from support.rates import always, holds

import quadrabo as qb

EXTRAS = {  # each with its value at the start
    "mode": (qb.Choice(["a", "b", "c"]), "a"),
    "count": (qb.Integer(0, 40), 20),
    "gain": (qb.Real(1, 100, log=True), 10),
    "room": (qb.Context(0, 1), 0.5),
}
GOALS = [
    {},
    {"targets": {"value": -1.0}},
    {"formula": lambda r: 2 * r["value"], "readings": ["value"]},
]
OPTIONS = {
    "safe": True,
    "drift": "steps",
    "max_step": {"u": 0.08, "v": 0.08},
    "move_charge": 1e-4,
    "memory": 50,
    "groups": None,
    "linear_constraints": [({"u": 1, "v": 1}, "<=", 1.5)],
}


def error(x):
    return (x["u"] - 0.6) ** 2 + (x["v"] - 0.7) ** 2  # 0.25 at the start


@pytest.mark.parametrize("combination", range(12))
@holds(0.8)
def test_it_keeps_its_promises_and_optimises(combination, seed):
    rng = np.random.default_rng([seed, combination])
    extras = {name: each for name, each in EXTRAS.items() if rng.random() < 0.4}
    space = {"u": (0, 1), "v": (0, 1)} | {name: knob for name, (knob, _) in extras.items()}
    x0 = {"u": 0.3, "v": 0.3} | {name: value for name, (_, value) in extras.items()}
    options = {name: value for name, value in OPTIONS.items() if rng.random() < 0.4}
    if "groups" in options:
        options["groups"] = [[name] for name in space]
    options |= GOALS[rng.integers(3)] | {"limits": {"loss": (None, 0.8)}}
    batch, changes = rng.choice([1, 3]), rng.random() < 0.5

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        optimizer, seen = qb.Optimizer(space, x0=x0, seed=seed, **options), [x0]
    while len(seen) < 60:
        if changes and len(seen) == 31:
            optimizer.change(limits={"loss": (None, 0.9)})
        context = {"room": rng.random()} if "room" in space else None
        for trial in optimizer.ask_batch(batch, context):
            x, noise = trial.x, rng.normal(0, 0.001, 2)
            move = np.abs([[x[k] - earlier[k] for k in "uv"] for earlier in seen])
            always(0 <= x["u"] <= 1 and 0 <= x["v"] <= 1)
            always("max_step" not in options or move[-1].max() <= 0.08 + 1e-12)
            always("linear_constraints" not in options or x["u"] + x["v"] <= 1.5 + 1e-9)
            if "safe" in options:
                always(np.hypot(*move.T).min() <= 0.1 + 1e-9 and x.get("mode", "a") == "a")
                assert x["u"] <= 0.9
            optimizer.tell(trial, {"value": error(x) + noise[0], "loss": x["u"] + noise[1]})
            seen.append(x)
    assert error(optimizer.recommend(context).x) < 0.025


@pytest.mark.parametrize("extra", ["mode", "room", "formula", "groups"])
@holds(0.8)
def test_a_peak_is_climbed_however_it_is_stated(extra, seed):
    space, x0, options = dict.fromkeys("abcd", (0, 1)), dict.fromkeys("abcd", 0.5), {}
    if extra in EXTRAS:
        space[extra], x0[extra] = EXTRAS[extra]
    options |= GOALS[2] if extra == "formula" else {}
    options |= {"groups": [[k] for k in "abcd"], "remainder": True} if extra == "groups" else {}

    def signal(x):
        return np.exp(-sum((x[k] - 0.54) ** 2 for k in "abcd") / 0.06**2)

    optimizer, rng = qb.Optimizer(space, x0=x0, seed=seed, **options), np.random.default_rng(seed)
    for _ in range(80):
        trial = optimizer.ask(context := {"room": rng.random()} if extra == "room" else None)
        optimizer.tell(trial, {"value": rng.normal(1 - signal(trial.x), 0.005)})
    assert signal(optimizer.recommend(context).x) > 0.93


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"drift": "steps", "groups": [[0], [1]]}, "groups only shapes the summary"),
        ({"safe": True, "initial_groups": [[0, 1]]}, "initial_groups only shapes the summary"),
    ],
)
def test_an_option_that_the_plan_ignores_gets_a_warning(options, words):
    with pytest.warns(UserWarning, match=words):
        qb.Optimizer([(0, 1)] * 2, x0=[0.5, 0.5], **options)
