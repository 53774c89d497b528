import pickle
import tracemalloc

import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.datasets import make_friedman1
from sklearn.utils.estimator_checks import check_estimator

from quadrabo.integrations.sklearn import AdditiveGPRegressor


def test_check_estimator():
    results = check_estimator(AdditiveGPRegressor(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_learns_the_pair_the_noise_and_honest_intervals_in_any_units():
    X, y = make_friedman1(600, noise=0.5, random_state=0)
    fresh, truth = make_friedman1(500, random_state=1)
    scales = np.logspace(-6, 6, 10)
    regressor = AdditiveGPRegressor().fit((X + 3) * scales, 1e8 + 1e3 * y)
    mean, sd = regressor.predict((fresh + 3) * scales, return_std=True)
    errors = mean - (1e8 + 1e3 * truth)
    assert [group for group in regressor.groups_ if len(group) > 1] == [[0, 1]]
    assert regressor.noise_ == pytest.approx(500, rel=0.15)
    assert errors.std() < 250
    assert 0.6 < np.std(errors / sd) < 1.4


def test_all_rows_count_and_memory_does_not_grow_with_them():
    fresh, truth = make_friedman1(500, 5, random_state=1)
    errors, peaks, sizes = [], [], []
    for count in (25_000, 200_000):
        X, y = make_friedman1(count, 5, noise=2, random_state=0)
        tracemalloc.start()
        regressor = AdditiveGPRegressor().fit(X, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        errors.append(np.std(regressor.predict(fresh) - truth))
        sizes.append(len(pickle.dumps(regressor)))
    assert errors[1] < 0.6 * errors[0]
    assert peaks[1] < peaks[0] + 2e6
    assert max(sizes) < 2e6


def test_given_groups_and_noise(rng):
    X = rng.random((300, 4))
    y = np.prod(X[:, :3], axis=1)
    regressor = AdditiveGPRegressor(groups=[[0, 1, 2]], noise=0.001).fit(X[:200], y[:200])
    assert regressor.groups_ == [[0, 1, 2]] and regressor.noise_ == pytest.approx(0.001)
    assert regressor.score(X[200:], y[200:]) > 0.999


def test_far_outside_the_data_it_levels_off_and_is_less_sure():
    X = np.column_stack([np.linspace(0, 1, 50), np.full(50, 7.0)])
    regressor = AdditiveGPRegressor(noise=0.01).fit(X, np.sin(9 * X[:, 0]))
    mean, sd = regressor.predict([[0.5, 7], [0.5, -3], [2, 7], [1e9, 7]], return_std=True)
    assert mean[:2] == pytest.approx(np.sin(4.5), abs=0.01)
    assert mean[2] == pytest.approx(mean[3]) and sd[2] > 10 * sd[0]


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({"groups": [[0, 3]]}, 3, "a column in groups"),
        ({"groups": []}, 3, "at least one group"),
        ({"groups": [list(range(30))]}, 30, "group"),
        ({"noise": -1}, 3, "noise"),
        ({}, 501, "501 columns"),
    ],
)
def test_bad_arguments(rng, options, columns, message):
    with pytest.raises(ValueError, match=message):
        AdditiveGPRegressor(**options).fit(rng.random((20, columns)), rng.random(20))
