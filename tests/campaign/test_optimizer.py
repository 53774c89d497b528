import copy
import pickle

import numpy as np
import pytest
from support.campaigns import BOX, bowl, run
from support.dense import DenseGP, additive_kernel, grid

import quadrabo as qb
from quadrabo.policies import UCB, Schedule, Thompson


@pytest.mark.parametrize("policy", ["auto", "thompson", "ucb"])
def test_finds_a_minimum(policy):
    result = qb.minimize(bowl, BOX, budget=40, seed=0, policy=policy)
    assert result.value == bowl(result.x) == min(trial.value for trial in result.trials) < 0.01
    assert len(result.trials) == 40


def test_maximize_mirrors_minimize_and_names_mirror_positions():
    listed = qb.minimize(bowl, BOX, budget=25, seed=1)
    space = dict(zip("abc", BOX, strict=True))
    named = qb.maximize(lambda x: -bowl([x["a"], x["b"], x["c"]]), space, budget=25, seed=1)
    assert named.value == -listed.value and list(named.x.values()) == listed.x.tolist()


def test_a_seed_fixes_the_run_whatever_is_asked_in_between():
    quiet = run(qb.Optimizer(BOX, seed=3), bowl, 30)
    curious = qb.Optimizer(BOX, seed=3)
    for _ in range(30):
        run(curious, bowl, 1).predict([0, 0, 0])
        curious.recommend()
    assert quiet.trials == curious.trials
    assert quiet.trials != run(qb.Optimizer(BOX, seed=4), bowl, 30).trials


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda o: pickle.loads(pickle.dumps(o))])
@pytest.mark.parametrize("steps", [0, 37])
def test_a_copy_continues_bit_for_bit(clone, steps):
    original = run(qb.Optimizer(BOX, seed=0), bowl, steps)
    twin = clone(original)
    assert run(twin, bowl, 15).trials == run(original, bowl, 15).trials


def test_tell_fills_in_the_trial():
    optimizer = qb.Optimizer(BOX, seed=0)
    trial = optimizer.ask()
    assert (trial.id, trial.state, trial.value) == (0, "pending", None)
    optimizer.tell(trial.id, np.float32(2.5))
    assert (trial.state, trial.value) == ("complete", 2.5) and optimizer.best() == trial


def test_observe_predict_and_recommend_in_the_users_units(rng):
    optimizer = qb.Optimizer(BOX, direction="maximize", seed=0)
    low, high = np.transpose(BOX)
    points, probes = rng.uniform(low, high, (150, 3)), rng.uniform(low, high, (20, 3))
    optimizer.observe(points, 500 - 100 * bowl(points.T) + rng.standard_normal(150))
    mean, sd = optimizer.predict(probes)
    assert np.all(np.abs(mean - (500 - 100 * bowl(probes.T))) < 4 * sd) and sd.mean() < 2
    best = optimizer.recommend()
    assert bowl(best.x) < 0.01 and abs(best.mean - 500) < 4 * best.sd


@pytest.fixture
def papers_model(rng):
    """The arguments that give the paper's model in one dimension, and its dense twin."""
    kernel = qb.SquaredExponential(0.15, variance=4.0)
    points = rng.random((7, 1))
    values = np.sin(9 * points[:, 0])

    def make(**options):
        features = qb.FourierFeatures(kernel, 1, tol=1e-12)
        optimizer = qb.Optimizer([(10, 20)], features=features, noise=0.1, **options)
        optimizer.observe(10 + 10 * points, values)
        return optimizer

    return make, DenseGP(additive_kernel([kernel], [[0]]), 0.1, points, values)


def test_features_and_noise_give_the_papers_model(papers_model):
    make, dense = papers_model
    probes = grid(1, 20)
    np.testing.assert_allclose(make().predict(10 + 10 * probes), dense.predict(probes), atol=1e-6)


