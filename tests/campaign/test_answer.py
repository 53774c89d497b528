"""What recommend() says beside its setting. tests/quality/test_trust.py has the statistics."""

import pickle
from statistics import NormalDist

import numpy as np
import pytest
from support.campaigns import MIXED, mixed, observed, run
from support.dense import DenseGP, additive_kernel
from support.rates import holds

import quadrabo as qb

SQUARE = [(0, 1), (0, 1)]


def bowl(x):
    return (x[0] - 0.2) ** 2 + 4 * (x[1] - 0.7) ** 2


def warns_of(advice, words):
    return [warning for warning in advice.warnings if words in warning]


def test_a_given_model_has_the_gain_of_a_dense_process(rng):
    kernel, points = qb.SquaredExponential(0.4, variance=1.5), rng.random((25, 2))
    values = bowl(points.T) + 0.1 * rng.standard_normal(25)
    features = qb.FourierFeatures(kernel, 2, tol=1e-10)
    optimizer = qb.Optimizer(SQUARE, features=features, noise=0.1, x0=[0.3, 0.55], seed=0)
    optimizer.observe(points, values)
    advice = optimizer.recommend()
    dense = DenseGP(additive_kernel([kernel] * 2, [[0], [1]]), 0.1, points, values)
    ends, contrast = np.array([[0.3, 0.55], advice.x]), np.array([1, -1])
    assert advice.gain == pytest.approx(contrast @ dense.predict(ends)[0], rel=1e-5)
    assert advice.gain_sd**2 == pytest.approx(contrast @ dense.covariance(ends) @ contrast, 1e-4)


def test_what_two_near_settings_share_is_no_doubt_about_the_gain():
    """Both are known only as well as the level is, and their difference is known far better."""
    options = {"kernel": qb.SquaredExponential(0.5, variance=1), "noise": 0.1}
    optimizer = observed(bowl, 2, 30, 0.1)
    optimizer.change(**options)
    optimizer.change(x0=optimizer.recommend().x + 0.01)
    advice = optimizer.recommend()
    assert 0 < advice.gain_sd < advice.sd / 4


@pytest.mark.parametrize("sign", [1, -1])
def test_gain_and_tolerances_are_in_the_users_units(sign):
    def measure(x):
        return sign * (7 + ((x["volts"] - 200) / 500) ** 2 + 0.2 * np.log10(x["rate"]) ** 2)

    space = {"volts": (-1000, 1000), "rate": qb.Real(1e-2, 1e3, log=True), "idle": (0, 5)}
    start = {"volts": 700, "rate": 100, "idle": 1}
    direction = "minimize" if sign > 0 else "maximize"
    advice = run(
        qb.Optimizer(space, direction=direction, x0=start, seed=0), measure, 50
    ).recommend()
    assert advice.gain == pytest.approx(1.8, rel=0.01) and advice.feasible == 1
    assert advice.tolerances["volts"] == pytest.approx(500 * 0.18**0.5, rel=0.1)
    assert advice.tolerances["rate"] == pytest.approx(1 - 10 ** -(0.9**0.5), rel=0.1)
    assert advice.tolerances["idle"] == pytest.approx(max(advice.x["idle"], 5 - advice.x["idle"]))
    assert advice.warnings == []
    assert pickle.loads(pickle.dumps(advice)) == advice


@holds(0.8)
def test_a_run_that_has_converged_still_knows_its_start_and_its_slopes(seed):
    optimizer = run(qb.Optimizer(SQUARE, seed=seed), bowl, 70)
    advice = optimizer.recommend()
    assert advice.x == pytest.approx([0.2, 0.7], abs=1e-3)
    assert advice.gain == pytest.approx(0.25, rel=0.01)
    assert advice.tolerances == pytest.approx(np.sqrt([0.025, 0.025 / 4]), rel=0.15)


@holds(0.7)
def test_every_kind_of_knob_has_a_tolerance(seed):
    space = MIXED | {"size": qb.Levels([1, 2, 5, 10]), "fixed": (3, 3), "held": (0, 1)}
    start = {"quad": -1, "gain": 0.5, "bias": 0.9, "taps": 2, "mode": None, "size": 10}
    start |= {"fixed": 3, "held": 0.25}
    optimizer = qb.Optimizer(space, x0=start, max_step={"held": 0}, seed=seed)
    advice = run(optimizer, lambda x: mixed(x) + 0.05 * (x["size"] - 5) ** 2, 70).recommend()
    assert list(advice.tolerances) == list(space)
    assert [advice.tolerances[name] for name in ("mode", "fixed", "held")] == [0, 0, 0]
    found = np.array([advice.tolerances["taps"], advice.tolerances["size"]])
    assert found == pytest.approx(np.sqrt([advice.gain, 2 * advice.gain]), rel=0.1)


