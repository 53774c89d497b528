"""Several objectives: the front, the answers, and the other options beside them."""

import pickle
from functools import cache

import numpy as np
import pytest
from support.rates import always, holds

import quadrabo as qb
from quadrabo import _core

BOTH = {"near": "minimize", "far": "maximize"}
SQUARE = [(0, 1)] * 2


def bowls(x):
    """The best compromises lie on the line from (0.2, 0.5) to (0.8, 0.5)."""
    return {
        "near": (x[0] - 0.2) ** 2 + (x[1] - 0.5) ** 2,
        "far": -((x[0] - 0.8) ** 2) - (x[1] - 0.5) ** 2,
    }


def run(optimizer, f, steps):
    for _ in range(steps):
        trial = optimizer.ask()
        optimizer.tell(trial, f(trial.x))
    return optimizer


@cache
def tuned(seed):
    return run(qb.Optimizer(SQUARE, objectives=BOTH, seed=seed), bowls, 30)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_hypervolume_and_front_agree_with_moocore(count):
    moocore = pytest.importorskip("moocore")
    rng = np.random.default_rng(count)
    for size in (1, 2, 7, 40, 200):
        sphere = np.abs(rng.standard_normal((size, count)))
        sphere /= np.linalg.norm(sphere, axis=1)[:, None]
        for values in (sphere, sphere.round(1), rng.random((size, count)).round(1)):
            reference = rng.uniform(0.8, 1.2, count).round(1)
            expected = moocore.hypervolume(values, ref=reference)
            assert _core.hypervolume(values, reference) == pytest.approx(expected, abs=1e-12)
            kept = moocore.is_nondominated(values, keep_weakly=True)
            assert _core.nondominated(values) == np.flatnonzero(kept).tolist()


def test_the_front_is_what_no_feasible_trial_dominates():
    optimizer = qb.Optimizer([(0, 1)], objectives=BOTH, limits={"loss": (None, 1)})
    assert optimizer.front() == []
    told = {"near": [3, 1, 2, 0, 2, 0, 0], "far": [5, 1, 1, 9, 4, None, 9]}
    with pytest.warns(UserWarning, match="cannot be the best"):
        optimizer.observe([0.1] * 6 + [7], told | {"loss": [0, 0, 0, 2, 0, 0, 0]})
    assert [trial.id for trial in optimizer.front()] == [1, 4, 0]
    assert (optimizer.best("near").id, optimizer.best("far").id) == (1, 0)
    result = optimizer.result()
    assert result.front == optimizer.front() == pickle.loads(pickle.dumps(result)).front
    assert result.value == 1
    optimizer.discard(1)
    assert [trial.id for trial in optimizer.front()] == [4, 0]
    with pytest.raises(ValueError, match="name one of"):
        optimizer.best()
    with pytest.raises(ValueError, match="did you mean 'near'"):
        optimizer.best("naer")


@holds(0.8)
def test_a_run_covers_the_front(seed):
    xs = np.array([trial.x for trial in tuned(seed).front()])
    assert len(xs) >= 15
    assert np.median(np.abs(xs[:, 1] - 0.5)) < 0.01
    assert np.diff([0.2, *np.sort(xs[:, 0]), 0.8]).max() < 0.1


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({"near": 1}, 0.2),
        ({"near": 1, "far": 3}, 0.65),
        ({"near": 0, "far": 1e300}, 0.8),
        (None, 0.5),
    ],
)
@holds(0.9)
def test_weights_pick_a_point_of_the_front(weights, expected, seed):
    answer = tuned(seed).recommend(weights=weights)
    assert answer.x == pytest.approx([expected, 0.5], abs=0.04)
    assert answer.readings == pytest.approx(bowls(answer.x), abs=0.01)
    assert answer.mean == answer.readings["near"]


@pytest.mark.parametrize("weights", [{}, {"near": -1}, {"neer": 1}, [1, 1], {"far": np.nan}])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match=r"weights|objectives"):
        tuned(0).recommend(weights=weights)


@holds(0.8)
def test_a_concave_front_is_covered(seed):
    def quarter_circle(x):
        radius = 1 + 3 * (x[1] - 0.4) ** 2
        return {"a": radius * np.cos(x[0]), "b": radius * np.sin(x[0])}

    objectives = dict.fromkeys("ab", "minimize")
    result = qb.minimize(
        quarter_circle, [(0, np.pi / 2), (0, 1)], 30, objectives=objectives, seed=seed
    )
    angles = sorted(trial.x[0] for trial in result.front if abs(trial.x[1] - 0.4) < 0.05)
    assert np.diff([0, *angles, np.pi / 2]).max() < 0.3


def two_pieces(x):
    """The front has x[0] from 0 to 0.19, and from 0.57 to 1."""
    hump = 0.8 * np.exp(-(((x[0] - 0.45) / 0.15) ** 2))
    return {"near": x[0], "far": x[0] - hump - (x[1] - 0.5) ** 2}


@holds(0.8)
def test_a_disconnected_front_is_covered(seed):
    result = qb.minimize(two_pieces, SQUARE, 40, objectives=BOTH, seed=seed)
    firsts = [trial.x[0] for trial in result.front]
    assert np.histogram(firsts, np.linspace(0, 0.2, 3))[0].all()
    assert np.histogram(firsts, np.linspace(0.6, 1, 5))[0].all()
    assert sum(0.25 < trial.x[0] < 0.55 for trial in result.trials[20:]) <= 2


