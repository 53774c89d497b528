"""A file takes format 3 only once it holds something that earlier releases would ignore."""

import sqlite3
from contextlib import closing

import pytest

import quadrabo as qb

SPACE = {"a": (0, 1), "n": qb.Integer(1, 5), "c": qb.Choice(["u", "v", "w"])}
X0 = {"a": 0.5, "n": 1, "c": "u"}
LATER = {
    "rules": ["a * n < 3"],
    "when": {"n": "c != 'v'"},
    "candidates": [(a / 4, n, c) for a in range(5) for n in range(1, 6) for c in "uvw"],
    "max_changes": 2,
    "prior": {"a": [0, 0.3, 0.6, 1], "c": [*"uvuw"], "value": [3, 1, 2, float("nan")]},
}
KNOBS = {"a": qb.Real(0, 1, periodic=True), "c": qb.Choice([*"uvw"], descriptors=[1, 2, 4])}


def execute(path, statement="PRAGMA user_version"):
    with closing(sqlite3.connect(path, isolation_level=None)) as link:
        return link.execute(statement).fetchone()


def step(optimizer):
    trial = optimizer.ask()
    optimizer.tell(trial, (trial.x["a"] - 0.3) ** 2 + trial.x["n"] * (trial.x["c"] == "w"))
    return trial.x


@pytest.mark.parametrize("name", [*LATER, *KNOBS])
def test_each_new_option_raises_the_format_and_reaches_other_optimisers(name, tmp_path):
    first = qb.Optimizer(
        SPACE, x0=X0, seed=0, rules=[], when={}, storage=(path := tmp_path / "c.db")
    )
    second, twin = qb.Optimizer.load(path), qb.Optimizer(SPACE, x0=X0, seed=0)
    assert step(first) == step(twin) and execute(path) == (2,)
    for optimizer in first, twin:
        if name in KNOBS:
            optimizer.change(SPACE | {name: KNOBS[name]})
        else:
            optimizer.change(**{name: LATER[name]})
    assert execute(path) == (3,)
    assert [step(each) for each in (second, first, second)] == [step(twin) for _ in range(3)]


def test_a_campaign_with_everything_reopens_exactly(tmp_path):
    options = LATER | {"x0": X0, "seed": 0}
    twin = qb.Optimizer(SPACE | KNOBS, **options)
    qb.Optimizer(SPACE | KNOBS, storage=(path := tmp_path / "c.db"), **options)
    for _ in range(14):
        assert step(qb.Optimizer.load(path)) == step(twin)
    step(qb.Optimizer(SPACE | KNOBS, storage=path, **options))
    assert execute(path, "SELECT count(*) FROM events") == (0,)
    with pytest.raises(ValueError, match="other descriptors"):
        qb.Optimizer(
            SPACE | KNOBS | {"c": qb.Choice([*"uvw"], descriptors=[1, 2, 5])}, storage=path
        )
    execute(path, "UPDATE arrays SET data = zeroblob(length(data))")
    with pytest.raises(ValueError, match="fails its checksum"):
        qb.Optimizer.load(path)


def test_a_function_must_be_given_again_and_the_texts_stay(tmp_path):
    def is_odd(x):
        return x["n"] % 2 == 1

    qb.Optimizer(SPACE, rules=["n > 3", is_odd], storage=(path := tmp_path / "c.db"))
    with pytest.raises(ValueError, match="give it again as rules="):
        qb.Optimizer.load(path)
    assert {t.x["n"] for t in qb.Optimizer.load(path, rules=[is_odd]).ask_batch(5)} == {5}
