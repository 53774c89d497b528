"""`stop_at`, `stop_within`, and what a result says of the run's end."""

import math
import pickle

import numpy as np
import pytest
from support.few import noisy
from support.rates import holds

import quadrabo as qb
from quadrabo._campaign import stopping

BOX = [(0, 1)] * 2


def bowl(x):
    return float(((x - [0.7, 0.3]) ** 2).sum())


def test_a_result_has_the_answer_and_the_cause():
    result = qb.minimize(bowl, BOX, 20, seed=0)
    assert result.stopped == "The budget is spent." and bowl(result.recommendation.x) < 0.01
    assert pickle.loads(pickle.dumps(result)).recommendation.gain == result.recommendation.gain
    few = qb.minimize(lambda x: x[0], [qb.Integer(0, 2)], 9, noise=0, seed=0)
    assert few.stopped == "Every setting has been tried."


def test_an_optimisers_result_and_an_old_pickle_have_neither():
    result = qb.Optimizer(BOX).result()
    del vars(old := pickle.loads(pickle.dumps(result)))["stopped"], vars(old)["recommendation"]
    for each in (result, pickle.loads(pickle.dumps(old))):
        assert (each.recommendation, each.stopped) == (None, "")


@pytest.mark.parametrize(("run", "sign"), [(qb.minimize, 1), (qb.maximize, -1)])
def test_a_good_value_is_measured_twice_more_and_moved_to(run, sign):
    result = run(lambda x: sign * bowl(x), BOX, 100, stop_at=sign * 0.01, move=True, seed=0)
    hit = next(trial for trial in result.trials if sign * trial.value <= 0.01)
    assert [trial.reason for trial in result.trials[hit.id + 1 :]] == ["check", "check", "move"]
    assert np.array_equal(result.trials[-1].x, hit.x) and "reaches" in result.stopped
    assert np.array_equal(result.recommendation.x, hit.x)


def test_without_noise_one_reading_is_enough():
    result = qb.minimize(bowl, BOX, 100, stop_at=0.01, noise=0, seed=0)
    assert [trial.value <= 0.01 for trial in result.trials].index(True) == len(result.trials) - 1


@pytest.mark.parametrize("wild", [{3}, {3, 4}, {3, 5, 12}])
def test_wild_readings_stop_nothing(wild):
    calls = iter(range(100))
    result = qb.minimize(
        lambda x: -5 if next(calls) in wild else bowl(x), BOX, 20, stop_at=-1, seed=0
    )
    assert result.stopped == "The budget is spent."


@holds(0.9)
def test_noise_does_not_reach_what_the_system_cannot(seed):
    result = qb.minimize(noisy(bowl, 0.05, seed), BOX, 50, stop_at=-0.03, seed=seed)
    assert result.stopped == "The budget is spent."


@holds(0.85)
def test_a_noisy_run_stops_at_a_setting_that_is_good_enough(seed):
    result = qb.minimize(noisy(bowl, 0.02, seed), BOX, 100, stop_at=0.05, seed=seed)
    assert len(result.trials) < 60 and bowl(result.recommendation.x) <= 0.05


def test_only_a_feasible_value_is_good_enough():
    def f(x):
        return {"value": bowl(x), "heat": x[0]}

    result = qb.minimize(f, BOX, 25, limits={"heat": (None, 0.4)}, stop_at=0.05, seed=0)
    assert result.stopped == "The budget is spent."


@pytest.mark.parametrize("stop", [{"stop_at": 0.005}, {"stop_within": 0.005}])
@pytest.mark.parametrize("options", [{"workers": 3}, {"max_step": 0.1, "repeats": 2}])
def test_a_run_stops_early_with_other_options_and_stays_stopped(stop, options, tmp_path):
    options = options | stop | {"x0": [0.4, 0.5], "seed": 0, "storage": tmp_path / "run.db"}
    result = qb.minimize(bowl, BOX, 150, **options)
    assert len(result.trials) < 100 and bowl(result.recommendation.x) <= 0.005
    steps = np.abs(np.diff([trial.x for trial in result.trials], axis=0))
    assert steps.max() <= options.get("max_step", 1)
    assert "The budget" not in qb.minimize(pytest.fail, BOX, 150, **options).stopped


def test_the_potential_must_be_low_twice_in_a_row(monkeypatch):
    looks = iter([0, 1, 0, math.inf, 0.05, 0.02])
    monkeypatch.setattr(stopping, "potential", lambda step, setting: next(looks))
    result = qb.minimize(bowl, BOX, 100, stop_within=0.1, confirm=2, seed=0)
    assert len(result.trials) == 30 + 4 and result.confirmation.confirmed
    assert result.stopped == "The model expects at most 0.02 more to gain, which is within 0.1."


@pytest.mark.parametrize(
    "options",
    [
        {"stop_at": math.nan},
        {"stop_at": "low"},
        {"stop_within": 0},
        {"stop_within": -1},
        {"stop_at": 1, "objectives": {"a": "minimize", "b": "minimize"}},
        {"stop_within": 1, "objectives": {"a": "minimize", "b": "minimize"}},
    ],
)
def test_bad_stops_are_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        qb.minimize(pytest.fail, BOX, 10, **options)