@pytest.mark.parametrize("linear", [(), [([1, 1], "<=", 1.3)]])
@holds(0.8)
def test_small_steps_lead_to_a_piece_of_the_front_that_is_out_of_reach(linear, seed):
    options = {"x0": [0.1, 0.5], "max_step": 0.06, "linear_constraints": linear, "seed": seed}
    optimizer = qb.Optimizer(SQUARE, objectives=BOTH, **options)
    known = np.random.default_rng(seed).random((30, 2)) * [1, 0.3]
    known = np.vstack([known, np.c_[np.linspace(0, 0.2, 20), [0.5] * 20]])
    optimizer.observe(known, two_pieces(known.T))
    xs = np.array([trial.x for trial in run(optimizer, two_pieces, 20).trials[50:]])
    always(np.abs(np.diff(xs, axis=0)).max() <= 0.06 + 1e-9)
    always(not linear or xs.sum(axis=1).max() <= 1.3)
    assert xs[-1, 0] > 0.6


@holds(0.8)
def test_a_limit_on_an_objective_bounds_the_search(seed):
    optimizer = qb.Optimizer(SQUARE, objectives=BOTH, limits={"far": (-0.04, None)}, seed=seed)
    later = run(optimizer, bowls, 30).trials[15:]
    assert sum(trial.x[0] > 0.59 for trial in later) >= 13


@holds(0.8)
def test_a_batch_spreads_along_the_front(seed):
    optimizer = pickle.loads(pickle.dumps(tuned(seed)))
    xs = np.array([trial.x for trial in [*optimizer.ask_batch(4), *optimizer.ask_batch(2)]])
    assert np.diff(np.sort(xs[:, 0])).min() > 0.01
    assert np.abs(xs[:, 1] - 0.5).max() < 0.05


@holds(0.8)
def test_every_kind_of_knob_with_failures_and_step_limits(seed):
    space = {
        "a": (0, 1),
        "n": qb.Integer(1, 9),
        "c": qb.Choice(list("xyz")),
        "l": qb.Levels([1, 2, 5]),
    }

    def f(x):
        common = (x["n"] - 4) ** 2 / 10 + (x["c"] != "y") + abs(x["l"] - 2) / 3
        return None if x["a"] > 0.9 else {"near": x["a"] + common, "far": x["a"] ** 0.5 - common}

    result = qb.minimize(f, space, 45, objectives=BOTH, max_step={"a": 0.25}, seed=seed)
    always(np.abs(np.diff([trial.x["a"] for trial in result.trials])).max() <= 0.25 + 1e-9)
    assert sum((t.x["n"], t.x["c"], t.x["l"]) == (4, "y", 2) for t in result.front) >= 8


def test_a_reopened_campaign_continues_exactly_whatever_it_is_asked(tmp_path):
    whole = run(qb.Optimizer(SQUARE, objectives=BOTH, seed=1), bowls, 16)
    first = run(qb.Optimizer(SQUARE, objectives=BOTH, seed=1, storage=tmp_path / "db"), bowls, 10)
    first.recommend(), first.front(), first.effect(0), first.summary()
    run(first, bowls, 2)
    again = run(qb.Optimizer.load(tmp_path / "db"), bowls, 2)
    again.close()
    assert again.trials == whole.trials[:14]
    copy = pickle.loads(pickle.dumps(whole))
    assert copy.ask_batch(2) == whole.ask_batch(2)


def test_a_long_history_keeps_the_whole_front_in_view():
    optimizer = qb.Optimizer(SQUARE, objectives=BOTH, seed=0)
    firsts = np.random.default_rng(0).uniform(0.2, 0.7, 700)
    firsts[firsts > 0.45] += 0.1
    xs = np.vstack([np.random.default_rng(1).random((30, 2)), np.c_[firsts, [0.5] * 700]])
    optimizer.observe(xs, bowls(xs.T))
    assert optimizer.ask().x == pytest.approx([0.5, 0.5], abs=0.05)


def test_one_objective_can_become_two():
    optimizer = run(qb.Optimizer(SQUARE, objectives={"near": "minimize"}, seed=0), bowls, 12)
    assert optimizer.front() == [optimizer.best()] == [optimizer.best("near")]
    with pytest.raises(ValueError, match="several objectives"):
        optimizer.recommend(weights={"near": 1})
    optimizer.change(objectives=BOTH)
    assert run(optimizer, bowls, 10).best("far").x[0] > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"move_cost": 1}, "no one objective to add it to"),
        ({"move_charge": 1}, "no one objective to add it to"),
        ({"policy": "ucb"}, "model of one reading"),
        ({"noise": 0.1}, "tell each reading's sd"),
        ({"kernel": qb.SquaredExponential(0.3, variance=2)}, "units of one reading"),
        ({"targets": {"near": 0}}, "only one of them"),
        ({"objectives": dict.fromkeys("abcde", "minimize")}, "expected 1 to 4"),
    ],
)
def test_what_cannot_be_combined_is_refused_with_the_reason(options, message):
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(SQUARE, **{"objectives": BOTH} | options)
