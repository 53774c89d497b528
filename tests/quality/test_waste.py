"""Measurements that a run could waste: on failures, on repeats, and on needless jumps."""

import numpy as np
from support.rates import holds

import quadrabo as qb


def failures(trials):
    return np.mean([trial.state == "failed" for trial in trials])


@holds(0.6)
def test_a_small_working_corner_is_kept_to_once_it_is_found(seed):
    def function(x):
        return np.sum((x - 0.75) ** 2) if x[:3].min() > 0.5 else None

    assert failures(qb.minimize(function, [(0, 1)] * 5, 60, seed=seed).trials) < 0.45


@holds(0.8)
def test_an_optimum_on_a_failing_edge_is_approached_with_few_failures(seed):
    def function(x):
        return (x[1] - 0.4) ** 2 - x[0] if x[0] < 0.7 else None

    result = qb.minimize(function, [(0, 1)] * 2, 80, seed=seed)
    assert failures(result.trials[40:]) < 0.3 and result.value < -0.68


@holds(0.8)
def test_it_keeps_away_from_where_an_objective_has_no_value(seed):
    optimizer = qb.Optimizer([(0, 1)] * 2, objectives=dict.fromkeys("ab", "minimize"), seed=seed)
    for _ in range(45):
        x = (trial := optimizer.ask()).x
        b = np.sum((x - 0.8) ** 2) if x[1] < 0.6 else None
        optimizer.tell(trial, {"a": np.sum((x - 0.2) ** 2), "b": b})
    assert sum(trial.x[1] >= 0.6 for trial in optimizer.trials[20:]) <= 10


def test_the_first_batch_has_each_choice_once():
    space = {"ligand": qb.Choice(list("abcdefghijkl")), "heat": (20, 90)}
    for seed in range(10):
        assert len({t.x["ligand"] for t in qb.Optimizer(space, seed=seed).ask_batch(12)}) == 12


def test_coarse_knobs_start_with_their_smallest_steps():
    for seed in range(5):
        space = [qb.Integer(0, 10)] * 4
        trials = qb.minimize(np.sum, space, 40, x0=[5] * 4, seed=seed).trials[:4]
        assert max(np.abs(trial.x - 5).max() for trial in trials) == 1


@holds(0.9)
def test_the_gain_counts_from_a_start_that_memory_has_dropped(seed):
    optimizer = qb.Optimizer([(0, 1)] * 2, x0=[0.1, 0.1], memory=25, seed=seed)
    rng = np.random.default_rng(seed)
    for _ in range(70):
        optimizer.tell(trial := optimizer.ask(), rng.normal(np.sum((trial.x - 0.7) ** 2), 0.003))
    answer = optimizer.recommend()
    assert abs(answer.gain - 0.72) < 3 * answer.gain_sd < 0.3
