"""The best trials in a context, and the tables that a notebook shows."""

import re
from html import escape

import pytest
from support.few import noisy, surveyed

import quadrabo as qb

TEXT = '<img src="x">&$a$'


def rooms(**options):
    optimizer = qb.Optimizer({"a": (0, 1), "room": qb.Context(0, 100)}, **options)
    xs = {"a": [0.1, 0.2, 0.3, 0.4, 0.5], "room": [10, 12, 50, 52, 90]}
    optimizer.observe(xs, {"value": [1, 2, 6, 5, 9], "heat": [3, 2, 1, 4, 20]})
    return optimizer


def test_the_best_trial_near_a_context():
    optimizer = rooms(limits={"heat": (None, 10)})
    assert optimizer.best().id == 0
    assert [optimizer.best(context={"room": room}).id for room in (12, 50, 40)] == [0, 3, 3]
    assert [trial.id for trial in optimizer.front(context={"room": 50})] == [3]
    with pytest.raises(ValueError, match=r"near the context .* trial 4 breaks the limit"):
        optimizer.best(context={"room": 90})
    with pytest.raises(ValueError, match="no trial at or near"):
        optimizer.best(context={"room": -50})
    assert optimizer.front(context={"room": 90}) == []
    with pytest.raises(ValueError, match="the present value of each"):
        optimizer.best(context={"hall": 1})


def test_the_front_near_a_context():
    optimizer = rooms(objectives={"value": "minimize", "heat": "minimize"})
    assert [trial.id for trial in optimizer.front()] == [0, 1, 2]
    assert [trial.id for trial in optimizer.front(context={"room": 50})] == [3, 2]
    assert optimizer.best("heat", context={"room": 10}).id == 1


def cells(thing):
    page = thing._repr_html_()
    assert set(re.findall(r"<(\w+)", page)) <= {"div", "p", "b", "table", "tr", "th", "td"}
    return re.findall(r"<t[hd][^>]*>([^<]*)<", page)


def test_a_notebook_shows_users_text_as_text():
    space = {TEXT: qb.Choice([f"{TEXT}1", f"{TEXT}2"]), "a": (0, 1)}
    options = {"objectives": {f"{TEXT}3": "minimize"}, "x0": {TEXT: f"{TEXT}1", "a": 0}, "seed": 0}
    result = qb.minimize(lambda x: -x["a"], space, 8, confirm=2, **options)
    optimizer = qb.Optimizer(space, **options)
    assert "none" in cells(optimizer) and "no trial is feasible" in cells(optimizer.result())
    optimizer.tell(optimizer.ask(), 2.5)
    assert "2.5 in trial 0" in cells(optimizer) and "The budget is spent." in cells(result)
    for thing in (optimizer, result, result.recommendation):
        assert escape(TEXT) in cells(thing)


def test_a_notebook_shows_the_changed_knobs_first():
    shown = cells(surveyed(noisy(lambda x: -x["g"], 0.01), rows=40).recommend(changes=1))
    assert shown[shown.index("Knob") + 4 :][:3] == ["g", "1", "yes"] and "Potential" in shown


def test_a_notebook_shows_many_listed_knobs_and_a_front():
    optimizer = qb.Optimizer([(0, 1)] * 14, objectives={"u": "minimize", "v": "maximize"}, seed=0)
    optimizer.tell(optimizer.ask(), {"u": 1, "v": 2})
    optimizer.tell(optimizer.ask(), None)
    optimizer.ask()
    assert {"x11", "failed", "pending", "minimize u and maximize v"} < set(cells(optimizer))
    assert "x12" not in cells(optimizer) and "x13" in cells(optimizer.recommend())
