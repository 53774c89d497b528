"""Runs docs/campaigns.md as it is written."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import quadrabo as qb

PAGE = (Path(__file__).parents[1] / "docs" / "campaigns.md").read_text("utf-8")
BLOCK = re.compile(r"(?:as `([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.S)


def follow(heading, folder):
    """Saves the section's files, then runs its Python, then its shell commands."""
    shim = folder / "bin" / "quadrabo"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m quadrabo "$@"\n')
    shim.chmod(0o755)
    environment = os.environ | {"PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("QUADRABO_CAMPAIGN", None)

    code = {"python": "", "sh": ""}
    for name, language, text in BLOCK.findall(PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]):
        if name:
            (folder / name).write_text(text)
        else:
            code[language] += text
    for command in ([sys.executable, "-c", code["python"]], ["sh", "-ec", code["sh"]]):
        subprocess.run(command, cwd=folder, env=environment, check=True)


def test_the_campaign_from_the_shell(tmp_path):
    follow("From the shell", tmp_path)
    best = json.loads((tmp_path / "best.json").read_text())
    assert best["value"] < 0.05 and best["recommended"]["x"]["mode"] == "slow"
    assert len((tmp_path / "trials.csv").read_bytes().splitlines()) == 1 + 2 + 30
    assert b"31 complete, 1 failed" in (tmp_path / "report.html").read_bytes()


def test_the_campaign_from_python(tmp_path):
    follow("From Python", tmp_path)
    optimizer = qb.Optimizer.load(tmp_path / "machine.db")
    assert len(optimizer.trials) == 40
    assert optimizer.best().value == pytest.approx(0.25**2, abs=0.05)  # on the limit of heat
    for name in ("machine.csv", "effects.png", "machine.html"):
        assert (tmp_path / name).stat().st_size > 1000