def test_the_start_is_judged_in_the_same_context(rng):
    optimizer = qb.Optimizer({"knob": (0, 1), "heat": qb.Context(0, 1)}, seed=0)
    knobs, heats = np.append(0.9, rng.random(59)), np.append(0, 0.6 * rng.random(59))
    optimizer.observe({"knob": knobs, "heat": heats}, (knobs - 0.3) ** 2 + 10 * heats)
    advice = optimizer.recommend({"heat": 0.5})
    assert advice.gain == pytest.approx(0.36, rel=0.02) and advice.warnings == []
    assert warns_of(optimizer.recommend({"heat": 1}), "far from all the data")


@holds(0.6)
def test_the_start_is_the_first_trial_that_still_has_a_value(seed):
    optimizer = qb.Optimizer(SQUARE, seed=seed)
    optimizer.observe([[0.9, 0.9], [0.1, 0.1], [0.8, 0.3]], [np.nan, 50, bowl([0.8, 0.3])])
    optimizer.discard(1)
    assert run(optimizer, bowl, 25).recommend().gain == pytest.approx(1.0, rel=0.01)
    optimizer.change(x0=[0.2, 0.2])
    assert optimizer.recommend().gain == pytest.approx(1.0, rel=0.1)


@pytest.mark.parametrize("live", [{"safe": True}, {"drift": "steps"}, {"drift": "time"}])
@holds(0.9)
def test_local_models_answer_too(live, seed):
    rng = np.random.default_rng(seed)
    optimizer = qb.Optimizer(SQUARE, x0=[0.5, 0.5], limits={"loss": (None, 1)}, seed=seed, **live)
    for step in range(50):
        when = {"time": step} if live.get("drift") == "time" else {}
        trial = optimizer.ask(**when)
        readings = {"value": bowl(trial.x) + 0.003 * rng.standard_normal(), "loss": trial.x[0]}
        optimizer.tell(trial, readings, **when)
    advice = optimizer.recommend(**when)
    assert abs(advice.gain - 0.25) < 3 * advice.gain_sd < 0.1
    assert advice.tolerances == pytest.approx(np.sqrt([0.025, 0.025 / 4]), rel=0.3)
    assert advice.feasible > 0.99 and advice.warnings == []


@holds(0.8)
def test_under_drift_measuring_the_start_again_narrows_the_gain(seed):
    optimizer = qb.Optimizer(SQUARE, x0=[0.8, 0.4], drift="steps", seed=seed)
    for step in range(49):
        trial = optimizer.ask()
        optimizer.tell(trial, bowl(trial.x + step / 500))
    stale = optimizer.recommend()
    optimizer.tell(optimizer.ask(at=[0.8, 0.4]), bowl([0.898, 0.498]))
    fresh = optimizer.recommend()
    assert abs(stale.gain - bowl([0.9, 0.5])) < 2 * stale.gain_sd
    assert abs(fresh.gain - bowl([0.9, 0.5])) < 0.01 and fresh.gain_sd < stale.gain_sd / 3


@pytest.mark.parametrize("kind", ["targets", "formula"])
@holds(0.7)
def test_a_goal_of_several_readings(kind, seed):
    goal = {"targets": {"sum": 0.5, "gap": (0.1, 3)}}
    if kind == "formula":
        goal = {"formula": lambda r: abs(r["sum"] - 0.5) + 3 * abs(r["gap"] - 0.1)}
        goal |= {"readings": ["sum", "gap"]}
    optimizer = qb.Optimizer(SQUARE, seed=seed, **goal)
    advice = run(optimizer, lambda x: {"sum": x[0] + x[1], "gap": x[0] - x[1]}, 25).recommend()
    assert advice.gain == pytest.approx(0.8, rel=0.01) and advice.gain_sd < 0.01
    assert advice.tolerances == pytest.approx([0.02, 0.02], rel=0.1)
    assert advice.warnings == []


def test_with_several_objectives_only_those_that_count_set_the_tolerances():
    optimizer = qb.Optimizer(SQUARE, objectives={"a": "minimize", "b": "maximize"}, seed=0)
    run(optimizer, lambda x: {"a": bowl(x), "b": -np.square(x - [0.9, 0.8]).sum()}, 30)
    advice = optimizer.recommend(weights={"b": 1})
    assert advice.gain == pytest.approx(0.25 - bowl([0.9, 0.8]), rel=0.05)  # still the first's
    assert advice.tolerances == pytest.approx([0.025**0.5] * 2, rel=0.1)
    assert advice.warnings == []


@pytest.mark.parametrize("others", [0, 6])
def test_the_chance_of_keeping_the_limits(others, rng):
    """The knob is held, so the chance is that of the mean of a normal sample."""
    limits = {"loss": (None, 0.05)} | {f"r{index}": (-99, 99) for index in range(others)}
    optimizer = qb.Optimizer([(0, 1)], limits=limits, x0=[0.5], max_step=0, seed=0)
    losses = rng.standard_normal(100)
    losses = (losses - losses.mean()) / losses.std()
    readings = {name: rng.standard_normal(100) for name in ["value", *limits]} | {"loss": losses}
    optimizer.observe([[0.5]] * 100, readings)
    advice = optimizer.recommend()
    assert advice.feasible == pytest.approx(NormalDist(0, 0.1).cdf(0.05), abs=0.08)
    assert "the limit on 'loss'" in warns_of(advice, "keeps every limit")[0]


