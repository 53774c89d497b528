"""`recommend(changes=, keep=)`, `changed`, `alternatives` and `max_changes`, with other options."""

import math

import numpy as np
import pytest
from support.campaigns import run
from support.few import SPACE, X0, changes, loss, noisy, surveyed

import quadrabo as qb


@pytest.fixture(scope="module")
def known():
    return surveyed(noisy(loss, 0.002))


def test_a_plain_recommendation_changes_what_matters(known):
    answer = known.recommend()
    assert answer.changed == changes(answer.x) == ["a", "b", "mode"]
    assert loss(answer.x) < 0.02 and 0 <= answer.potential < 0.1


@pytest.mark.parametrize(
    ("asked", "changed"),
    [
        ({"changes": 0}, []),
        ({"changes": 1}, ["a"]),
        ({"changes": 2}, ["a", "b"]),
        ({"changes": 100}, ["a", "b", "mode"]),
        ({"keep": 0.5}, ["a"]),
        ({"keep": 0.8}, ["a", "b"]),
        ({"keep": 0.95}, ["a", "b", "mode"]),
        ({"keep": 0.95, "changes": 2}, ["a", "b"]),
    ],
)
def test_the_changes_that_gain_most_stay(known, asked, changed):
    answer = known.recommend(**asked)
    assert answer.changed == changes(answer.x) == changed
    assert answer.gain == pytest.approx(1 - loss(answer.x), abs=0.03)
    assert answer.potential > loss(answer.x) - 0.03  # it counts the changes that were left out


def test_alternatives_are_the_choices_that_lose_little(known):
    assert known.recommend().alternatives == {"mode": ["fast", "quick"], "f": [False, True]}


@pytest.mark.parametrize(
    "asked",
    [{"changes": each} for each in (-1, 1.5, "2")]
    + [{"keep": each} for each in (0, 95, -0.5, math.nan, "most")],
)
def test_bad_values_are_refused_by_name(known, asked):
    with pytest.raises(ValueError, match=next(iter(asked))):
        known.recommend(**asked)


def test_changes_are_counted_from_x0():
    optimizer = surveyed(rows=10, x0=None)
    assert optimizer.recommend().changed == []
    for asked in ({"changes": 1}, {"keep": 0.9}):
        with pytest.raises(ValueError, match="needs x0"):
            optimizer.recommend(**asked)
    with pytest.raises(ValueError, match="needs x0"):
        qb.Optimizer(SPACE, max_changes=2)
    for bad in (0, 1.5):
        with pytest.raises(ValueError, match="max_changes"):
            qb.Optimizer(SPACE, x0=X0, max_changes=bad)


def test_a_change_that_only_keeps_a_limit_stays():
    def measure(x):
        return {"value": loss(x), "heat": x["a"] + x["c"]}

    answer = surveyed(measure, limits={"heat": (None, 1)}).recommend(keep=0.95)
    assert answer.changed == ["a", "b", "mode", "c"] and measure(answer.x)["heat"] < 1.01


def test_rules_hold_in_simple_settings_and_in_alternatives():
    rules = ["a < 0.5 or f", "mode != 'quick'"]
    with pytest.warns(UserWarning, match="break"):
        optimizer = surveyed(rules=rules)
    answer = optimizer.recommend(keep=0.95)
    assert answer.changed == ["a", "b", "mode", "f"]
    assert answer.alternatives == {"mode": ["fast"], "f": [True]}
    one = optimizer.recommend(changes=1)
    assert len(one.changed) == 1 and (one.x["a"] < 0.5 or one.x["f"])


def test_a_context_is_no_change():
    space = SPACE | {"room": qb.Context(0, 1)}
    optimizer = surveyed(lambda x: loss(x) + x["room"], space)
    answer = optimizer.recommend({"room": 0.9}, changes=1)
    assert answer.changed == ["a"] and answer.x["room"] == 0.9


def test_targets_are_met_with_few_changes():
    optimizer = surveyed(lambda x: {"u": x["a"], "v": x["c"]}, targets={"u": 0.8, "v": 0.5})
    answer = optimizer.recommend(keep=0.95)
    assert answer.changed == ["a"] and answer.x["a"] == pytest.approx(0.8, abs=0.03)


def test_a_front_takes_a_number_of_changes_and_no_share():
    objectives = {"loss": "minimize", "cost": "minimize"}
    optimizer = surveyed(lambda x: {"loss": loss(x), "cost": x["a"]}, objectives=objectives)
    answer = optimizer.recommend(changes=1, weights={"loss": 1, "cost": 0.01})
    assert answer.changed == ["a"] and math.isnan(answer.potential)
    with pytest.raises(ValueError, match="one objective"):
        optimizer.recommend(keep=0.9)


@pytest.mark.parametrize("options", [{}, {"max_step": 0.2}, {"max_step": 0.2, "safe": True}])
def test_no_suggestion_passes_max_changes(options):
    x0 = np.full(5, 0.3)
    optimizer = qb.Optimizer(
        [(0, 1)] * 5, x0=x0, max_changes=2, limits={"heat": (None, 1)}, seed=0, **options
    )
    run(optimizer, lambda x: {"value": ((x - 0.6) ** 2).sum(), "heat": x[0]}, 25)
    xs = np.array([t.x for t in [*optimizer.trials, *optimizer.ask_batch(3)]])
    assert (xs != x0).sum(axis=1).max() == 2
    assert np.abs(np.diff(xs, axis=0)).max() <= options.get("max_step", 1)
    assert 1 <= len(optimizer.recommend(changes=4).changed) <= 2
    assert len(optimizer.recommend(changes=1).changed) <= 1
