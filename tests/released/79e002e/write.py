"""How a build of commit 79e002e wrote this folder. Never run it again: users hold these bytes."""

import json
import pickle
from pathlib import Path

import numpy as np
import optuna
from gest_api.vocs import VOCS
from released import cases, surface

import quadrabo as qb
from quadrabo import problems, tables
from quadrabo.integrations.gest import QuadraboGenerator
from quadrabo.integrations.optuna import QuadraboSampler
from quadrabo.integrations.sklearn import AdditiveGPRegressor

HERE = Path(__file__).parent
FOLDER = HERE / "campaigns"
COMMANDS = ["", "init", "ask", "tell", "best", "status", "import", "export", "report", "run"]


def campaign(name, **storage):
    space, options = cases.CASES[name]
    optimizer = qb.Optimizer(space, seed=7, **options, **storage)
    for number in range(14):
        cases.finish(name, optimizer, optimizer.ask(cases.context(name)), failed=number == 5)
    optimizer.observe([optimizer.trials[2].x] * 2, [50.0, None])
    batch = optimizer.ask_batch(3, cases.context(name))
    cases.finish(name, optimizer, batch[1])
    return optimizer


def save(name, item):
    (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(item))


expected = {}
for name in cases.CASES:
    stored, optimizer = campaign(name, storage=FOLDER / f"{name}.db"), campaign(name)
    assert stored.trials == optimizer.trials
    save(name, optimizer)
    tables.export_csv(optimizer, FOLDER / f"{name}.csv")
    expected[name] = {"trials": cases.listed(optimizer.trials), "best": optimizer.best().id}
(FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")

# A pickle of a stored campaign holds the path of its file. This one is relative to the test.
shared = qb.Optimizer.load(FOLDER / "ucb.db")
shared._store.path = shared._store.database.path = Path("ucb.db")
save("shared", shared)

optimizer = campaign("ucb")
features = qb.FourierFeatures(qb.Matern(), 2)
answers = {
    "result": optimizer.result(),
    "trials": optimizer.trials,
    "best": optimizer.best(),
    "recommendation": optimizer.recommend(),
    "summary": optimizer.summary(),
    "effect": optimizer.effect(0),
    "imported": tables.import_csv(qb.Optimizer(cases.BOX), FOLDER / "ucb.csv"),
    "minimum": qb.Posterior(features, 1).sample(0).minimize(),
    "features": features,
    "error": qb.SpaceExhausted("used up"),
    "problem": problems.Problem(cases.objective, cases.BOX, 0, 10),
    "cases": cases.CASES,
}
save("answers", answers)

vocs = VOCS(
    variables={"a": [0, 1], "b": {1, 2, 5}},
    objectives={"y": "MINIMIZE"},
    constraints={"loss": ["LESS_THAN", 0.8], "size": ["BOUNDS", 0, 4]},
)
generator = QuadraboGenerator(vocs, seed=0)
for _ in range(8):
    generator.ingest(
        [p | {"y": p["a"], "loss": p["a"], "size": p["b"]} for p in generator.suggest()]
    )
study = optuna.create_study(sampler=QuadraboSampler(seed=0))
study.optimize(lambda trial: trial.suggest_float("a", -1, 1) ** 2, n_trials=8)
X = np.random.default_rng(0).random((60, 2))
regressor = AdditiveGPRegressor().fit(X, X.sum(axis=1))
save("adapters", [generator, generator.suggest(), study, regressor])

described = {
    "names": surface.names(surface.MODULES) | surface.returned(),
    "adapters": surface.names(surface.ADAPTERS),
    "flags": {command: surface.flags(command) for command in COMMANDS},
}
lines = [
    f'"{part}": {{\n' + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in items.items())
    for part, items in described.items()
]
(HERE / "surface.json").write_text("{\n" + "\n},\n".join(lines) + "\n}\n}\n")
