"""The test problems against published figures."""

import sys

import numpy as np
import pytest

from quadrabo import problems

needs_box2d = pytest.mark.skipif(sys.version_info >= (3, 14), reason="Box2D has no wheel for it")
MICHALEWICZ = [
    2.202906,
    1.570796,
    1.284992,
    1.923058,
    1.72047,
    1.570796,
    1.454414,
    1.756087,
    1.655717,
    1.570796,
]


@pytest.mark.parametrize(
    ("make", "x"),
    [
        (problems.styblinski_tang, [-2.903534] * 20),
        (problems.michalewicz, MICHALEWICZ),
        (problems.ackley, [0] * 10),
        (problems.rosenbrock, [1] * 10),
        (problems.hartmann, [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573]),
        (problems.branin, [np.pi, 2.275]),
    ],
)
def test_known_minima(make, x):
    problem = make()
    assert problem.function(np.array(x)) == pytest.approx(problem.optimum, abs=1e-6)


@needs_box2d
def test_robot_pushing_at_uniform_points(rng):
    problem = problems.robot_pushing()
    untouched = np.hypot(4, 1.5) + np.hypot(4, 5.5)
    points = rng.uniform(*np.transpose(problem.bounds), (500, 14))
    rewards = untouched - np.array([problem.function(x) for x in points])
    assert rewards.mean() == pytest.approx(-0.32, abs=0.05)
    assert rewards.std() == pytest.approx(1.42, abs=0.05)
    assert np.mean(np.abs(rewards) < 1e-6) == pytest.approx(0.35, abs=0.02)


@needs_box2d
def test_the_stock_lander_controller():
    stock = np.array([0.5, 1, 0.4, 0.55, 0.5, 1, 0.5, 0.5, 0, 0.5, 0.05, 0.05])
    assert 350 - problems.lunar_lander().function(stock) == pytest.approx(262.6, abs=0.1)
