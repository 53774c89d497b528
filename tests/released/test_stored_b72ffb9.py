"""What release b72ffb9 stored opens whole, and goes on."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo import tables
from quadrabo._campaign.view import View

FOLDER = Path(__file__).parent / "b72ffb9" / "campaigns"
EXPECTED = json.loads((FOLDER / "trials.json").read_text())
FIELDS = ("id", "state", "value", "cost", "x", "constraints", "readings", "note", "time", "reason")


def listed(trials, fields=FIELDS):
    return [[getattr(trial, name) for name in fields] for trial in trials]


def opened(name, folder):
    if name.endswith(".pickle"):
        return pickle.loads((FOLDER / name).read_bytes())
    return qb.Optimizer.load(shutil.copyfile(FOLDER / name, folder / name))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_campaign_opens_whole_and_goes_on(name, tmp_path):
    optimizer = opened(name, tmp_path)
    assert listed(optimizer.trials) == EXPECTED[name]
    optimizer.recommend()
    assert all(copy.read_bytes() == (FOLDER / name).read_bytes() for copy in tmp_path.iterdir())
    readings = optimizer.front()[0].readings
    for trial in [*View(optimizer).pending, optimizer.ask()]:
        optimizer.tell(trial, readings)
    again = qb.Optimizer.load(tmp_path / name) if name.endswith(".db") else optimizer
    assert pickle.loads(pickle.dumps(again)).trials == optimizer.trials
    assert len(optimizer.trials) == len(EXPECTED[name]) + 1 and not View(again).pending


@pytest.mark.parametrize(("table", "name"), [("live.csv", "live.db"), ("front.xlsx", "front.db")])
def test_an_exported_table(table, name, tmp_path):
    source = opened(name, tmp_path)
    view, fields = View(source), ("state", "value", "x", "readings", "sd", "note")
    fresh = qb.Optimizer(view.space.knobs(), objectives=view.options.objectives)
    tables.import_csv(fresh, FOLDER / table)
    measured = [[t for t in each.trials if t.state == "complete"] for each in (fresh, source)]
    assert listed(measured[0], fields) == listed(measured[1], fields)
    tables.import_csv(source, FOLDER / table)
    assert listed(source.trials) == EXPECTED[name]
