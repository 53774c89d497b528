"""Numbers and sizes at the ends of what is supported."""

import numpy as np
import pytest

import quadrabo as qb


def bowl(x):
    return float(np.sum((x - 0.3) ** 2))


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e90])
@pytest.mark.parametrize("told", ["alone", "with noise", "with sd", "with a cost"])
def test_values_of_any_size_are_modelled(scale, told):
    options = {"with noise": {"noise": 1e-3 * scale}, "with a cost": {"move_cost": 0.01 * scale}}
    optimizer = qb.Optimizer([(0, 1)] * 2, seed=0, **options.get(told, {}))
    points = np.random.default_rng(0).random((40, 2))
    sd = 1e-3 * scale if told == "with sd" else None
    optimizer.observe(points, [scale * bowl(x) for x in points], sd=sd)
    mean, spread = optimizer.predict([[0.3, 0.3], [0.7, 0.6]])
    assert mean / scale == pytest.approx([0, 0.25], abs=0.01)
    assert (spread > 0).all() and (spread / scale < 0.01).all()
    assert bowl(optimizer.recommend().x) < 0.01 and np.isfinite(optimizer.ask().x).all()


def test_a_limit_on_a_tiny_reading_is_kept():
    optimizer = qb.Optimizer([(0, 1)], seed=0, limits={"leak": (None, 0)})
    x = np.linspace(0, 1, 20)
    optimizer.observe(x, {"value": x, "leak": 1e-300 * (0.5 - x)})
    assert 0.49 < optimizer.recommend().x[0] < 0.56


def test_greedy_search_refuses_too_many_knobs_at_once(tmp_path):
    options = {"policy": "greedy_search", "move_cost": "observed"}
    with pytest.raises(ValueError, match="Greedy Search with an observed cost takes up to 250"):
        qb.Optimizer([(0, 1)] * 251, storage=tmp_path / "run.db", **options)
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="up to 250"):
        qb.Optimizer([(0, 1)] * 251).change(**options)
    with pytest.raises(ValueError, match="up to 250"):
        qb.Optimizer([(0, 1)] * 250, **options).change([(0, 1)] * 251)
