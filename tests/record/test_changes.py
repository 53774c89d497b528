import pickle

import numpy as np
import pytest
from support.campaigns import run

import quadrabo as qb

SPACE = {"a": (0, 1), "n": qb.Integer(1, 5), "mode": qb.Choice(["x", "y", "z"])}


def loss(x):
    return (
        (x["a"] - 1.4) ** 2 + 0.1 * (x["n"] - 2) ** 2 + {"x": 0, "y": 1, "z": 2, "w": -1}[x["mode"]]
    )


@pytest.fixture
def campaign(tmp_path):
    """Afterward, one that was open all along, a reopened one and a copy must agree with it."""
    optimizer = run(qb.Optimizer(SPACE, seed=0, storage=tmp_path / "run.db"), loss, 25)
    watcher = qb.Optimizer.load(tmp_path / "run.db")
    yield optimizer
    for other in (
        watcher,
        qb.Optimizer.load(tmp_path / "run.db"),
        pickle.loads(pickle.dumps(optimizer)),
    ):
        assert other.trials == optimizer.trials and other.position == optimizer.position
        assert other.recommend() == optimizer.recommend()


def test_a_widened_range_is_searched(campaign):
    before, pending = [trial.x for trial in campaign.trials], campaign.ask()
    campaign.change(space=SPACE | {"a": (0, 2)})
    campaign.tell(pending, loss(pending.x))
    assert pending.state == "complete" and [trial.x for trial in campaign.trials[:25]] == before
    assert run(campaign, loss, 10).best().x["a"] == pytest.approx(1.4, abs=0.05)


def test_after_narrowing_old_rows_teach_but_cannot_win(campaign):
    campaign.change(space=SPACE | {"a": (0.2, 0.45), "mode": qb.Choice(["z", "y"])})
    advice = campaign.recommend()
    assert advice.x == {"a": pytest.approx(0.45), "n": 2, "mode": "y"}
    assert advice.mean == pytest.approx(loss(advice.x), abs=0.1)
    assert any(trial.x["mode"] == "x" for trial in campaign.trials)
    for trial in [*run(campaign, loss, 5).trials[25:], campaign.best()]:
        assert trial.x["a"] <= 0.45 and trial.x["mode"] != "x"


def test_a_choice_and_a_knob_are_added(campaign):
    space = SPACE | {"mode": qb.Choice(["w", "x", "y", "z"]), "b": (-1, 1)}
    campaign.change(space=space, fill={"b": 0.25})
    assert {trial.x["b"] for trial in campaign.trials} == {0.25} and campaign.position["b"] == 0.25
    best = run(campaign, lambda x: loss(x) + x["b"], 25).best()
    assert best.x["mode"] == "w" and best.x["b"] < -0.9


def test_a_removed_knob_is_fixed_and_can_come_back(campaign, tmp_path):
    campaign.set_position({"n": 4, "mode": "y"})
    campaign.change(space={"a": (0, 1)})
    assert campaign.predict({"a": 0.9})[0] == pytest.approx(0.25 + 0.4 + 1, abs=0.1)
    assert {(t.x["n"], t.x["mode"]) for t in run(campaign, loss, 3).trials[25:]} == {(4, "y")}
    assert qb.Optimizer({"a": (0, 1)}, storage=tmp_path / "run.db").best().x["n"] == 4
    campaign.change(space=SPACE)
    assert campaign.best().x["n"] == 2


def test_a_knob_changes_its_kind(campaign):
    campaign.change(space=SPACE | {"n": qb.Choice([5, 2]), "a": qb.Levels([0.1, 0.5, 1])})
    assert campaign.recommend().x == {"a": 1, "n": 2, "mode": "x"}
    campaign.change(space=SPACE)
    assert campaign.best().value == min(trial.value for trial in campaign.trials)


def test_options_change(campaign):
    highest = max(campaign.trials, key=lambda trial: trial.value)
    campaign.change(direction="maximize", max_step={"a": 0.01})
    a = campaign.position["a"]
    assert campaign.best() == highest and abs(campaign.ask().x["a"] - a) <= 0.01
    campaign.change(objectives={"value": "minimize"}, limits={"value": (1, None)})
    assert campaign.best().value == min(t.value for t in campaign.trials[:25] if t.value >= 1)
    campaign.change(x0={"a": 0.5, "n": 1, "mode": "z"}, limits=None)
    assert campaign.position == {"a": 0.5, "n": 1, "mode": "z"}
    with pytest.warns(UserWarning, match="25 complete trials have no reading of 'heat'"):
        campaign.change(limits={"heat": (0, 1)})


