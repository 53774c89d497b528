"""What a release stored opens whole, and goes on."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import quadrabo as qb
from quadrabo import tables
from released import cases

FOLDER = Path(__file__).parent / "79e002e" / "campaigns"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def go_on(name, optimizer):
    assert cases.listed(optimizer.trials) == EXPECTED[name]["trials"]
    assert optimizer.best().id == EXPECTED[name]["best"]
    pending = [trial for trial in optimizer.trials if trial.state == "pending"]
    assert len(pending) == 2
    for trial in pending:
        cases.finish(name, optimizer, trial)
    for _ in range(3):
        cases.finish(name, optimizer, optimizer.ask(cases.context(name)))
    assert [trial.state for trial in optimizer.trials[16:]] == ["complete"] * 6
    assert np.isfinite(optimizer.recommend(cases.context(name)).mean)


@pytest.mark.parametrize("name", cases.CASES)
def test_a_campaign_file(name, tmp_path):
    path = Path(shutil.copy(FOLDER / f"{name}.db", tmp_path))
    optimizer = qb.Optimizer.load(path, **cases.CODE.get(name, {}))
    optimizer.recommend(cases.context(name))
    assert path.read_bytes() == (FOLDER / f"{name}.db").read_bytes()
    go_on(name, optimizer)
    space, options = cases.CASES[name]
    assert qb.Optimizer(space, storage=path, **options).trials == optimizer.trials


@pytest.mark.parametrize("name", cases.CASES)
def test_a_pickle_goes_on_as_its_file_does(name, tmp_path):
    optimizer = unpickled(name)
    go_on(name, optimizer)
    path = shutil.copy(FOLDER / f"{name}.db", tmp_path)
    go_on(name, stored := qb.Optimizer.load(path, **cases.CODE.get(name, {})))
    assert pickle.loads(pickle.dumps(optimizer)).trials == optimizer.trials == stored.trials


def test_a_pickle_still_shares_its_file(tmp_path, monkeypatch):
    shutil.copy(FOLDER / "ucb.db", tmp_path)
    monkeypatch.chdir(tmp_path)
    go_on("ucb", unpickled("shared"))
    assert len(qb.Optimizer.load("ucb.db").trials) == 22


@pytest.mark.parametrize("name", cases.CASES)
def test_an_exported_table(name):
    optimizer = qb.Optimizer(cases.CASES[name][0])
    imported = tables.import_csv(optimizer, FOLDER / f"{name}.csv")
    assert (imported.complete, imported.failed, imported.skipped) == (15, 2, 2)
    ended = [row for row in EXPECTED[name]["trials"] if row[1] != "pending"]
    for row, expected in zip(cases.listed(optimizer.trials), ended, strict=True):
        assert (row[1:3], row[4:6]) == (expected[1:3], expected[4:6])


def test_pickled_answers():
    answers, expected = unpickled("answers"), EXPECTED["ucb"]
    assert cases.listed(answers["result"].trials) == expected["trials"]
    assert cases.listed(answers["trials"]) == expected["trials"]
    assert answers["best"] == answers["trials"][expected["best"]]
    assert answers["result"].total == pytest.approx(np.nansum(answers["result"].objectives))
    assert answers["recommendation"].sd > 0 and len(answers["effect"].values) == 61
    assert sum(answers["summary"].shares.values()) <= 1 + 1e-9
    assert answers["imported"].complete == 15 and answers["minimum"].x.shape == (2,)
    assert answers["features"].dim == 2 and isinstance(answers["error"], qb.SpaceExhausted)
    assert answers["cases"]["mixed"] == cases.CASES["mixed"]
    assert answers["cases"]["ucb"] == cases.CASES["ucb"]
    again = pickle.loads(pickle.dumps(answers))
    assert again["result"].trials == answers["trials"] and again["best"] == answers["best"]
    assert b"quadrabo._" not in pickle.dumps([answers, unpickled("mixed"), unpickled("greedy")])
