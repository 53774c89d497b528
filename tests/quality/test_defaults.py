import numpy as np
import pytest
from support.campaigns import observed
from support.rates import holds

import quadrabo as qb
from quadrabo import problems


def regret(problem, seed, measure=None):
    run = qb.minimize(measure or problem.noisy(seed), problem.bounds, problem.budget, seed=seed)
    return problem.function(run.x) - problem.optimum


def coverage(make, seed):
    """The share of new measurements that lie in their 95% intervals."""
    rng = np.random.default_rng(seed)
    problem = make()
    low, high = np.transpose(problem.bounds)

    def function(x):
        return np.array([problem.function(low + (high - low) * point) for point in x.T])

    probes = rng.random((1000, len(low)))
    noise = 0.1 * function(probes.T).std()
    measured = function(probes.T) + noise * rng.standard_normal(1000)
    optimizer = observed(function, len(low), 250, noise, seed)
    mean, sd = optimizer.predict(probes)
    covered = np.abs(measured - mean) < 1.96 * np.hypot(sd, optimizer.summary().noise)
    return np.mean(covered)


@pytest.mark.parametrize("make", [problems.ackley, problems.styblinski_tang])
@holds(0.6)
def test_intervals_cover_new_measurements(make, seed):
    assert 0.91 < coverage(make, seed) < 0.985


@holds(0.6)
def test_among_narrow_wells_they_cover_fewer(seed):
    assert 0.85 < coverage(problems.hartmann, seed) < 0.985


@pytest.mark.parametrize(
    ("make", "target"),
    [(problems.styblinski_tang, 2), (problems.rosenbrock, 7), (problems.branin, 1e-3)],
)
@holds(0.7)
def test_one_set_of_defaults_solves_additive_and_coupled_problems(make, target, seed):
    assert regret(make(), seed) < target


@holds(0.8)
def test_six_knobs_that_matter_among_a_hundred(seed):
    def function(x):
        z = x[[3, 20, 41, 58, 77, 96]] - np.linspace(0.1, 0.9, 6)
        return float(np.sum(1 - np.cos(5 * z)))

    assert regret(problems.Problem(function, [(0, 1)] * 100, 0, 150, 0.02), seed) < 0.1


@holds(0.7)
def test_an_objective_that_spans_many_decades(seed):
    def function(x):
        return float(np.exp(4 * np.sum((x - 0.7) ** 2)))

    assert regret(problems.Problem(function, [(-1, 2)] * 5, 1, 100), seed) < 0.01


@holds(0.8)
def test_outliers_do_not_stop_convergence(seed):
    problem = problems.Problem(lambda x: float(np.sum((x - 0.3) ** 2)), [(-1, 1)] * 6, 0, 100)
    rng = np.random.default_rng(seed)

    def spiky(x):
        return problem.function(x) + (rng.random() < 0.05) * 10 ** rng.uniform(1, 4)

    assert regret(problem, seed, spiky) < 0.01
