"""Rules, conditions, candidates and priors through each adapter."""

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb


def bowl(x):
    return (x["a"] - 1) ** 2 + (x["b"] - 1) ** 2


@pytest.mark.parametrize("adapter", ["xopt", "gest"])
def test_the_generators(adapter, tmp_path):
    xopt = pytest.importorskip("xopt")
    generators = pytest.importorskip(f"quadrabo.integrations.{adapter}")
    space, old = {"a": [-2, 2], "b": [-2, 2]}, str(tmp_path / "old.db")
    listed = [{"a": a / 2, "b": b / 2} for a in range(-4, 5) for b in range(-4, 5)]
    qb.Optimizer(space, objectives={"f": "minimize"}, storage=old).observe(
        listed, [*map(bowl, listed)]
    )
    generator = generators.QuadraboGenerator(
        vocs=xopt.VOCS(variables=space, objectives={"f": "MINIMIZE"}),
        **{"x0": {"a": 0, "b": 0}, "rules": ["a < 0.9"], "when": {"b": "a >= 0"}},
        **{"candidates": listed, "max_changes": 1, "prior": [old], "seed": 0},
    )
    run = xopt.Xopt(generator=generator, evaluator=xopt.Evaluator(function=measure))
    for _ in range(6):
        run.step()
    for x in run.data[["a", "b"]].to_dict("records"):
        assert x in listed and x["a"] < 0.9 and x["a"] * x["b"] == 0
    assert run.data["f"].min() == 1
    if adapter == "xopt":
        assert xopt.Xopt.from_yaml(run.yaml()).generator.when == {"b": "a >= 0"}


def measure(x):
    return {"f": bowl(x)}


def test_scipy_ends_when_the_candidates_are_used_up():
    optimize = pytest.importorskip("scipy.optimize")
    from quadrabo.integrations.scipy import method

    options = {"candidates": [[3, 1], [2, 1], [1, 0], [0, 2]], "rules": "x[1] > 0", "noise": 0}
    result = optimize.minimize(np.sum, [3, 1], method=method, bounds=[(0, 3)], options=options)
    assert (result.x.tolist(), result.nfev, result.success) == ([0, 2], 3, True)


@holds(0.8)
def test_the_sampler_finds_a_studys_conditions(seed):
    optuna = pytest.importorskip("optuna")
    from quadrabo.integrations.optuna import QuadraboSampler

    def objective(trial):
        if trial.suggest_categorical("kind", ["tree", "net"]) == "tree":
            return 0.1 + trial.suggest_float("depth", 0, 1) ** 2
        layers = range(trial.suggest_int("layers", 1, 2))
        widths = [trial.suggest_float(f"width {layer}", 0, 1) for layer in layers]
        return 0.05 * (len(widths) == 1) + sum((width - 0.6) ** 2 for width in widths)

    study = optuna.create_study(sampler=QuadraboSampler(seed=seed))
    study.optimize(objective, 35)
    assert study.sampler._model._when == {
        "depth": "x[1] not in [1.0]",
        "layers": "x[1] not in [0.0]",
        "width 0": "x[1] not in [0.0]",
        "width 1": "x[2] not in [1.0] and x[1] not in [0.0]",
    }
    assert study.best_value < 0.01
