"""Keeps a campaign from Python and through each command, and fails unless all of that works.

It needs only the package and matplotlib, so it can try an install on any system.
"""

import importlib.util
import io
import json
import pkgutil
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import quadrabo as qb
from quadrabo import tables
from quadrabo._cli import _arguments, main

# Only the commands that start a program load these.
POSIX_ONLY = {
    f"quadrabo._cli.{name}" for name in ("_claims", "_ending", "_program_run", "_running")
}
# Each needs the package that it adapts to.
ADAPTERS = "quadrabo.integrations."
PROGRAM_COMMANDS = {"run", "confirm", "move"}
SPACE = {"Δφ": (-1, 1), "solvent": qb.Choice(["水", "MeCN"])}
DESCRIPTION = """direction = "minimize"
[knobs]
"Δφ" = [-1, 1]
solvent = { values = ["水", "MeCN"] }
"""


def measure(x):
    return (x["Δφ"] - 0.3) ** 2 + (x["solvent"] != "水")


def import_everything():
    for module in pkgutil.walk_packages(qb.__path__, "quadrabo."):
        is_build = module.name.startswith("quadrabo._core_")  # perhaps for another CPU
        if not (is_build or module.name in POSIX_ONLY or module.name.startswith(ADAPTERS)):
            importlib.import_module(module.name)


def from_python():
    with qb.Optimizer(SPACE, seed=0, storage="python.db") as first:
        for _ in range(20):
            trial = first.ask()
            first.tell(trial, measure(trial.x))
        pending = first.ask()
    with qb.Optimizer.load("python.db") as again:
        assert [trial.x for trial in again.trials] == [trial.x for trial in first.trials]
        again.tell(again.trials[pending.id], measure(pending.x))
        assert measure(again.best().x) < 0.01
        for _ in range(2):  # the second replaces the first
            tables.export_csv(again, "python.csv")
    copy = qb.Optimizer(SPACE, seed=0)
    tables.import_csv(copy, "python.csv")
    assert [(t.x, t.value) for t in copy.trials] == [(t.x, t.value) for t in again.trials]


def from_the_shell():
    used = set()

    def command(line, code=0):
        used.add(line.split()[0])
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            assert main(line.split()) == code, f"{line}: {err.getvalue()}"
        return json.loads(out.getvalue()) if "--json" in line else out.getvalue() + err.getvalue()

    Path("campaign.toml").write_text(DESCRIPTION, "utf-8-sig", newline="\r\n")
    command("init")
    assert command("import python.csv --json")["complete"] == 21
    trial = command("ask --json")
    command(f"tell {trial['id']} 5")
    command(f"amend {trial['id']} {measure(trial['x'])} --note café")
    assert "café" in command(f"show {trial['id']}")
    command("discard 0")
    assert len(command("list --state complete").splitlines()) == 21
    assert command("set budget=40 --dry-run --json")["differences"]
    assert command("set budget=40 --json")["applied"]
    assert "budget = 40" in command("describe")
    assert command("change --json")["applied"]
    assert "0.5" in command("position Δφ=0.5")
    for line in "best", "recommend", "route", "front":
        assert "Δφ=0." in command(line), line
    assert "21 complete" in command("status")
    for line in "report page.html", "watch --once --html page.html":
        command(line)
        assert "Δφ" in Path("page.html").read_text("utf-8")
    command("export shell.csv")
    assert "水" in Path("shell.csv").read_text("utf-8")
    if importlib.util.find_spec("fcntl") is None:
        for name in PROGRAM_COMMANDS:
            assert "on Windows, use ask and tell" in command(f"{name} -- measure", code=1)
    assert used | PROGRAM_COMMANDS | {"apply"} == set(_arguments._Grammar().commands.choices)


if __name__ == "__main__":
    import_everything()
    # The name has characters that an address must escape.
    with tempfile.TemporaryDirectory(prefix="día #1 50% ") as folder, chdir(folder):
        from_python()
        from_the_shell()
        assert not list(Path().glob(".quadrabo-*"))
    print("passed", qb.build_info())
