import copy
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.campaigns import BOX, bowl, run

import quadrabo as qb
from quadrabo._campaign.view import View


def test_a_wrong_sign_is_amended_and_stays_on_record(tmp_path):
    optimizer = run(qb.Optimizer(BOX, seed=0, storage=tmp_path / "run.db"), bowl, 20)
    other, best = qb.Optimizer.load(tmp_path / "run.db"), optimizer.best()
    trial = optimizer.ask(at=[2, 10, 5])
    optimizer.tell(trial, -bowl(trial.x), note="night")
    assert other.best() == trial and trial.reason == "given"
    optimizer.amend(trial, bowl(trial.x))
    assert (trial.value, trial.note) == (bowl(trial.x), "night")
    assert other.best() == best == optimizer.best()
    assert other.predict(trial.x)[0] == pytest.approx(trial.value, abs=0.05)
    (event,) = View(qb.Optimizer.load(tmp_path / "run.db")).events
    assert (event["trial"], event["before"]["value"]) == (20, -trial.value)


def test_amend_replaces_only_what_is_given():
    optimizer = qb.Optimizer(BOX, limits={"loss": (0, 1)})
    trial = optimizer.ask()
    optimizer.tell(trial, {"value": 1, "loss": 2}, sd=0.1, constraints={"c": -1}, time=5)
    optimizer.amend(trial, {"loss": 0.5})
    optimizer.amend(trial, sd={"loss": 0.2}, note="late")
    assert (trial.readings, trial.sd) == ({"value": 1, "loss": 0.5}, {"value": 0.1, "loss": 0.2})
    assert (trial.constraints, trial.time, optimizer.best().note) == ({"c": -1}, 5, "late")
    optimizer.amend(trial, None)
    assert (trial.state, trial.readings) == ("failed", {"loss": 0.5})
    optimizer.amend(trial, 3)
    assert (trial.state, trial.value, trial.reason) == ("complete", 3, "opening")
    for told, message in [({"value": {"los": 1}}, "did you mean"), ({}, "nothing to change")]:
        with pytest.raises(ValueError, match=message):
            optimizer.amend(trial, **told)


def test_an_amended_setting_moves_the_costs_and_the_position():
    optimizer = qb.Optimizer([(0, 10)], x0=[0], move_cost=1)
    for x in (2, 5):
        optimizer.tell(optimizer.ask(at=[x]), x)
    optimizer.amend(0, x=[3])
    assert [trial.cost for trial in optimizer.trials] == [3, 2] and optimizer.position == [5]
    optimizer.amend(1, x=[7])
    assert optimizer.result().cost_sum == 7 and optimizer.position == [7]


def test_a_discarded_trial_is_as_if_it_never_was(tmp_path):
    path = tmp_path / "run.db"
    qb.minimize(bowl, BOX, 15, seed=0, storage=path)
    optimizer = qb.Optimizer.load(path)
    optimizer.discard(best := optimizer.best(), note="loose cable")
    assert (best.state, best.value, best.note) == ("discarded", None, "loose cable")
    assert optimizer.best().id != best.id and len(optimizer.result().objectives) == 14
    kept = [trial for trial in optimizer.trials if trial != best]
    direct = qb.Optimizer(BOX)
    direct.observe([trial.x for trial in kept], [trial.value for trial in kept])
    np.testing.assert_array_equal(optimizer.predict(best.x), direct.predict(best.x))
    assert len(qb.minimize(bowl, BOX, 15, storage=path).trials) == 16
    optimizer.amend(best)
    assert best.state == "complete" and best.value == bowl(best.x)


def test_discarding_a_pending_trial_leaves_the_position_in_doubt():
    optimizer = run(qb.Optimizer(BOX, seed=0), bowl, 3)
    trial = optimizer.ask()
    with pytest.warns(UserWarning, match="set_position"):
        optimizer.discard(trial)
    with pytest.raises(ValueError, match="discarded"):
        optimizer.tell(trial, 1)
    assert trial.state == "discarded" and not np.array_equal(optimizer.ask().x, trial.x)


def test_a_mistyped_constraint_goes_with_its_trial():
    optimizer = qb.Optimizer(BOX)
    optimizer.tell(optimizer.ask(), 1, constraints={"haet": -1})
    optimizer.amend(0, constraints={"haet": None, "heat": -1})
    optimizer.tell(optimizer.ask(), 2, constraints={"heat": -1})
    assert optimizer.best().id == 0


