"""Compiles the latest commit from scratch, so it has a make target of its own."""

import subprocess

from support.installs import FIRST_EXAMPLE, install
from support.pages import ROOT


def test_an_install_from_the_git_url_runs_the_first_example_and_the_command(tmp_path):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    run = install(f"git+{ROOT.as_uri()}@{commit}", tmp_path)
    *printed, location = run(FIRST_EXAMPLE + "import quadrabo; print(quadrabo.__file__)")
    assert printed and location.startswith(str(tmp_path))
    command = [tmp_path / "bin" / "quadrabo", "--help"]
    assert b"ask" in subprocess.check_output(command, cwd=tmp_path, env={})
