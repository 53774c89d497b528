import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quadrabo as qb

# As docs/limits.md states it.
WEIGHTS = 1e-13 if np.finfo(np.longdouble).eps < 1e-18 else 3e-10


def hermite_exact(n, guess):
    def pair(z):
        previous, value = mpmath.mpf(0), mpmath.mpf(1)
        for k in range(n):
            previous, value = value, 2 * z * value - 2 * k * previous
        return value, 2 * n * previous

    z = newton(pair, guess)
    return z, 2 ** (n + 1) * mpmath.factorial(n) * mpmath.sqrt(mpmath.pi) / pair(z)[1] ** 2


def legendre_exact(n, guess):
    def pair(z):
        previous, value = mpmath.mpf(0), mpmath.mpf(1)
        for k in range(n):
            previous, value = value, ((2 * k + 1) * z * value - k * previous) / (k + 1)
        return value, n * (z * value - previous) / (z * z - 1)

    z = newton(pair, guess)
    return z, 2 / ((1 - z * z) * pair(z)[1] ** 2)


def newton(pair, guess):
    z = mpmath.mpf(guess)
    for _ in range(2):
        value, slope = pair(z)
        z -= value / slope
    return z


@pytest.mark.parametrize("n", [1, 2, 7, 32, 201, 2000])
@pytest.mark.parametrize(
    ("rule", "exact"), [(qb.gauss_hermite, hermite_exact), (qb.gauss_legendre, legendre_exact)]
)
def test_matches_mpmath(rule, exact, n):
    nodes, weights = rule(n)
    assert np.all(np.diff(nodes) > 0) and np.all(np.isfinite(weights)) and np.all(weights >= 0)
    with mpmath.workdps(50):
        for i in {0, n // 7, n // 3, n // 2, 2 * n // 3, n - 1}:
            node, weight = exact(n, nodes[i])
            assert nodes[i] == pytest.approx(float(node), rel=1e-14, abs=1e-30)
            assert weights[i] == pytest.approx(float(weight), rel=WEIGHTS, abs=1e-300)


@given(n=st.integers(1, 300), half_degree=st.integers(0, 12))
def test_integrates_polynomials_exactly(n, half_degree):
    k = min(half_degree, n - 1)
    nodes, weights = qb.gauss_legendre(n)
    assert weights @ nodes ** (2 * k) == pytest.approx(2 / (2 * k + 1), rel=1e-13)
    nodes, weights = qb.gauss_hermite(n)
    assert weights @ nodes ** (2 * k) == pytest.approx(float(mpmath.gamma(k + 0.5)), rel=1e-13)


@pytest.mark.parametrize("n", [0, -1, 2.5, "3", 10**9, 10**30])
def test_refuses_bad_counts(n):
    with pytest.raises(ValueError, match="nodes"):
        qb.gauss_hermite(n)