def test_it_warns_when_every_trial_broke_the_constraint():
    optimizer = qb.Optimizer(SQUARE, seed=0)
    for _ in range(20):
        trial = optimizer.ask()
        optimizer.tell(trial, bowl(trial.x), constraints={"heat": 1 + trial.x[0]})
    advice = optimizer.recommend()
    assert "breaks the constraint 'heat', as do 19 more" in warns_of(advice, "Nothing feasible")[0]
    assert advice.feasible < 0.01


def test_it_warns_of_noise_and_of_too_few_measurements():
    advice = observed(lambda x: 0 * x[0], 3, 60, 1).recommend()
    assert warns_of(advice, "noise") and warns_of(advice, "predicts poorly")
    assert warns_of(observed(bowl, 2, 5, 0).recommend(), "too few measurements")


def test_it_names_only_the_bounds_that_hold_the_gain_back():
    space = {"pushed": (10, 20), "idle": (0, 1), "inside": (0, 1), "switch": qb.Integer(0, 1)}

    def measure(x):
        return (x["inside"] - 0.3) ** 2 - 0.1 * x["pushed"] + x["switch"]

    (warning,) = run(qb.Optimizer(space, seed=0), measure, 40).recommend().warnings
    assert "knob 'pushed' is at its upper bound of 20." in warning and warning.count("knob") == 1


def test_it_warns_far_from_the_data(rng):
    optimizer, points = qb.Optimizer(SQUARE, seed=0), 0.8 + 0.2 * rng.random((40, 2))
    optimizer.observe(points, bowl(points.T))
    assert warns_of(optimizer.recommend(), "far from all the data")
    assert observed(bowl, 2, 40, 0.01).recommend().warnings == []


def test_it_warns_of_drift_but_not_of_a_sorted_table(rng):
    points = rng.random((80, 2))
    values = bowl(points.T) + 0.05 * rng.standard_normal(80)
    found = []
    for order, shift in [(slice(None), np.linspace(0, 0.5, 80)), (np.argsort(values), 0)]:
        optimizer = qb.Optimizer(SQUARE, direction="maximize", seed=0)
        optimizer.observe(points[order], -values[order] - shift)
        found.append(warns_of(optimizer.recommend(), "seems to drift"))
    assert "are worse than earlier ones" in found[0][0] and not found[1]


def test_it_says_so_when_a_limit_costs_more_than_was_gained():
    optimizer = qb.Optimizer(SQUARE, x0=[0.2, 0.7], limits={"loss": (None, 0.4)}, seed=0)
    advice = run(optimizer, lambda x: {"value": bowl(x), "loss": 1 - x[0]}, 40).recommend()
    assert advice.gain == pytest.approx(-0.16, rel=0.1) and warns_of(advice, "worse than the start")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_answer_follows_the_scale_of_the_values(scale):
    plain, scaled = (
        observed(lambda x, s=s: s * bowl(x), 2, 40, 0.01 * s).recommend() for s in (1, scale)
    )
    assert (scaled.gain / scale, scaled.gain_sd / scale) == pytest.approx(
        (plain.gain, plain.gain_sd), rel=1e-3
    )
    assert scaled.tolerances == pytest.approx(plain.tolerances, rel=1e-3)
    assert scaled.warnings == plain.warnings


def test_asking_for_it_changes_no_later_step():
    plain, asked = (run(qb.Optimizer(SQUARE, seed=3), bowl, 40) for _ in range(2))
    asked.recommend()
    assert np.array_equal(plain.ask().x, asked.ask().x)


def test_a_start_that_cannot_be_beaten_still_has_a_tolerance(rng):
    optimizer, points = qb.Optimizer([(0, 1)], seed=0), np.linspace(0, 1, 30)
    optimizer.observe(points, points + 0.05 * rng.standard_normal(30))
    advice = optimizer.recommend()
    assert advice.gain == 0 and warns_of(advice, "itself is recommended")
    assert advice.tolerances[0] == pytest.approx(advice.sd / 10, rel=0.5)


@holds(0.8, poor=0.4)
def test_a_flat_optimum_that_the_model_overrates_is_no_drift(seed):
    rng = np.random.default_rng(seed)
    centre, weights = rng.uniform(0.15, 0.85, 8), 10 * np.geomspace(1, 0.1, 8)

    def measure(x):
        return weights @ (x - centre) ** 4 + x[0] * x[1] + rng.normal(0, 0.01)

    advice = run(qb.Optimizer([(0, 1)] * 8, seed=seed, budget=90), measure, 90).recommend()
    assert not warns_of(advice, "drift")
