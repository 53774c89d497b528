"""Repeats, time limits, confirmations and the last move of `minimize`."""

import itertools
import math
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from scipy import stats

import quadrabo as qb
from quadrabo._campaign import clock
from quadrabo._campaign.confirmation import difference

SPACE = [(0, 1)] * 2


def bowl(x):
    return float(((np.asarray(x) - [0.7, 0.3]) ** 2).sum())


class Machine:
    """A noisy bowl around (0.7, 0.3), on which each measurement takes a simulated second."""

    def __init__(self, noise=0.01):
        self.visits, self.noise, self.rng = [], noise, np.random.default_rng(0)

    def __call__(self, x):
        self.visits.append(np.array(x))
        return bowl(x) + self.noise * self.rng.normal()

    def longest_move(self):
        return np.abs(np.diff(self.visits, axis=0)).max()


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(clock, "monotonic", lambda: float(len(machine.visits)))
    return machine


def replay(*outcomes, repeats=None, **options):
    """The one trial of a run in which `f` returns these, and how many it had left."""
    left = list(outcomes)
    result = qb.minimize(lambda x: left.pop(0), SPACE, 1, repeats=repeats or len(left), **options)
    return result.trials[0], len(left)


def test_repeats_give_the_mean_and_its_sd():
    values = [3.0, 1.5, 4.0, 2.0]
    trial, _ = replay(*values)
    assert trial.value == np.mean(values) and trial.sd == pytest.approx(
        {"value": stats.sem(values)}
    )


def test_each_reading_is_averaged_over_the_calls_that_measured_it():
    trial, _ = replay(
        ({"value": (1, 3), "loss": None, "t": 7, "note": "wet"}, 5),
        ({"value": (2, 3), "loss": 2, "note": "wet"}, 0),
        ({"value": (3, 3), "loss": 4, "note": "dry"}, 1),
        limits={"loss": (None, 3.5)},
        move_cost="observed",
    )
    assert trial.readings == {"value": 2, "loss": 3, "t": 7}
    assert trial.sd == pytest.approx({"value": 3 / math.sqrt(3), "loss": 1})
    assert (trial.cost, trial.note) == (6, "wet; dry")


def test_f_may_reuse_its_result_and_alter_its_argument():
    out, seen = {"value": 0}, []

    def f(x):
        seen.append(x.copy())
        x += 1
        out["value"] += 1
        return out

    assert qb.minimize(f, SPACE, 1, repeats=3).value == 2 and not np.ptp(seen, axis=0).any()


@pytest.mark.parametrize("failure", [None, math.nan, {"value": math.inf}])
def test_a_failed_call_ends_the_trial(failure):
    trial, left = replay(1.0, failure, 2.0)
    assert (trial.state, left) == ("failed", 1) and "measurement 2 of 3" in trial.reason


def test_a_safe_run_does_not_stay_at_a_violation_or_average_it_away():
    calls = [{"value": 1, "loss": loss} for loss in (1, 1, 6, 1)]
    with pytest.warns(UserWarning, match="breaks the limit"):
        trial, left = replay(*calls, limits={"loss": (None, 5)}, safe=True, x0=[0.5, 0.5])
    assert (trial.readings["loss"], left) == (6, 1)


def test_a_slip_in_a_reading_stops_at_the_first_call():
    calls = []

    def f(x):
        calls.append(x)
        return {"value": 1, "los": 2}

    with pytest.raises(ValueError, match="did you mean 'loss'"):
        qb.minimize(f, SPACE, 5, repeats=9, limits={"loss": (0, 5)})
    assert len(calls) == 1


def test_all_of_it_works_on_processes():
    with ProcessPoolExecutor(2) as pool:
        result = qb.minimize(np.sum, SPACE, 12, x0=[1, 1], executor=pool, repeats=2, confirm=2)
    assert result.confirmation.confirmed and len(result.trials) == 16
    assert all(trial.sd == {"value": 0} for trial in result.trials)


@pytest.mark.parametrize("limit", [20.5, timedelta(seconds=20.5)])
def test_no_trial_is_begun_that_would_end_after_the_time_limit(machine, limit):
    result = qb.minimize(machine, SPACE, time_limit=limit, repeats=3)
    assert len(machine.visits) == 18 and len(result.trials) == 6


def test_the_budget_still_ends_a_run_with_time_left(machine):
    assert len(qb.minimize(machine, SPACE, 5, time_limit=100).trials) == 5


