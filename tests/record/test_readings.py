import copy
import datetime
import math
import time

import numpy as np
import pytest
from support.campaigns import BOX, bowl

import quadrabo as qb

GOALS = {"objectives": {"charge": "maximize"}, "limits": {"loss": (None, 80), "energy": (98, 102)}}
GOOD = {"charge": 3.1, "loss": 41, "energy": 100.2}


@pytest.fixture(params=["memory", "file"])
def machine(request, tmp_path):
    storage = tmp_path / "run.db" if request.param == "file" else None
    optimizer = qb.Optimizer(BOX, seed=0, storage=storage, **GOALS)
    yield optimizer
    again = qb.Optimizer.load(storage) if storage else copy.deepcopy(optimizer)
    assert again.trials == optimizer.trials
    assert [t.time for t in again.trials] == [t.time for t in optimizer.trials]


def test_a_trial_keeps_all_that_was_told(machine):
    trial = machine.ask()
    assert trial.reason == "opening" and trial.time == pytest.approx(time.time(), abs=60)
    machine.tell(trial, GOOD | {"humidity": 0.4}, sd={"charge": 0.05}, note="=é\n", time=1.7e9)
    assert (trial.value, trial.readings) == (3.1, GOOD | {"humidity": 0.4})
    assert (trial.sd, trial.note, trial.time) == ({"charge": 0.05}, "=é\n", 1.7e9)
    assert machine.trials[0] == trial == machine.best()

    when = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
    machine.tell(other := machine.ask(), GOOD | {"charge": (4, 0.5), "note": "pair"}, time=when)
    assert (other.value, other.sd, other.note) == (4, {"charge": 0.5}, "pair")
    assert other.time == when.timestamp() and machine.best() == other


def test_limits_include_their_ends_and_need_a_reading(machine):
    told = [{"loss": 80, "energy": 98}, {"loss": 80.1}, {"energy": 97.9}, {"loss": None}]
    for charge, readings in enumerate([*told, {"loss": math.inf}, {"charge": None}]):
        machine.tell(machine.ask(), GOOD | {"charge": charge} | readings)
    assert machine.best().id == 0 and {trial.state for trial in machine.trials} == {"complete"}
    assert machine.trials[-1].value is None and machine.trials[-2].readings["loss"] == math.inf


@pytest.mark.parametrize("value", [None, math.nan, {"charge": math.inf, "loss": 200}])
def test_a_failed_trial_says_why(machine, value):
    machine.tell(first := machine.ask(), value)
    machine.tell(second := machine.ask(), value, reason="interlock")
    assert (first.state, first.reason) == ("failed", "no value was measured")
    assert (second.state, second.value, second.reason) == ("failed", None, "interlock")


@pytest.mark.parametrize(
    ("value", "told", "message"),
    [
        ({"chrage": 3, "loss": 1, "energy": 99}, {}, "did you mean 'charge'"),
        (3.1, {}, "'loss' is missing"),
        (GOOD | {"loss": "low"}, {}, "reading 'loss'"),
        (GOOD | {3: 1}, {}, "a name"),
        (GOOD, {"sd": -1}, "sd of 'charge' is -1"),
        (GOOD, {"sd": {"loss": math.inf}}, "sd of 'loss'"),
        (GOOD, {"sd": {"los": 1}}, "did you mean 'loss'"),
        (GOOD, {"note": 5}, "note"),
        (GOOD, {"note": "\ud800"}, "note"),
        (GOOD, {"time": "noon"}, "time"),
        (GOOD | {str(n): 0 for n in range(2000)}, {}, "the limit is 1,024"),
    ],
)
def test_a_slip_changes_nothing(machine, value, told, message):
    trial = machine.ask()
    with pytest.raises(ValueError, match=message):
        machine.tell(trial, value, **told)
    assert trial.state == "pending" and not trial.readings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objectives": {"a": "maximize"}, "direction": "minimize"}, "leave out direction"),
        ({"objectives": {"a": "max"}}, r"objectives\['a'\]"),
        ({"objectives": ["a"]}, "a dict"),
        ({"objectives": {}}, "0 entries"),
        ({"limits": {"a": 80}}, "low, high"),
        ({"limits": {"a": (2, 1)}}, "lower end first"),
        ({"limits": {"a": (math.nan, 1)}}, "lower end first"),
        ({"limits": {str(n): (0, 1) for n in range(257)}}, "256"),
    ],
)
def test_bad_goals_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(BOX, **options)


def test_observe_takes_columns_rows_and_frames(machine):
    import pandas as pd

    xs, columns = (
        [[0, 1, 2]] * 3,
        {"charge": [1, None, math.nan], "loss": [5] * 3, "energy": [99] * 3},
    )
    machine.observe(xs, columns, sd={"loss": 2}, note=["a", None, "c"], time=[1, 2, 3])
    shown = [(t.state, t.value, t.sd, t.note, t.time, t.reason) for t in machine.trials]
    assert shown == [
        ("complete", 1, {"loss": 2}, "a", 1, "observed"),
        ("complete", None, {"loss": 2}, None, 2, "observed"),
        ("failed", None, {"loss": 2}, "c", 3, "no value was measured"),
    ]
    machine.observe(xs[:2], [GOOD, None])
    machine.observe(xs[:1], pd.DataFrame([GOOD]))
    assert [t.readings for t in machine.trials[3:]] == [GOOD, {}, GOOD]
    with pytest.raises(ValueError, match="'energy' is missing"):
        machine.observe(xs, {"charge": [1] * 3, "loss": [1] * 3})


def test_a_run_keeps_to_a_limit_with_two_sides():
    def measure(x):
        return {"value": bowl(x), "energy": 100 + x[1]}

    result = qb.minimize(measure, BOX, 50, seed=0, limits={"energy": (105, 106)})
    assert result.value == pytest.approx(0.4, abs=0.05) and 5 <= result.x[1] <= 6


def test_a_caught_error_is_the_reason_and_its_cost_is_unknown():
    result = qb.minimize(lambda x: {}["beam"], BOX, 2, catch=KeyError, move_cost="observed")
    assert [(t.reason, t.cost) for t in result.trials] == [("KeyError: 'beam'", None)] * 2


def test_each_row_has_its_own_noise_as_in_a_dense_gp(rng):
    features = qb.FourierFeatures(qb.SquaredExponential(0.3), 1, tol=1e-12)
    x, y, sd = rng.random((90, 1)), rng.normal(size=90), rng.choice([0, 0.05, 3], 90)
    probes = np.linspace(0, 1, 7)[:, None]

    def kernel(a, b):
        return np.exp(-((a - b.T) ** 2) / (2 * 0.3**2))

    solved = np.linalg.solve(kernel(x, x) + np.diag(np.maximum(sd, 0.1) ** 2), kernel(x, probes))
    expected = y @ solved, np.sqrt(1 - np.sum(kernel(x, probes) * solved, axis=0))
    optimizer = qb.Optimizer([(0, 1)], features=features, noise=0.1)
    optimizer.observe(x[:85], y[:85], sd=sd[:85])
    optimizer.observe(x[85:], y[85:], sd=sd[85:])
    np.testing.assert_allclose(optimizer.predict(probes), expected, atol=1e-7)


def test_an_sd_is_only_a_floor(rng):
    x = rng.random((200, 1))
    optimizer = qb.Optimizer([(0, 1)])
    optimizer.observe(x, 5 * x[:, 0] + rng.normal(0, 0.5, 200), sd=0.3)
    assert optimizer.summary().noise == pytest.approx(0.4, rel=0.25)
