"""Runs the guides that use the command, as they are written."""

import json

import pytest
from support.pages import blocks, follow

import quadrabo as qb

PAGE = "docs/campaigns.md"


def test_the_campaign_from_the_shell(tmp_path):
    follow(PAGE, "From the shell", tmp_path)
    assert "'quad' is at its upper bound of 2" in (tmp_path / "before.txt").read_text()
    best = json.loads((tmp_path / "best.json").read_text())
    assert 0 <= best["value"] < 0.05 and best["recommended"]["x"]["mode"] == "slow"
    assert best["recommended"]["x"]["quad"] == pytest.approx(2.4, abs=0.15)
    assert len((tmp_path / "trials.csv").read_bytes().splitlines()) == 1 + 2 + 45
    assert b"46 complete, 1 failed" in (tmp_path / "report.html").read_bytes()


def test_the_campaign_from_python(tmp_path):
    follow(PAGE, "From Python", tmp_path)
    optimizer = qb.Optimizer.load(tmp_path / "machine.db")
    assert len(optimizer.trials) == 45 and optimizer.best().x["quad"] > 2
    assert optimizer.best().value == pytest.approx(0.2**2, abs=0.05)  # on the limit of heat
    for name in ("machine.csv", "effects.png", "machine.html"):
        assert (tmp_path / name).stat().st_size > 1000


def test_the_spreadsheet(tmp_path, monkeypatch):
    follow("docs/tables.md", "The round trip", tmp_path)
    best = json.loads((tmp_path / "best.json").read_text())
    assert (best["id"], best["readings"]) == (5, {"yield": 71.3, "impurity": 1.3})
    optimizer = qb.Optimizer.load(tmp_path / "campaign.db")
    assert [trial.value for trial in optimizer.trials] == [41.2, 55.8, None, 62, 48.5, 71.3]

    pytest.importorskip("openpyxl")
    monkeypatch.chdir(tmp_path)
    exec(*blocks("docs/tables.md", "python"), {"optimizer": optimizer})
    assert [trial.state for trial in optimizer.trials[6:]] == ["pending"] * 3


def test_the_server(tmp_path):
    follow("docs/server.md", "Tune it", tmp_path)
    moved = json.loads((tmp_path / "moved.json").read_text())
    assert moved["moved"] and moved["position"]["workers"] == 8  # 16 would break the limit
    assert 3000 < moved["position"]["cache_mb"] < 5500


def test_the_flags(tmp_path):
    for heading in ("Tune them", "Add a rule later"):
        follow("docs/flags.md", heading, tmp_path)
    trials = qb.Optimizer.load(tmp_path / "campaign.db").trials
    assert [trial.state for trial in trials] == ["complete"] * 40
    assert json.loads((tmp_path / "best.json").read_text())["value"] < 50  # from 289; 33 at best
    assert json.loads((tmp_path / "allowed.json").read_text())["recommended"]["x"]["threads"] <= 8


def test_the_plate_from_the_shell(tmp_path):
    follow("docs/plates.md", "From the shell", tmp_path)
    wells = [trial.x for trial in qb.Optimizer.load(tmp_path / "campaign.db").trials]
    assert len({x["temp"] for x in wells}) == 1 and len({str(x) for x in wells}) == 12
