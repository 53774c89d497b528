"""Each goal of several readings, on a noisy machine that starts somewhere and must not trip."""

import numpy as np
import pytest
from support.rates import always, holds

import quadrabo as qb

START = {"u": 0.3, "v": 0.2, "n": 20}
SPACE = {"u": (0, 1), "v": (0, 1), "n": qb.Integer(0, 50)}
LIMITS = {"loss": (None, 1)}  # u may go up to 0.65
GOALS = {
    "tradeoff": {"objectives": {"left": "minimize", "right": "minimize"}},
    "targets": {"targets": {"p": 1.0, "q": 0.0}},
    "formula": {"formula": lambda r: (r["p"] - 1) ** 2 + r["q"] ** 2, "readings": ["p", "q"]},
}


def machine(x):
    u, v, n = x["u"], x["v"], x["n"] / 50
    off = (v - 0.5) ** 2 + (n - 0.6) ** 2 + (x.get("mode", "b") != "b") + (x.get("gain", 2) != 2)
    readings = {"left": (u - 0.2) ** 2 + off, "right": (u - 0.8) ** 2 + off}
    return readings | {"p": u + v**2 + n / 2, "q": u - v + off, "loss": np.exp(4 * (u - 0.65))}


def run(optimizer, steps, batch=1, fails=lambda x: False, seed=0):
    for _ in range(steps // batch):
        for trial in optimizer.ask_batch(batch):
            rng = np.random.default_rng([seed, trial.id])
            told = {name: y + rng.normal(0, 0.003) for name, y in machine(trial.x).items()}
            optimizer.tell(trial, None if fails(trial.x) else told)
    return optimizer


def assert_solved(optimizer, goal):
    answer = machine(optimizer.recommend().x)
    assert answer["loss"] <= 1
    if goal == "tradeoff":
        front = [machine(trial.x) for trial in optimizer.front()]
        assert min(r["left"] for r in front) < 0.02 and min(r["right"] for r in front) < 0.08
    else:
        assert [answer["p"], answer["q"]] == pytest.approx([1, 0], abs=0.03)


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(("batch", "max_step"), [(1, {"u": 0.05}), (3, None)])
@holds(0.9)
def test_a_safe_run_starts_at_x0_and_keeps_its_limit(goal, batch, max_step, seed):
    options = {"limits": LIMITS, "x0": START, "safe": True, "max_step": max_step, "seed": seed}
    optimizer = run(qb.Optimizer(SPACE, **options, **GOALS[goal]), 48, batch, seed=seed)
    always(optimizer.trials[0].x == START)
    if max_step:
        always(np.abs(np.diff([trial.x["u"] for trial in optimizer.trials])).max() <= 0.05 + 1e-9)
    assert max(machine(trial.x)["loss"] for trial in optimizer.trials) <= 1
    assert_solved(optimizer, goal)


@pytest.mark.parametrize("goal", GOALS)
@holds(0.9)
def test_batches_with_failures_on_every_kind_of_knob(goal, seed):
    space = SPACE | {"mode": qb.Choice(list("abc")), "gain": qb.Levels([1, 2, 5])}
    options = {"limits": LIMITS, "x0": START | {"mode": "a", "gain": 1}, "seed": seed}
    optimizer = qb.Optimizer(space, **options, **GOALS[goal])
    run(optimizer, 60, batch=2, fails=lambda x: x["v"] > 0.85, seed=seed)
    fresh = [trial for trial in optimizer.trials if trial.reason != "repeat"]
    assert len({tuple(trial.x.values()) for trial in fresh}) == len(fresh) >= 59
    assert sum(trial.state == "failed" for trial in optimizer.trials[30:]) <= 5
    assert_solved(optimizer, goal)


@pytest.mark.parametrize("goal", ["tradeoff", "targets"])
def test_a_reopened_safe_run_continues_exactly(goal, tmp_path):
    options = {"limits": LIMITS, "x0": START, "safe": True, "seed": 0} | GOALS[goal]
    run(qb.Optimizer(SPACE, storage=tmp_path / "db", **options), 12).close()
    again = run(qb.Optimizer.load(tmp_path / "db"), 4)
    assert again.trials == run(qb.Optimizer(SPACE, **options), 16).trials


def test_a_front_under_drift_is_refused_with_the_way_round():
    with pytest.raises(ValueError, match=r"cannot be combined with several.*memory"):
        qb.Optimizer(SPACE, drift="steps", **GOALS["tradeoff"])


@pytest.mark.parametrize("goal", ["targets", "formula"])
@holds(0.9)
def test_readings_are_held_on_target_while_they_drift(goal, seed):
    optimizer = qb.Optimizer(SPACE, x0=START, drift="steps", seed=seed, **GOALS[goal])
    rng = np.random.default_rng(seed)
    for step in range(100):
        told = machine((trial := optimizer.ask()).x)
        told["p"] += 0.003 * step
        optimizer.tell(trial, {name: rng.normal(told[name], 0.003) for name in "pq"})
    answer = machine(optimizer.recommend().x)
    assert [answer["p"] + 0.3, answer["q"]] == pytest.approx([1, 0], abs=0.04)
