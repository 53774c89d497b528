"""Readings that are far too good or too bad."""

import pickle

import numpy as np
import pytest
from support.rates import always, holds

import quadrabo as qb
from quadrabo._cli import main

BOX, START = [(0, 1)] * 4, np.full(4, 0.5)


def peak(x):
    return 1 - np.exp(-np.sum((x - 0.55) ** 2) / 0.08**2)


def bowl(x):
    return np.sum((x - 0.6) ** 2) / 0.04


KINDS = {
    "peak": (peak, {}),
    "bowl": (bowl, {}),
    "safe": (bowl, {"safe": True}),
    "drift": (bowl, {"drift": "steps"}),
}


def run(optimizer, function, steps, seed, errors):
    for _ in range(steps):
        trial = optimizer.ask()
        noise = np.random.default_rng([seed, trial.id]).normal(0, 0.005)
        optimizer.tell(trial, function(trial.x) + noise + errors.get(trial.id, 0))
    return optimizer


@pytest.mark.parametrize("kind", KINDS)
@holds(0.8)
def test_spikes_are_measured_again_and_named(kind, seed):
    function, options = KINDS[kind]
    optimizer = qb.Optimizer(BOX, x0=START, seed=seed, **options)
    answer = run(optimizer, function, 70, seed, {3: -1, 40: -1.5}).recommend()
    assert function(answer.x) < 0.05 and {3, 40} <= set(answer.distrusted)
    assert optimizer.trials[41].reason == "repeat"
    assert optimizer.trials[41].x == pytest.approx(optimizer.trials[40].x)
    assert any("distrust" in warning and "40" in warning for warning in answer.warnings)


@pytest.mark.parametrize("kind", KINDS)
@holds(0.8)
def test_dropouts_do_no_harm(kind, seed):
    function, options = KINDS[kind]
    optimizer = qb.Optimizer(BOX, x0=START, seed=seed, **options)
    assert function(run(optimizer, function, 70, seed, {8: 2, 25: 1, 50: 1.5}).recommend().x) < 0.05


@holds(0.8)
def test_a_clean_run_repeats_and_distrusts_next_to_nothing(seed):
    optimizer = run(qb.Optimizer(BOX, x0=START, seed=seed), peak, 70, seed, {})
    assert sum(trial.reason == "repeat" for trial in optimizer.trials) <= 2
    assert len(optimizer.recommend().distrusted) <= 1


def test_a_verdict_survives_reopening_and_status_names_it(tmp_path, capsys):
    def started(**options):
        return run(qb.Optimizer(BOX, x0=START, seed=0, **options), peak, 30, 0, {3: -1, 29: -2})

    whole = run(started(), peak, 6, 0, {}).trials
    assert run(pickle.loads(pickle.dumps(started())), peak, 6, 0, {}).trials == whole
    started(storage=tmp_path / "run.db").close()
    assert run(qb.Optimizer.load(tmp_path / "run.db"), peak, 6, 0, {}).trials == whole
    assert main(["status", "--campaign", str(tmp_path / "run.db")]) == 0
    assert "distrust trials 3, " in capsys.readouterr().out


@holds(0.8)
def test_a_spike_on_a_loss_monitor_causes_a_retreat_and_no_more(seed):
    optimizer = qb.Optimizer(BOX, x0=START, safe=True, limits={"loss": (None, 1)}, seed=seed)
    rng = np.random.default_rng(seed)
    for step in range(70):
        trial = optimizer.ask()
        always((trial.reason == "fallback") or step not in (13, 31))
        loss = trial.x[0] + 3 * (step in (12, 30))
        optimizer.tell(
            trial, {"value": rng.normal(bowl(trial.x), 0.005), "loss": rng.normal(loss, 0.005)}
        )
    answer = optimizer.recommend()
    assert bowl(answer.x) < 0.03 and {12, 30} <= set(answer.distrusted)


@holds(0.6)
def test_a_perfect_reading_where_the_signal_is_lost_does_not_attract(seed):
    def width(x):
        return 2 + 30 * np.sum((x - 0.4) ** 2) if np.abs(x - 0.45).max() < 0.33 else 0

    optimizer = qb.Optimizer(BOX[:3], limits={"charge": (100, None)}, seed=seed)
    rng = np.random.default_rng(seed)
    for _ in range(60):
        seen = width((trial := optimizer.ask()).x)
        optimizer.tell(trial, {"value": seen, "charge": rng.normal(900, 4) * (seen > 0)})
    assert 2 <= width(optimizer.recommend().x) < 2.3
