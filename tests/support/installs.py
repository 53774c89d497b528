"""Installs the package as a user would, in a new environment outside the checkout."""

import subprocess
import sys
import venv

from support.pages import blocks

FIRST_EXAMPLE = blocks("README.md", "python")[0]


def install(requirement, home):
    """Returns a function that runs code there, and gives the words that it printed."""
    venv.create(home)
    python = home / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", requirement], check=True)

    def run(code, **environment):
        done = subprocess.run(
            [python, "-c", code],
            cwd=home,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run
