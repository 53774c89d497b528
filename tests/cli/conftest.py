import json
import shlex
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo._cli import _program, main


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(_program, "GRACE", 0.1)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line, and returns its output, or its one line of error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("QUADRABO_CAMPAIGN", raising=False)

    def cli(line, code=0, toml=None):
        if toml is not None:
            Path("campaign.toml").write_text(toml, "utf-8")
        assert main(shlex.split(line)) == code
        out, err = capsys.readouterr()
        cli.err = err
        if code:
            assert not out and err.startswith("quadrabo: ") and err.count("\n") == 1
            return err
        return json.loads(out) if "--json" in line else out

    return cli


@pytest.fixture
def create(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("QUADRABO_CAMPAIGN", raising=False)
    return lambda space=None, **options: qb.Optimizer(
        space or {"a": (-1, 1)}, seed=0, storage="campaign.db", **options
    )