@pytest.mark.parametrize("form", [None, "igp", "qff"])
def test_ucb_minimises_the_dense_bound(papers_model, form):
    make, dense = papers_model
    gain, risk = dense.information_gain, np.log(1 / 0.1)
    beta = {
        None: 0.7,
        "igp": 2 + np.sqrt(2 * (gain + 1 + risk)),
        "qff": 2 + np.sqrt(gain + 2 * risk),
    }
    policy = UCB(Schedule(2, 0.1, form) if form else 0.7)
    chosen = (make(policy=policy, seed=0).ask().x[None] - 10) / 10
    mean, sd = dense.predict(np.vstack([chosen, grid(1, 4001)]))
    bound = mean - beta[form] * sd
    assert bound[0] <= bound.min() + 1e-5


def test_an_exception_propagates_with_the_trials_so_far():
    calls = iter(range(7))
    with pytest.raises(ZeroDivisionError) as caught:
        qb.minimize(lambda x: 1 / (5 - next(calls)), BOX, budget=20)
    assert [trial.state for trial in caught.value.result.trials][:5] == ["complete"] * 5


def test_progress_bar(capsys):
    qb.minimize(bowl, BOX, budget=5, progress=True)
    assert "5/5" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ([], {}, "0 knobs"),
        ([(0, 1)] * 501, {}, "501 knobs"),
        ((0, 1), {}, "knob 0"),
        ({"gain": (2, 1)}, {}, "'gain'.*lower one comes first"),
        ([(0, 1), (0, np.inf)], {}, "upper bound of knob 1"),
        ([(np.nan, 1)], {}, "lower bound of knob 0"),
        ([(0, 1, 2)], {}, "knob 0"),
        (BOX, {"groups": [[0, 3]]}, "no knob 3"),
        (BOX, {"groups": [[0, 1]]}, r"leaves out the knobs \[2\]"),
        (BOX, {"groups": [[0, 1, 1], [2]]}, "twice"),
        ({"a": (0, 1)}, {"groups": [["b"]]}, "no knob 'b'"),
        (BOX, {"policy": "best"}, "thompson"),
        (BOX, {"direction": "up"}, "direction"),
        (BOX, {"noise": -1}, "noise"),
        (BOX, {"budget": 0}, "budget"),
        (BOX, {"threads": 0}, "threads"),
        (BOX, {"seed": -1}, "seed"),
        (BOX, {"features": qb.FourierFeatures(qb.Matern(), 2)}, "dim=3"),
    ],
)
def test_refuses_bad_options(space, options, message):
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(space, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda o: o.tell(0, 1.0), "already"),
        (lambda o: o.tell(9, 1.0), "no trial 9"),
        (lambda o: o.tell(1, "high"), "value"),
        (lambda o: o.tell(1, [1, 2]), "value"),
        (lambda o: o.tell(1, 1.0, x=[0, 0]), "2 values; expected 3"),
        (lambda o: o.tell(1, 1.0, x=[0, np.nan, 0]), "knob 1"),
        (lambda o: o.observe([[0, 0]], [1]), "shape"),
        (lambda o: o.observe([[0, 0, 0]], [1, 2]), "shape"),
        (lambda o: o.observe([[0, 0, 0], [0, 0, np.nan]], [1, 2]), "knob 2 in row 1"),
        (lambda o: o.predict([[np.inf, 0, 0]]), "knob 0"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    optimizer = run(qb.Optimizer(BOX, seed=0), bowl, 1)
    optimizer.ask()
    before = copy.deepcopy(optimizer)
    with pytest.raises(ValueError, match=message):
        call(optimizer)
    assert optimizer.trials == before.trials and optimizer.ask() == before.ask()


def test_thompson_picks_a_point_as_often_as_it_is_the_minimum(papers_model, rng):
    make, dense = papers_model
    line = grid(1, 201)
    draws = rng.multivariate_normal(
        dense.predict(line)[0], dense.covariance(line), 4000, method="eigh"
    )

    def histogram(points):
        return np.histogram(points, np.linspace(0, 1, 6))[0] / len(points)

    def picks(policy):
        return histogram([make(policy=policy, seed=s).ask().x[0] / 10 - 1 for s in range(400)])

    expected = histogram(line[draws.argmin(axis=1), 0])
    np.testing.assert_allclose(picks("thompson"), expected, atol=0.08)
    assert np.abs(picks(Thompson(Schedule())) - expected).max() > 0.1
