"""`minimize(simplify=)`."""

import math

import numpy as np
import pytest
from support.few import SPACE, X0, changes, loss, noisy
from support.rates import always, holds

import quadrabo as qb
from quadrabo._campaign import clock
from quadrabo._campaign.loop import RunLoop
from quadrabo._campaign.run_plan import RunOptions

BOX, START = [(0, 1)] * 4, np.full(4, 0.4)


def bowl(x):
    """Two of the knobs matter. It is 1 at START."""
    return float(((x[:2] - 0.7) ** 2).sum() / 0.18)


def simplified(f=bowl, budget=30, **options):
    return qb.minimize(f, BOX, budget, **{"x0": START, "seed": 0, "simplify": True} | options)


def reasons(result):
    return [trial.reason for trial in result.trials]


@holds(0.8)
def test_the_answer_is_simple_measured_and_keeps_the_gain(seed):
    result = qb.minimize(noisy(loss, 0.01, seed), SPACE, 50, x0=X0, seed=seed, simplify=0.95)
    answer = result.recommendation
    always(reasons(result)[40:] == ["simplify"] * 10 and "simplify" not in reasons(result)[:40])
    always(answer.x in [trial.x for trial in result.trials])
    assert answer.changed == changes(answer.x) == ["a", "b", "mode"] and loss(answer.x) < 0.05


def test_measurements_overrule_the_model():
    """The last knob matters only at x0 itself, which no smooth model expects."""

    def f(x):
        return bowl(x) + 0.5 * (x[3] == START[3])

    answer = simplified(f, 50).recommendation
    assert answer.changed == [0, 1, 3] and f(answer.x) < 0.08


def test_confirm_and_move_go_by_the_simple_setting():
    result = simplified(noisy(bowl, 0.005), confirm=2, move=True, repeats=2)
    answer = result.recommendation
    assert answer.changed == [0, 1] and result.confirmation.confirmed
    assert np.array_equal(result.confirmation.x, answer.x)
    assert np.array_equal(result.trials[-1].x, answer.x) and len(result.trials) == 35


@pytest.mark.parametrize("safe", [False, True])
def test_its_moves_keep_to_the_step_limit_and_the_budget(safe):
    def f(x):
        return {"value": bowl(x), "heat": x[0] + x[1]}

    result = simplified(f, 60, max_step=0.1, safe=safe, limits={"heat": (None, 1.6)})
    xs = np.array([trial.x for trial in result.trials])
    assert len(xs) <= 60 and np.abs(np.diff(xs, axis=0)).max() <= 0.1
    assert not safe or xs[:, :2].sum(axis=1).max() <= 1.6
    assert result.recommendation.changed == [0, 1] and bowl(result.recommendation.x) < 0.06


def test_a_change_that_keeps_a_rule_or_a_limit_stays():
    def f(x):
        return {"value": bowl(x), "heat": x[0] + x[2]}

    result = simplified(f, 45, limits={"heat": (None, 0.9)}, rules=["x[1] + x[3] <= 0.9"])
    assert all(trial.x[1] + trial.x[3] <= 0.9 for trial in result.trials)
    assert result.recommendation.changed == [0, 1, 2, 3]
    assert f(result.recommendation.x)["heat"] <= 0.9


def test_a_resumed_run_goes_on_as_if_it_had_not_stopped(tmp_path):
    def rough(x):
        return bowl(x) + 0.01 * math.sin(1e4 * x.sum())

    def interrupted(x):
        if len(calls) == 26:
            raise KeyboardInterrupt
        calls.append(x)
        return rough(x)

    calls, path, whole = [], tmp_path / "run.db", simplified(rough)
    with pytest.raises(KeyboardInterrupt) as stop:
        simplified(interrupted, storage=path)
    assert stop.value.result.stopped == "The run was ended by KeyboardInterrupt."
    for f in (rough, None):  # the second time, nothing is left to measure
        resumed = simplified(f or pytest.fail, storage=path)
        assert resumed.trials == whole.trials
        assert np.array_equal(resumed.recommendation.x, whole.recommendation.x)


def test_a_spent_budget_leaves_an_unchecked_answer_that_says_so(tmp_path):
    simplified(simplify=None, storage=tmp_path / "run.db")
    answer = simplified(pytest.fail, storage=tmp_path / "run.db").recommendation
    assert answer.changed == [0, 1] and "No trial was left to check" in answer.warnings[-1]


def test_read_backs_are_no_changes():
    optimizer, rng = qb.Optimizer(BOX, x0=START, seed=0), np.random.default_rng(0)

    class Wavering(RunLoop):
        def _resumable(self):
            return iter(())

        def _evaluate(self, trial):
            optimizer.tell(trial, bowl(trial.x), x=trial.x + rng.normal(0, 1e-3, 4))

    loop = Wavering(optimizer, RunOptions({"budget": 40, "repeats": 1, "simplify": 0.95}))
    loop.search()
    assert loop.plan.recommendation().changed == [0, 1]


@pytest.mark.parametrize(
    "options",
    [{"drift": "steps"}, {"targets": {"value": -1}}, {"move_cost": 0.01}, {"max_changes": 3}],
)
def test_it_works_with_other_options(options):
    f = noisy(bowl, 0.005)
    answer = simplified(lambda x: {"value": f(x)}, 50, **options).recommendation
    assert answer.changed == [0, 1] and bowl(answer.x) < 0.1


def test_workers_share_the_checks():
    result = simplified(budget=40, workers=3)
    assert len(result.trials) <= 40 and "simplify" in reasons(result)
    assert result.recommendation.changed == [0, 1]


def test_it_takes_the_last_fifth_of_a_time_limit(monkeypatch):
    calls, f = [], noisy(bowl, 0.005)
    monkeypatch.setattr(clock, "monotonic", lambda: float(len(calls)))
    result = simplified(lambda x: calls.append(x) or f(x), None, time_limit=40)
    assert len(calls) == 40 and reasons(result).index("simplify") == 32
    assert result.stopped == "The time limit is reached."
    assert result.recommendation.changed == [0, 1]


def test_it_follows_an_early_stop_and_keeps_that_value():
    result = simplified(noisy(bowl, 0.002), 200, stop_at=0.03, simplify=0.4)
    assert len(result.trials) < 80 and reasons(result)[-1] == "simplify"
    assert result.recommendation.changed == [0, 1] and "reaches 0.03" in result.stopped


def test_without_noise_it_ends_once_nothing_is_left_to_try():
    space, x0 = [qb.Integer(0, 5)] * 4, [0] * 4
    result = qb.maximize(lambda x: x[0] + x[1], space, 60, x0=x0, noise=0, seed=0, simplify=1)
    assert result.stopped == "No further change can be taken back."
    assert list(result.recommendation.x) == [5, 5, 0, 0]
    assert len({tuple(trial.x) for trial in result.trials}) == len(result.trials)


def test_a_run_in_which_all_fails_has_no_answer():
    result = simplified(lambda x: None, 10)
    assert result.recommendation is None and len(result.trials) == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x0": None}, "simplify needs x0"),
        ({"simplify": 95}, "simplify .* a share above 0"),
        ({"simplify": 0}, "simplify .* a share above 0"),
        ({"objectives": {"a": "minimize", "b": "minimize"}}, "simplify needs one objective"),
    ],
)
def test_it_refuses_before_any_knob_moves(options, message):
    with pytest.raises(ValueError, match=message):
        simplified(pytest.fail, **options)
