"""What safe=True promises."""

import itertools
import pickle

import numpy as np
import pytest
from support.rates import always, holds

import quadrabo as qb

BOX, MIDDLE, BEST = [(0, 1)] * 3, np.full(3, 0.5), np.array([0.9, 0.3, 0.6])


def loss(x):
    """It reaches the limit, 1, at a distance of 0.3 from the middle."""
    return np.sum((x - MIDDLE) ** 2) / 0.09


def machine(seed, loss=loss):
    rng = np.random.default_rng(seed)
    return lambda x: {
        "error": np.sum((x - BEST) ** 2) + rng.normal(0, 0.001),
        "loss": loss(x) + rng.normal(0, 0.01),
    }


def safe(seed=0, **options):
    goal = {"objectives": {"error": "minimize"}, "limits": {"loss": (None, 1)}}
    return qb.Optimizer(BOX, x0=MIDDLE, safe=True, seed=seed, **goal | options)


def run(optimizer, steps, measure):
    points = []
    for _ in range(steps):
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))
        points.append(trial.x)
    return np.array(points)


@holds(0.9)
def test_it_reaches_the_limit_and_never_crosses_it(seed):
    optimizer = safe(seed)
    points = run(optimizer, 70, machine(seed))
    answer = optimizer.recommend().x
    assert max(map(loss, [*points, answer])) <= 1
    assert np.linalg.norm(answer - BEST) < np.linalg.norm(MIDDLE - BEST) - 0.28


@holds(0.6)
def test_a_move_does_not_cut_across_an_unsafe_region(seed):
    def bump(x):  # it lies on the straight way to the best setting
        return 2 * np.exp(-np.sum((x - (MIDDLE + BEST) / 2) ** 2) / 0.12**2)

    points = run(safe(seed), 90, machine(seed, bump))
    ways = [np.linspace(start, end, 10) for start, end in itertools.pairwise(points)]
    assert max(map(bump, np.vstack(ways))) <= 1
    assert np.linalg.norm(points - BEST, axis=1).min() < 0.05


@holds(0.9)
def test_batches_are_safe_distinct_and_keep_the_step_limit(seed):
    optimizer, measure, points = safe(seed, max_step=0.05), machine(seed), []
    for _ in range(15):
        batch = optimizer.ask_batch(4)
        always(len({tuple(trial.x) for trial in batch}) == 4)
        for trial in batch:
            optimizer.tell(trial, measure(trial.x))
            points.append(trial.x)
    always(np.abs(np.diff(points, axis=0)).max() <= 0.05 + 1e-12)
    assert 0.7 < max(map(loss, points)) <= 1


@pytest.mark.parametrize("outcome", [{"error": 0.0, "loss": 50.0}, None], ids=["broke", "failed"])
@holds(0.9)
def test_it_falls_back_on_a_setting_that_was_safe(outcome, seed):
    optimizer = safe(seed)
    known = run(optimizer, 15, machine(seed))
    optimizer.tell(optimizer.ask(), outcome or float("nan"))
    trial = optimizer.ask()
    assert trial.reason == "fallback" and np.abs(known - trial.x).max(axis=1).min() < 1e-9


def test_a_start_that_reads_as_unsafe_stops_the_run_until_it_is_amended():
    optimizer = safe()
    optimizer.tell(trial := optimizer.ask(), {"error": 0.2, "loss": 10})
    with pytest.raises(ValueError, match="x0 broke a limit"):
        optimizer.ask()
    assert len(optimizer.trials) == 1
    optimizer.amend(trial, {"loss": 0.1})
    assert np.abs(optimizer.ask().x - MIDDLE).max() < 0.01


@holds(0.8)
def test_a_tightened_limit_brings_the_run_back_inside_it(seed):
    optimizer, measure = safe(seed), machine(seed)
    run(optimizer, 40, measure)
    optimizer.change(limits={"loss": (None, 0.4)})
    points = run(optimizer, 15, measure)
    assert max(map(loss, [*points, optimizer.recommend().x])) <= 0.4


def test_it_needs_a_start():
    with pytest.raises(ValueError, match="safe=True needs x0"):
        qb.Optimizer(BOX, safe=True)


@pytest.mark.parametrize("drift", [None, "steps"])
def test_a_reopened_or_unpickled_run_goes_on_as_it_would_have(tmp_path, drift):
    def measure(x):
        return {"error": np.sum((x - BEST) ** 2), "loss": loss(x)}

    whole = run(safe(drift=drift), 30, measure)
    with safe(drift=drift, storage=tmp_path / "run.db") as stored:
        run(stored, 20, measure)
    with qb.Optimizer.load(tmp_path / "run.db") as reopened:
        assert np.array_equal(run(reopened, 10, measure), whole[20:])
    run(held := safe(drift=drift), 20, measure)
    assert np.array_equal(run(pickle.loads(pickle.dumps(held)), 10, measure), whole[20:])
