"""Which rows the models use and which can be the best, and what is said about the others."""

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb
from quadrabo._campaign.view import View

MIXTURE = {"linear_constraints": [([1, 1, 1], "==", 1)]}
AT_MOST_ONE = {"linear_constraints": [([1, 1, 1], "<=", 1)]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("space", "options", "x"),
    [
        ([(0, 1)] * 3, MIXTURE, [0.333] * 3),
        ([(0, 1)] * 3, AT_MOST_ONE, [0.334] * 3),
        ([(0.5, 2.5)], {}, [2.508]),
        ([qb.Real(1e-4, 1, log=True)], {}, [0.99e-4]),
        ([qb.Real(0, 1, step=0.05)], {}, [0.1501]),
        ([qb.Levels([1, 2, 5])], {}, [5.01]),
        ([(0, 1), qb.Context(0, 1)], {}, [0.5, 7]),
    ],
)
def test_rounding_is_allowed_for(space, options, x):
    optimizer = qb.Optimizer(space, **options)
    optimizer.observe([x], [1])
    optimizer.tell(optimizer.ask([0] if len(x) == 2 else None), 0, x=x)
    assert optimizer.best().id == 1 and View(optimizer).why_not(0) is None


@pytest.mark.parametrize(
    ("space", "options", "x", "cause"),
    [
        ([(30, 120)], {}, [850], r"outside its bounds \(30, 120\)"),
        ([(30, 120)], {}, [121.5], "outside its bounds"),
        ([(0, 1)] * 3, MIXTURE, [0.6] * 3, "linear_constraints"),
        ([(0, 1)] * 3, AT_MOST_ONE, [0.34] * 3, "linear_constraints"),
        ([qb.Integer(1, 1000)], {}, [1.5], "between its legal values"),
        ([qb.Integer(1, 1000)], {}, [1001], "outside its bounds"),
        ([qb.Integer(1, 9, step=2)], {}, [2], "between its legal values"),
    ],
)
def test_an_illegal_row_is_kept_with_a_warning(space, options, x, cause):
    optimizer = qb.Optimizer(space, **options)
    with pytest.warns(UserWarning, match=f"2 of these 2 trials.*{cause}"):
        optimizer.observe([x, x], [1, 2])
    with pytest.warns(UserWarning, match=cause) as caught:
        optimizer.tell(optimizer.ask(), 0, x=x)
    assert caught[0].filename == __file__ and len(optimizer.trials) == 3
    with pytest.raises(ValueError, match=f"3 complete.*{cause}"):
        optimizer.best()


def test_it_says_when_no_row_is_feasible():
    optimizer = qb.Optimizer([(0, 1)], limits={"loss": (None, 1)})
    with pytest.warns(UserWarning, match="breaks the limit on 'loss'"):
        optimizer.observe([0.1, 0.2], {"value": [1, 2], "loss": [5, 6]})
    with pytest.warns(UserWarning, match="breaks the limit on 'value'"):
        qb.minimize(sum, [(0, 1)], 3, limits={"value": (2, 3)})


def test_a_slip_of_a_digit_does_not_reach_the_model():
    optimizer = qb.Optimizer([(30, 120)])
    optimizer.observe([40, 60, 80, 100], [4, 6, 8, 10])
    before = optimizer.predict([85])
    with pytest.warns(UserWarning):
        optimizer.observe([850], [8.5])
    assert optimizer.predict([85]) == before and "too far" in View(optimizer).why_not(4)


@pytest.mark.parametrize("wild", [100, np.inf])
@pytest.mark.parametrize("side", [1, -1])
def test_a_violation_is_never_clipped_across_its_limit(rng, wild, side):
    x = rng.permutation(np.linspace(0, 1, 100))
    loss = side * np.where(x > 0.84, wild, -1 + 0.01 * rng.standard_normal(100))
    optimizer = qb.Optimizer([(0, 1)], limits={"loss": (None, 0)[::side]})
    optimizer.observe(x, {"value": -x, "loss": loss})
    assert 0.7 < optimizer.recommend().x[0] < 0.85


def test_a_context_far_outside_has_one_rule(rng):
    points = rng.random((30, 2))
    optimizer = qb.Optimizer([(0, 1), qb.Context(0, 1)])
    optimizer.observe(points, points[:, 0] + points[:, 1] ** 2)
    assert optimizer.effect(0, at=[0, 5]).mean[0] == optimizer.predict([0, 5])[0][0]
    advice = optimizer.recommend([5])
    assert advice.mean == optimizer.predict(advice.x)[0][0]


@pytest.mark.parametrize(("offset", "scale"), [(1000, 1), (0, 1e-300), (-1e9, 1e6)])
@holds(0.6)
def test_the_summary_is_the_same_in_any_units(offset, scale, seed):
    result = qb.minimize(lambda x: x @ x, [(-1, 2)] * 3, 50, seed=seed)
    plain, other = (qb.Optimizer([(-1, 2)] * 3, seed=seed) for _ in range(2))
    for trial in result.trials:
        plain.observe(trial.x, trial.value)
        other.observe(trial.x, offset + scale * trial.value)
    assert other.summary().r2 == pytest.approx(plain.summary().r2, abs=0.02)
    assert plain.summary().r2 > 0.9


def test_a_noise_beyond_the_limit_is_refused_with_it():
    with pytest.raises(ValueError, match="1e100"):
        qb.Optimizer([(0, 1)], noise=1e200)


def test_the_type_of_a_listed_x_follows_from_the_space():
    space = [qb.Choice([None, 3, 5]), qb.Choice([True, False])]
    for trial in qb.Optimizer(space, noise=0).ask_batch(6):
        assert trial.x.dtype == object
        assert type(trial.x[0]) in (int, type(None)) and type(trial.x[1]) is bool
    assert qb.Optimizer([qb.Choice([3, 0.5]), (0, 1)]).ask().x.dtype == float


@pytest.mark.parametrize(
    "wrap", [lambda n: n, lambda n: [n], lambda n: {"n": (n, [])}, lambda n: np.array([n], object)]
)
def test_choices_are_compared_in_linear_time(wrap):
    class Counted(int):
        comparisons, __hash__ = 0, int.__hash__

        def __eq__(self, other):
            Counted.comparisons += 1
            return int(self) == other

    qb.Optimizer([qb.Choice([wrap(Counted(n)) for n in range(256)])] * 20)
    assert Counted.comparisons <= 2 * 20 * 256
