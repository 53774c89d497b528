"""Runs the examples on a page of the manual as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?:as `([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.S)


def blocks(page, language):
    found = BLOCK.findall((ROOT / page).read_text("utf-8"))
    return [text for _, kind, text in found if kind == language]


def follow(page, heading, folder):
    """Saves the section's files, and runs its Python and then its shell commands."""
    shim = folder / "bin" / "quadrabo"
    shim.parent.mkdir(exist_ok=True)
    shim.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m quadrabo "$@"\n')
    shim.chmod(0o755)
    environment = os.environ | {"PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("QUADRABO_CAMPAIGN", None)

    section = (ROOT / page).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    code = {"python": "", "sh": ""}
    for name, language, text in BLOCK.findall(section):
        if name:
            (folder / name).write_text(text, "utf-8")
        else:
            code[language] += text
    for command in ([sys.executable, "-c", code["python"]], ["sh", "-ec", code["sh"]]):
        subprocess.run(command, cwd=folder, env=environment, check=True)