def test_another_reading_becomes_the_objective():
    optimizer = qb.Optimizer([(0, 1)], objectives={"a": "minimize"})
    optimizer.observe([0.1, 0.5, 0.9], {"a": [1, 2, 3], "b": [5, 7, 6]})
    optimizer.change(objectives={"b": "maximize"})
    assert [trial.value for trial in optimizer.trials] == [5, 7, 6] and optimizer.best().id == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": SPACE | {"b": (0, 1)}}, r"\['b'\] are new.*fill"),
        ({"space": SPACE | {"b": (0, 1)}, "fill": {"b": "high"}}, "knob 'b'"),
        ({"space": SPACE, "fill": {"a": 1}}, "not among the added"),
        ({"fill": {"a": 1}}, "no space"),
        ({"space": list(SPACE.values())}, "a dict"),
        ({"space": SPACE | {"mode": (0, 1)}}, "earlier value of knob 'mode'"),
        ({"space": SPACE | {"a": (2, 1)}}, "knob 'a'"),
        ({"linear_constraints": [({"a": 1}, ">=", 2)]}, "cannot be met"),
        ({"space": SPACE | {"a": (5, 6)}, "max_step": {"a": 0}}, "no legal setting"),
        ({"objectives": {"valeu": "minimize"}}, "did you mean 'value'"),
        ({"x0": {"a": 2, "n": 1, "mode": "x"}}, "x0 of knob 'a'"),
        ({"bugdet": 5}, "did you mean 'budget'"),
        ({}, "nothing"),
    ],
)
def test_a_bad_change_changes_nothing(campaign, tmp_path, change, message):
    before, trials = (tmp_path / "run.db").read_bytes(), list(campaign.trials)
    with pytest.raises(ValueError, match=message):
        campaign.change(**change)
    assert (tmp_path / "run.db").read_bytes() == before and campaign.trials == trials


def test_a_knob_left_outside_its_bounds_walks_back():
    optimizer = qb.Optimizer([(0, 10), qb.Integer(0, 20)], x0=[9, 20], max_step=[1, 2.5])
    with pytest.warns(UserWarning, match="lead it back"):
        optimizer.change(space=[(0, 5), qb.Integer(0, 9)])
    settings = np.array([[9, 20], *(t.x for t in run(optimizer, sum, 8).trials)])
    assert (np.abs(np.diff(settings, axis=0)) <= [1 + 1e-12, 2.5]).all()
    assert (settings[-1] <= [5, 9]).all()
    assert (settings[:, 1] % 1 == 0).all()


def test_a_listed_space_grows_and_shrinks_at_its_end():
    optimizer = run(qb.Optimizer([(0, 1)], seed=0), sum, 3)
    optimizer.change(space=[(0, 1), (0, 5)], fill=[2])
    optimizer.change(space=[(0, 1)])
    optimizer.observe([[0.5]], [-1])
    assert list(optimizer.best().x) == [0.5, 2] and optimizer.ask().x[1] == 2


def test_levels_are_exact_and_have_distances():
    space = {"n": qb.Levels([10, 1, 2, 5]), "r": qb.Levels([0.1, 1e-3, 1e-5], log=True)}
    start = {"n": 10, "r": 0.1}
    result = qb.minimize(
        lambda x: abs(x["n"] - 2) + abs(np.log10(x["r"]) + 3), space, 40,
        seed=0, noise=0, x0=start, max_step={"n": 5}, move_cost={"n": 0.01},
    )  # fmt: skip
    ns = [trial.x["n"] for trial in result.trials]
    assert result.x == {"n": 2, "r": 1e-3} and {type(n) for n in ns} == {int}
    assert np.abs(np.diff(ns)).max() <= 5
    assert result.cost_sum == pytest.approx(0.01 * np.abs(np.diff(ns)).sum())
    for knob, options in [([1, 1], {}), (["a"], {}), ([], {}), ([1, 2, 9], {"max_step": 3})]:
        with pytest.raises(ValueError, match="knob 0"):
            qb.Optimizer([qb.Levels(knob)], **options)