def test_steps_and_costs_count_from_a_position_that_was_set(tmp_path):
    space, path = {"a": (0, 10), "b": (0, 10)}, tmp_path / "run.db"
    optimizer = qb.Optimizer(space, x0={"a": 1, "b": 1}, max_step=0.5, move_cost=1, storage=path)
    run(optimizer, lambda x: x["a"], 3)
    b = optimizer.position["b"]
    qb.Optimizer.load(path).set_position({"a": 8})
    assert optimizer.position == {"a": 8, "b": b}
    with pytest.raises(ValueError, match="max_step"):
        optimizer.ask(at={"a": 7, "b": b})
    trial = optimizer.ask()
    assert abs(trial.x["a"] - 8) <= 0.5
    optimizer.tell(trial, 1, x={"a": 8.25, "b": b})
    assert trial.cost == 0.25 and qb.Optimizer(space).position is None


def test_another_x0_on_reopening_is_the_new_position(tmp_path):
    path = tmp_path / "run.db"
    optimizer = qb.Optimizer([(0, 10)], x0=[8], max_step=0.5, storage=path)
    optimizer.tell(optimizer.ask(at=[8.5]), 1)
    assert qb.Optimizer.load(path, x0=np.array([8.0])).position == [8.5]
    before, moved = path.read_bytes(), qb.Optimizer.load(path, x0=[2])
    assert moved.position == [2] and path.read_bytes() == before
    assert abs(moved.ask().x[0] - 2) <= 0.5 and abs(optimizer.ask().x[0] - 2) <= 1


@pytest.mark.parametrize(
    ("at", "message"),
    [([3, 0], "bounds"), ([0.5, 1.5], "legal value"), ([1, 3], "linear"), ([0.5], "2")],
)
def test_a_setting_of_ones_own_must_be_legal(at, message):
    optimizer = qb.Optimizer([(0, 1), qb.Integer(0, 3)], linear_constraints=[([1, 1], "<=", 3)])
    for call in (lambda: optimizer.ask(at=at), lambda: optimizer.route(at)):
        with pytest.raises(ValueError, match=message):
            call()
    assert not optimizer.trials


LEVELS = [1, 2, 5, 10, 11]
SETTINGS = st.tuples(st.floats(0, 9), st.integers(0, 20), st.sampled_from(LEVELS))


@given(SETTINGS, SETTINGS, st.floats(0.3, 9), st.floats(1, 9), st.floats(5, 9))
def test_a_route_is_legal_and_no_shorter_one_is(start, goal, a, b, c):
    space = [(0, 9), qb.Integer(0, 20), qb.Levels(LEVELS)]
    optimizer = qb.Optimizer(space, x0=start, max_step=[a, b, c])
    route, reached, hops = optimizer.route(goal), {start[2]}, 0
    while goal[2] not in reached:
        reached = {to for at, to in itertools.product(reached, LEVELS) if abs(to - at) <= c}
        hops += 1
    ways = np.abs(np.subtract(goal, start))
    assert len(route) == max(
        np.ceil(ways[0] / a - 1e-9), ways[0] > 0, np.ceil(ways[1] / int(b)), hops
    )
    assert not optimizer.trials
    for x in route:
        optimizer.ask(at=x)
    assert tuple(optimizer.position) == goal


def test_a_held_knob_stays_in_routes_and_recommendations():
    optimizer = qb.Optimizer(BOX, seed=0, x0=[-1, 9, 4], max_step=[0.1, 0, 0.1])
    points = np.random.default_rng(0).uniform(*np.transpose(BOX), (40, 3))
    optimizer.observe(points, list(map(bowl, points)))
    np.testing.assert_allclose(optimizer.recommend().x, [1, 9, 0], atol=0.1)
    with pytest.raises(ValueError, match="max_step is 0"):
        optimizer.route([0, 8, 0])


def test_a_trial_belongs_to_its_campaign(tmp_path):
    first, second = qb.Optimizer(BOX, seed=0, storage=tmp_path / "a.db"), qb.Optimizer(BOX, seed=0)
    trial, own = first.ask(), second.ask()
    for call in (lambda: second.tell(trial, 1), lambda: second.discard(trial)):
        with pytest.raises(ValueError, match="another campaign"):
            call()
    qb.Optimizer.load(tmp_path / "a.db").tell(trial, 1)
    copy.deepcopy(second).tell(own, 1)
    assert first.best().value == 1 and own.state == "pending"
