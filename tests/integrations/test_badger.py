"""Badger keeps its settings in the process and in the home folder, so each test has its own."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.pages import ROOT, blocks

if sys.version_info >= (3, 14) and not importlib.util.find_spec("badger"):
    pytest.skip("Badger does not install on this Python", allow_module_level=True)

SITE = Path(__file__).parent / "badger_site"


@pytest.fixture
def python(tmp_path):
    shutil.copytree(SITE, tmp_path / "plugin")
    roots = ("plugin", "template", "logbook", "archive")
    config = {f"BADGER_{name.upper()}_ROOT": str(tmp_path / name) for name in roots}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment | {"HOME": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_routine_tunes_a_simulated_machine_in_badgers_worker(python):
    outcome = json.loads(python("plugin/session.py", "config.yaml", "45").splitlines()[-1])
    data = outcome["data"]
    assert "quadrabo" in outcome["listed"]
    settings = np.array([data["q1"], data["q2"], data["q3"]]).T
    assert list(settings[0]) == [-1, 0, 0.5] and len(settings) == 45
    assert np.abs(np.diff(settings, axis=0)).max() <= 0.4
    assert max(data["loss"]) <= 1
    assert list(outcome["recommended"].values()) == pytest.approx([0.5, 0.5, 0], abs=0.15)
    assert outcome["archived"] == pytest.approx(data["size"])


def test_the_documented_launcher_puts_the_generator_in_badgers_list(python, tmp_path):
    page = blocks(ROOT / "docs" / "integrations.md", "python")
    (launcher,) = [code for code in page if "badger.__main__" in code]
    (tmp_path / "start_badger.py").write_text(launcher)
    listed = python("start_badger.py", "--config_filepath", "config.yaml", "generator")
    assert "- quadrabo" in listed
