"""Targets, and formulas of readings."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb

SQUARE = [(0, 1)] * 2
TARGETS = {"a": 1.0, "b": (0.2, 3.0)}  # met at (0.6, 0.4)


def beam(x):
    return {"a": x[0] + x[1], "b": x[0] ** 2 - x[1] ** 2}


def ratio(r):
    return (1 + (r["a"] - 1) ** 2) / (1 - abs(r["b"] - 0.2) / 2)


def run(optimizer, steps, f=beam):
    for _ in range(steps):
        trial = optimizer.ask()
        optimizer.tell(trial, f(trial.x))
    return optimizer


def test_the_value_is_the_weighted_distance_from_the_targets():
    optimizer = qb.Optimizer(SQUARE, targets=TARGETS)
    optimizer.tell(trial := optimizer.ask(), {"a": 0.5, "b": 1.2})
    optimizer.observe([[0, 0], [1, 1], [0, 1]], {"a": [3, None, np.nan], "b": [0.2, 1, 1]})
    assert trial.value == pytest.approx(3.5)
    assert [(t.state, t.value) for t in optimizer.trials[1:]] == [
        ("complete", 2), ("complete", None), ("failed", None),
    ]  # fmt: skip
    optimizer.amend(trial, {"b": 0.2})
    assert optimizer.best() == trial and trial.value == 0.5
    with pytest.raises(ValueError, match="a dict with the readings"):
        optimizer.tell(optimizer.ask(), 1.0)


def test_targets_are_met_and_a_new_one_needs_no_new_measurement():
    optimizer = run(qb.Optimizer(SQUARE, targets=TARGETS, seed=0), 20)
    answer = optimizer.recommend()
    assert answer.x == pytest.approx([0.6, 0.4], abs=1e-3)
    assert answer.readings == pytest.approx({"a": 1, "b": 0.2}, abs=1e-3)
    assert optimizer.predict([0.5, 0.5])[0] == pytest.approx(0.6, abs=0.01)
    optimizer.change(targets={"a": 1.0, "b": -0.2})
    assert optimizer.recommend().x == pytest.approx([0.4, 0.6], abs=0.02)
    assert optimizer.trials[0].value == pytest.approx(0.2)


def test_weights_decide_between_targets_that_conflict():
    for weight, expected in ((3, 0.8), (1 / 3, 0.2)):
        targets = {"a": 0.2, "b": (0.8, weight)}
        optimizer = qb.Optimizer([(0, 1)], targets=targets, seed=0)
        run(optimizer, 12, lambda x: {"a": x[0], "b": x[0]})
        assert optimizer.recommend().x == pytest.approx([expected], abs=2e-3)


def travel(seed, **options):
    result = qb.minimize(beam, SQUARE, 30, targets=TARGETS, x0=[0.1, 0.9], seed=seed, **options)
    return result, np.abs(np.diff([trial.x for trial in result.trials], axis=0)).sum()


@holds(0.3)
def test_targets_are_met_with_less_travel_where_moves_are_dear(seed):
    costly, moved = travel(seed, move_cost=5.0)
    assert costly.value < 0.02 and moved < travel(seed, move_cost=0.05)[1] / 1.5


@holds(0.8)
def test_targets_keep_to_limits(seed):
    assert travel(seed, limits={"a": (None, 0.8)})[0].value == pytest.approx(0.2, abs=0.02)


def test_a_formula_can_be_maximised():
    result = qb.maximize(
        beam, SQUARE, 25, formula=lambda r: 1 / ratio(r), readings=["a", "b"], seed=0
    )
    assert result.value == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("kind", ["raises", "nan", "scalar"])
def test_a_formula_that_fails_on_draws_does_not_end_the_run(kind):
    def formula(r):
        if kind == "scalar":
            return np.linalg.norm([r["a"] - 1, r["b"] - 0.2])
        if kind == "raises" and (r["a"] < 0).any():
            raise ArithmeticError
        return (np.sqrt(r["a"]) - 1) ** 2 + (r["b"] - 0.2) ** 2

    optimizer = qb.Optimizer(SQUARE, formula=formula, readings=["a", "b"], seed=0)
    assert run(optimizer, 14).recommend().x == pytest.approx([0.6, 0.4], abs=0.05)


def test_a_formula_that_fails_on_a_measurement_loses_nothing(tmp_path):
    options = {"formula": lambda r: r["a"] / r["b"], "readings": ["a", "b"]}
    optimizer = qb.Optimizer(SQUARE, storage=tmp_path / "db", **options)
    with pytest.raises(ValueError, match=r"of trial 0, the formula gave inf.*are recorded"):
        optimizer.tell(optimizer.ask(), {"a": 1, "b": 0})
    with pytest.raises(ValueError, match="of trial 2"):
        optimizer.observe([[0, 0], [1, 1]], {"a": [1, 0], "b": [2, 0]})
    again = qb.Optimizer.load(tmp_path / "db", formula=options["formula"])
    assert [(t.readings["a"], t.value) for t in again.trials] == [(1, None), (1, 0.5), (0, None)]
    again.amend(0, {"b": 4})
    assert again.best().value == 0.25
    with pytest.warns(UserWarning, match="KeyError: 'c'.*only the readings"):
        again.change(formula=lambda r: r["c"])

    with pytest.raises(ValueError, match="raised KeyError") as caught:
        qb.minimize(beam, SQUARE, 5, formula=lambda r: r["c"], readings=["a"])
    assert [trial.readings for trial in caught.value.result.trials] == [{"a": 1, "b": 0}]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"targets": TARGETS}, {}),
        ({"readings": ["a", "b"], "direction": "maximize"}, {"formula": ratio}),
    ],
)
def test_a_reopened_campaign_continues_exactly(tmp_path, options, code):
    whole = run(qb.Optimizer(SQUARE, seed=1, **options, **code), 13)
    first = run(qb.Optimizer(SQUARE, seed=1, storage=tmp_path / "db", **options, **code), 9)
    first.recommend(), first.predict([0, 0])
    run(first, 1)
    run(qb.Optimizer(SQUARE, storage=tmp_path / "db", **code), 1)
    assert run(qb.Optimizer.load(tmp_path / "db", **code), 2).trials == whole.trials
    assert pickle.loads(pickle.dumps(whole)).ask() == whole.ask()
    if code:
        with pytest.raises(ValueError, match="give it again as formula="):
            qb.Optimizer.load(tmp_path / "db")


def test_one_goal_takes_the_place_of_another():
    optimizer = run(qb.Optimizer(SQUARE, formula=ratio, readings=["a", "b"]), 1)
    for goal, value in [
        ({"targets": TARGETS}, 0.6),
        ({"formula": lambda r: r["a"] + 1, "readings": ["a"]}, 2),
        ({"objectives": {"b": "maximize"}}, 0),
    ]:
        optimizer.change(**goal)
        assert optimizer.trials[0].value == pytest.approx(value)


def test_an_optimiser_whose_formula_refers_to_it_is_freed():
    owner = []
    owner.append(qb.Optimizer(SQUARE, formula=lambda r, _=owner: r["a"], readings=["a"]))
    alive = weakref.ref(owner[0])
    del owner
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": {}}, "0 entries"),
        ({"targets": {"a": "1"}}, "expected a number"),
        ({"targets": {"a": (1, 0)}}, "weight"),
        ({"targets": {"a": (1, 2, 3)}}, r"\(target, weight\)"),
        ({"targets": TARGETS, "direction": "maximize"}, "cannot be maximised"),
        ({"formula": ratio}, "names that formula takes"),
        ({"formula": ratio, "readings": "ab"}, "names that formula takes"),
        ({"formula": "a / b", "readings": ["a"]}, "a function"),
        ({"readings": ["a"]}, "no formula"),
    ],
)
def test_bad_goals_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(SQUARE, **options)
