"""With many limits, a reading gets a model of its own only where a plane will not do."""

import pickle

import numpy as np
import pytest
from scipy.optimize import nnls

import quadrabo as qb

CUBE = [(0, 1)] * 3
LIMITS = dict.fromkeys(["flat", "bent", "far", "still"], (None, 1.0))


def monitors(x):
    return {
        "value": -x[0] - x[1] + (x[2] - 0.5) ** 2,
        "flat": 1.5 * x[0] - 0.2 * x[2],
        "bent": x[1] + 0.4 * np.sin(6 * x[1]) ** 2,
        "far": 0.1 * np.sin(5 * x[0]),
        "still": 0 * x[0],
    }


def observed(count, noise=0.0, change=lambda xs, told: None, **options):
    rng = np.random.default_rng(0)
    xs = rng.random((count, 3))
    told = {name: y + noise * rng.standard_normal(count) for name, y in monitors(xs.T).items()}
    change(xs, told)
    optimizer = qb.Optimizer(CUBE, **{"limits": LIMITS, "seed": 0} | options)
    optimizer.observe(xs, told)
    return optimizer, xs, told


def modelled(optimizer):
    models = optimizer._campaign.cache.models()
    return [name for column, name in enumerate(LIMITS, 1) if models.column(column).size]


def predict(optimizer, name, xs):
    return optimizer._campaign.cache.predict_readings(np.atleast_2d(xs))[name]


def run(optimizer, steps, f=monitors):
    for _ in range(steps):
        trial = optimizer.ask()
        optimizer.tell(trial, f(trial.x))
    return optimizer


@pytest.mark.parametrize("noise", [0, 0.03])
def test_only_a_bent_reading_near_its_limit_gets_a_model(noise):
    assert modelled(observed(80, noise)[0]) == ["bent"]


def test_a_bend_that_is_smaller_than_the_noise_is_found():
    def bend(xs, told):
        told["flat"] += 0.04 * np.cos(7 * xs[:, 1])

    assert modelled(observed(150, 0.05, bend)[0]) == ["flat", "bent"]


def test_a_plane_agrees_with_least_squares():
    optimizer, xs, told = observed(80, 0.03)
    at = np.random.default_rng(1).random((20, 3))
    design, rows = np.c_[xs, np.ones(80)], np.c_[at, np.ones(20)]
    weights, (squares,), *_ = np.linalg.lstsq(design, told["flat"], rcond=None)
    leverage = np.sum(rows @ np.linalg.inv(design.T @ design) * rows, axis=1)
    mean, sd = predict(optimizer, "flat", at)
    assert mean == pytest.approx(rows @ weights, abs=2e-3)
    assert sd == pytest.approx(np.sqrt(squares / 76 * leverage), rel=0.1)
    mean, sd = predict(optimizer, "far", at)
    assert (np.abs(mean - monitors(at.T)["far"]) < 2 * sd).all()


@pytest.mark.parametrize("name", ["flat", "far", "still"])
def test_one_violation_brings_a_model_at_once(name):
    optimizer, _, _ = observed(80)
    assert name not in modelled(optimizer)
    x = np.array([0.3, 0.3, 0.5])
    optimizer.observe([x], {key: [y] for key, y in (monitors(x) | {name: 1.2}).items()})
    assert name in modelled(optimizer)


def test_a_violation_counts_even_if_the_plane_has_left_its_row_out():
    def spike(xs, told):
        told["flat"][1], told["bent"][:] = 5, 0

    assert modelled(observed(1000, 0, spike)[0]) == ["flat"]


def test_a_forgotten_violation_frees_its_model():
    optimizer, xs, told = observed(30, 0, lambda xs, told: told["flat"].put(0, 5), memory=40)
    assert "flat" in modelled(optimizer)
    optimizer.observe(xs[1:], {name: column[1:] for name, column in told.items()})
    assert "flat" not in modelled(optimizer)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_units_of_a_reading_do_not_matter(scale):
    def rescale(xs, told):
        told["flat"] *= scale

    optimizer = observed(60, 0, rescale, limits=LIMITS | {"flat": (None, scale)})[0]
    assert optimizer.recommend().x[0] == pytest.approx(observed(60)[0].recommend().x[0], abs=1e-3)


def test_a_run_ends_in_the_corner_that_256_limits_leave():
    slopes = np.random.default_rng(0).standard_normal((256, 3))
    names, goal = [str(index) for index in range(256)], np.array([0.9, 0.8, 0.1])

    def f(x):
        return dict(zip(names, slopes @ (x - 0.5), strict=True), value=np.sum((x - goal) ** 2))

    # The projection of the goal onto the limits, by Lawson and Hanson's least distance method.
    stacked = np.vstack([-slopes.T, slopes @ (goal - 0.5) - 1])
    left = stacked @ nnls(stacked, np.eye(4)[3])[0] - np.eye(4)[3]
    limits = dict.fromkeys(names, (None, 1.0))
    optimizer = run(qb.Optimizer(CUBE, limits=limits, seed=0), 25, f)
    assert optimizer.recommend().x == pytest.approx(goal - left[:3] / left[3], abs=5e-3)
    with pytest.raises(ValueError, match="the most is 256"):
        optimizer.change(limits=limits | {"one more": (0, 1)})


def test_a_reopened_campaign_continues_exactly(tmp_path):
    def patchy(x):
        return monitors(x) | ({"flat": None} if int(1e6 * x[2]) % 5 == 1 else {})

    whole = run(qb.Optimizer(CUBE, limits=LIMITS, seed=1), 27, patchy)
    qb.Optimizer(CUBE, limits=LIMITS, seed=1, storage=tmp_path / "db").close()
    for _ in range(9):
        again = run(qb.Optimizer.load(tmp_path / "db"), 3, patchy)
        again.recommend()
        again.close()
    assert again.trials == whole.trials
    assert pickle.loads(pickle.dumps(whole)).ask() == whole.ask()
