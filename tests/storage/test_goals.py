"""Every kind of goal is stored, and can take the place of every other."""

import itertools

import numpy as np
import pytest

import quadrabo as qb

SQUARE = [(0, 1)] * 2


def ratio(readings):
    return readings["a"] / readings["b"]


GOALS = {
    "direction": {"direction": "maximize"},
    "objective": {"objectives": {"b": "maximize"}},
    "trade-off": {"objectives": {"b": "minimize", "a": "maximize"}},
    "targets": {"targets": {"a": 0.3, "b": (1100, 0.01)}},
    "other targets": {"targets": {"b": 1500, "a": 0.1}},
    "formula": {"formula": ratio, "readings": ["a", "b"]},
}


def started(path, goal):
    optimizer = qb.Optimizer(SQUARE, seed=0, storage=path, **GOALS[goal])
    x, y = np.random.default_rng(0).random((2, 15))
    optimizer.observe(np.c_[x, y], {"value": x * y, "a": x**2, "b": 1000 + 900 * y})
    optimizer.set_position([0, 0])  # which stores the models
    return optimizer


def code(goal):
    return {"formula": ratio} if goal == "formula" else {}


def answers(optimizer):
    return [trial.value for trial in optimizer.trials], optimizer.recommend().x.tolist()


@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(GOALS, 2)))
def test_after_a_change_or_a_reopening_it_is_as_if_it_had_been_the_goal(tmp_path, old, new):
    given = GOALS[new]
    if new == "direction":
        given = dict.fromkeys(GOALS[old]) | given
    elif new == "formula":
        given = given | {"direction": "minimize"}
    expected = answers(started(tmp_path / "direct.db", new))

    optimizer = started(path := tmp_path / "changed.db", old)
    bystander = qb.Optimizer.load(path, **code(old))
    optimizer.change(**given)
    assert answers(optimizer) == answers(qb.Optimizer.load(path, **code(new))) == expected
    if new == "formula":
        with pytest.raises(ValueError, match="formula="):
            bystander.ask()
    else:
        assert answers(bystander) == expected

    if "direction" not in given:  # only `change` turns a campaign round
        started(path := tmp_path / "reopened.db", old)
        optimizer = qb.Optimizer.load(path, **code(old) | dict.fromkeys(code(old)) | given)
        optimizer.set_position([0, 0])
        assert answers(optimizer) == answers(qb.Optimizer.load(path)) == expected


def test_a_change_by_one_that_kept_its_goal_leaves_the_file_s_goal_alone(tmp_path):
    first = started(path := tmp_path / "run.db", "objective")
    second = qb.Optimizer.load(path, objectives=None)
    second.set_position([0, 0])
    first.change(budget=50)
    assert qb.Optimizer.load(path).best() == second.best()
