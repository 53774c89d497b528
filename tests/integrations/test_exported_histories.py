"""Histories as the real Optuna and Xopt write them."""

import pytest

import quadrabo as qb
from quadrabo.tables import Imported, import_csv

pytest.importorskip("pandas")


@pytest.mark.parametrize("metric", [None, "loss"])
@pytest.mark.filterwarnings("ignore:.*experimental")
def test_reads_what_optuna_exports(tmp_path, metric):
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        x = trial.suggest_float("x2", -1, 1)
        if trial.number == 1:
            raise ArithmeticError("before all knobs are chosen")
        trial.suggest_int("number", 1, 9)
        trial.suggest_categorical("x10", [None, True, "a"])
        trial.suggest_categorical("size", [16, 32])
        trial.set_user_attr("note", "a,\nb")
        trial.set_constraint("heat", x - 0.5)
        if trial.number == 2:
            trial.report(-9.0, 0)
            raise optuna.TrialPruned
        return float("nan") if trial.number == 3 else x * x

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    if metric:
        study.set_metric_names([metric])
    study.optimize(objective, 12, catch=ArithmeticError)
    study.ask()
    study.trials_dataframe().to_csv(tmp_path / "study.csv")

    choices = {"x10": qb.Choice([None, True, "a"]), "size": qb.Choice([16, 32])}
    optimizer = qb.Optimizer({"x2": (-1, 1), "number": qb.Integer(1, 9), **choices})
    imported = import_csv(optimizer, tmp_path / "study.csv")
    assert imported == Imported(9, 1, 3, "value_loss" if metric else "value")
    assert [(t.x, t.value, t.constraints) for t in optimizer.trials] == [
        (t.params, t.value, t.constraints) for t in study.trials if t.number not in (1, 2, 12)
    ]


def test_reads_what_xopt_exports(tmp_path):
    xopt = pytest.importorskip("xopt")
    from xopt.generators.random import RandomGenerator

    def evaluate(inputs):
        if inputs["a"] > 0.5:
            raise RuntimeError('the "magnet",\ntripped')
        return {"f": inputs["a"] ** 2, "c": inputs["a"] - 0.2}

    vocs = xopt.VOCS(variables={"a": [0, 1]}, objectives={"f": "MINIMIZE"}, constants={"k": 3})
    evaluator = xopt.Evaluator(function=evaluate)
    run = xopt.Xopt(generator=RandomGenerator(vocs=vocs), evaluator=evaluator, strict=False)
    for a in (0.25, 0.75, 0.125):
        run.evaluate_data({"a": a})
    run.data.to_csv(tmp_path / "xopt.csv", index_label="xopt_index")

    optimizer = qb.Optimizer({"a": (0, 1)})
    imported = import_csv(optimizer, tmp_path / "xopt.csv", value="f", constraints={"heat": "c"})
    assert imported == Imported(2, 1, 0, "f")
    assert [(t.x["a"], t.value, t.constraints) for t in optimizer.trials] == [
        (0.25, 0.25**2, {"heat": 0.25 - 0.2}),
        (0.75, None, {}),
        (0.125, 0.125**2, {"heat": 0.125 - 0.2}),
    ]