@pytest.mark.parametrize("max_step", [None, 0.2])
def test_a_time_limit_leaves_room_to_confirm_and_to_move(machine, max_step):
    options = {"x0": [0.1, 0.9], "max_step": max_step, "seed": 0}
    result = qb.minimize(machine, SPACE, time_limit=80, confirm=3, move=True, **options)
    assert result.confirmation.confirmed and len(result.confirmation.at_start) == 3
    assert 60 <= len(machine.visits) <= 80 and result.trials[-1].reason == "move"


def test_a_confirmation_goes_in_turns_within_the_step_limit_and_ends_at_the_start(machine):
    result = qb.minimize(machine, SPACE, 30, x0=[0.1, 0.9], max_step=0.25, confirm=4, seed=0)
    found, visits = result.confirmation, [t for t in result.trials if t.reason == "confirm"]
    assert machine.longest_move() <= 0.25 + 1e-12 and machine.visits[-1].tolist() == [0.1, 0.9]
    assert visits[::2] == found.at_x and visits[1::2] == found.at_start and len(visits) == 8
    assert all((trial.x == found.x).all() for trial in found.at_x)
    values = [[trial.value for trial in each] for each in (found.at_start, found.at_x)]
    welch = stats.ttest_ind(*values, equal_var=False).confidence_interval()
    assert found.interval == pytest.approx(tuple(welch)) and found.verdict.startswith("Confirmed")
    assert found.gain == pytest.approx(bowl(found.start) - bowl(found.x), abs=0.03)  # 4 sd


def test_most_runs_confirm_nearly_all_that_there_is_to_gain():
    """About nine in ten do. At that rate, fewer than six of ten has a chance of 0.2%."""
    options = {"x0": [0.1, 0.9], "max_step": 0.25, "confirm": 4}
    results = [qb.minimize(Machine(), SPACE, 30, seed=seed, **options) for seed in range(10)]
    assert sum(abs(result.confirmation.gain - 0.72) < 0.03 for result in results) >= 6


def test_a_gain_is_positive_when_maximising_too():
    machine = Machine()
    result = qb.maximize(lambda x: -machine(x), SPACE, 20, confirm=True, seed=0)
    found = result.confirmation
    assert found.confirmed and found.gain > 0 and len(found.at_x) == 5
    assert (found.start == result.trials[0].x).all()


def test_the_interval_is_welchs_and_a_steady_drift_cannot_fool_it():
    rng = np.random.default_rng(0)
    for sizes in [(2, 2), (2, 9), (5, 5), (1000, 700)]:
        first, second = (rng.normal(0, sd, n).tolist() for sd, n in zip((1, 4), sizes, strict=True))
        welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
        assert difference(first, second)[2:] == pytest.approx(tuple(welch), rel=1e-5)
    for turns in (2, 3, 50):
        drift = list(map(float, range(2 * turns)))
        assert difference(drift[1::2], drift[::2]).low < 0


def test_a_gain_that_was_only_luck_is_not_confirmed_and_nothing_moves():
    machine = Machine()

    def f(x):  # the bowl is gone by the time that it is checked
        value = machine(x)
        return value if len(machine.visits) <= 20 else machine.rng.normal()

    result = qb.minimize(f, SPACE, 20, x0=[0.1, 0.9], confirm=5, move=True, seed=0)
    assert not result.confirmation.confirmed and "within the noise" in result.confirmation.verdict
    assert result.trials[-1].x.tolist() == [0.1, 0.9]


def test_a_recommendation_that_breaks_a_limit_is_not_confirmed():
    machine = Machine()

    def f(x):
        return {"value": machine(x), "loss": 9 * (len(machine.visits) == 23)}

    found = qb.minimize(f, SPACE, 20, limits={"loss": (None, 5)}, confirm=3, seed=0).confirmation
    assert found.interval[0] > 0 and not found.confirmed
    assert "trial 22 breaks the limit on 'loss'" in found.verdict


def test_several_objectives_get_a_gain_each():
    def f(x):
        return {"a": x[0], "b": x[0] ** 2 + x[1]}

    goals = {"objectives": {"a": "maximize", "b": "minimize"}}
    found = qb.minimize(f, SPACE, 15, x0=[0, 1], confirm=2, seed=0, **goals).confirmation
    assert found.confirmed and found.gain == pytest.approx(found.x[0])
    assert "gain in a" in found.verdict and "gain in b" in found.verdict


