"""Fits with few rows for each knob, and posteriors that are loaded in blocks."""

import numpy as np
import pytest
from support.campaigns import observed
from support.dense import DenseGP, additive_kernel

import quadrabo as qb


def test_smooth_parts_are_learned_from_seven_rows_a_knob(rng):
    terms = rng.standard_normal((5, 40, 1))

    def function(x):
        return np.polynomial.legendre.legval(2 * x - 1, terms, tensor=False).sum(axis=0)

    probes = rng.random((200, 40))
    truth = function(probes.T)
    errors = observed(function, 40, 280, 0.01).predict(probes)[0] - truth
    assert np.std(errors) < 0.05 * np.std(truth)


def test_a_few_knobs_stand_out_from_many_idle_ones():
    optimizer = observed(lambda x: np.sin(12 * x[:3]).sum(axis=0), 30, 120, 0.05)
    shares = list(optimizer.summary().shares.values())
    assert shares[:3] == pytest.approx([1 / 3] * 3, abs=0.05)


def test_a_posterior_loaded_in_blocks_is_the_dense_gp(rng):
    kernel, groups = qb.SquaredExponential(0.15, variance=1.0), [[knob] for knob in range(40)]
    points, probes = rng.random((800, 40)), rng.random((20, 40))
    values = np.sin(7 * points).sum(axis=1)
    optimizer = qb.Optimizer([(0, 1)] * 40, kernel=kernel, groups=groups, noise=0.3)
    optimizer.observe(points, values)
    exact = additive_kernel([kernel] * 40, groups)
    dense = DenseGP(lambda a, b: exact(a, b) + 1e6, 0.3, points, values)
    means, sds = optimizer.predict(probes)
    expected_means, expected_sds = dense.predict(probes)
    np.testing.assert_allclose(means, expected_means, atol=0.03)
    assert np.all(sds > 0.97 * expected_sds)
