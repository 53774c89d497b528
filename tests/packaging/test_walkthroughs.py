"""Runs docs/campaigns.md as it is written."""

import json

import pytest
from support.pages import follow

import quadrabo as qb

PAGE = "docs/campaigns.md"


def test_the_campaign_from_the_shell(tmp_path):
    follow(PAGE, "From the shell", tmp_path)
    best = json.loads((tmp_path / "best.json").read_text())
    assert best["value"] < 0.05 and best["recommended"]["x"]["mode"] == "slow"
    assert len((tmp_path / "trials.csv").read_bytes().splitlines()) == 1 + 2 + 30
    assert b"31 complete, 1 failed" in (tmp_path / "report.html").read_bytes()


def test_the_campaign_from_python(tmp_path):
    follow(PAGE, "From Python", tmp_path)
    optimizer = qb.Optimizer.load(tmp_path / "machine.db")
    assert len(optimizer.trials) == 40
    assert optimizer.best().value == pytest.approx(0.25**2, abs=0.05)  # on the limit of heat
    for name in ("machine.csv", "effects.png", "machine.html"):
        assert (tmp_path / name).stat().st_size > 1000