def safely(loss, **options):
    machine = Machine(0.002)

    def f(x):
        return {"value": machine(x), "loss": loss(x, len(machine.visits))}

    limits = {"loss": (None, 1)}
    result = qb.minimize(f, SPACE, 50, x0=[0.2, 0.8], limits=limits, safe=True, seed=0, **options)
    return result, machine


def test_a_safe_confirmation_takes_short_steps_once_and_breaks_no_limit():
    def fence(x, _):
        return (x[0] - x[1] + 0.6) / 0.8  # it cuts off the bottom of the bowl

    result, machine = safely(fence, confirm=3, move=True)
    assert result.confirmation.confirmed and max(fence(x, 0) for x in machine.visits) <= 1
    reasons = [trial.reason for trial in result.trials[50:]]
    assert reasons[-6:] == ["confirm"] * 5 + ["move"]


def test_a_safe_confirmation_steps_back_from_a_violation_and_stops():
    with pytest.warns(UserWarning, match="confirmation could not be finished: trial 52 breaks"):
        result, machine = safely(lambda x, count: 2.0 if count == 53 else 0.1, confirm=3, move=True)
    assert not result.confirmation.confirmed and result.trials[-1].reason == "fallback"
    assert len(machine.visits) == 54 and (machine.visits[53] == machine.visits[51]).all()


def test_a_safe_ramp_does_not_cross_what_is_known_to_be_unsafe(tmp_path):
    options = {"x0": [0.1, 0.5], "limits": {"loss": (None, 1)}, "safe": True, "seed": 0}

    def readings(x):
        return {"value": -x[0], "loss": 3 * math.exp(-((x[0] - 0.5) ** 2) / 0.02)}

    with qb.Optimizer(SPACE, storage=tmp_path / "run.db", **options) as optimizer:
        xs = np.array(list(itertools.product(np.linspace(0, 1, 21), (0.4, 0.5, 0.6))))
        optimizer.observe(xs, list(map(readings, xs)))
        optimizer.tell(optimizer.ask(at=[0.1, 0.5]), readings([0.1]))
    with pytest.warns(UserWarning, match="not confident"):
        result = qb.minimize(readings, SPACE, 1, storage=tmp_path / "run.db", move=True)
    assert all(trial.readings["loss"] <= 1 for trial in result.trials[len(xs) :])


def test_ctrl_c_keeps_what_the_confirmation_has_found():
    machine = Machine()

    def f(x):
        if len(machine.visits) == 26:
            raise KeyboardInterrupt
        return machine(x)

    with pytest.raises(KeyboardInterrupt) as caught:
        qb.minimize(f, SPACE, 20, x0=[0.1, 0.9], confirm=9, seed=0)
    found = caught.value.result.confirmation
    assert len(found.at_start) == 3 and found.gain > 0.5 and "stopped early" in found.verdict


def test_without_a_feasible_trial_nothing_is_moved():
    with pytest.warns(UserWarning, match="no trial is complete"):
        result = qb.minimize(lambda x: None, SPACE, 3, confirm=2, move=True)
    assert len(result.trials) == 3 and result.confirmation is None


@pytest.mark.parametrize("since", ["position", "x0", "bounds"])
def test_a_pending_trial_that_is_stale_is_not_measured(tmp_path, machine, since):
    options, space = {"storage": tmp_path / "run.db", "max_step": 0.1}, SPACE
    with qb.Optimizer(SPACE, x0=[0.9, 0.9], **options) as optimizer:
        optimizer.ask()
        if since == "position":
            optimizer.set_position([0.1, 0.1])
        elif since == "bounds":
            optimizer.change(space := [(0, 0.85)] * 2)
    with pytest.warns(UserWarning, match="pending trial 0 is discarded"):
        qb.minimize(machine, space, 1, x0=[0.1, 0.1] if since == "x0" else None, **options)
    assert len(machine.visits) == 1 and machine.visits[0].max() <= (0.85 if space != SPACE else 0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": None}, "never end"),
        ({"repeats": 0}, "repeats"),
        ({"time_limit": -1}, "time_limit"),
        ({"time_limit": "1h"}, "time_limit"),
        ({"confirm": 1}, "2 or more"),
        ({"move": "no"}, "True or False"),
        ({"repeat": 3}, "did you mean 'repeats'"),
    ],
)
def test_bad_options_are_refused_before_anything_moves(options, message):
    with pytest.raises(ValueError, match=message):
        qb.minimize(pytest.fail, SPACE, **{"budget": 5} | options)
