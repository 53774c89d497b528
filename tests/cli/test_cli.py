import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo._cli import main
from quadrabo.policies import UCB

KNOBS = '[knobs]\na = [-1, 1]\nmode = { values = ["x y", true, 2] }\n'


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
        if code:
            assert not out and err.startswith("quadrabo: ") and err.count("\n") == 1
            return err
        return json.loads(out) if "--json" in line else out

    return cli


def test_the_documented_description_is_the_same_campaign_as_in_python(cli):
    page = (Path(__file__).parents[2] / "docs" / "cli.md").read_text("utf-8")
    cli("init", toml="\ufeff" + re.search(r"```toml\n(.*?)```", page, re.S)[1])
    space = {
        "quad": (-2, 2),
        "gain": qb.Real(1e-4, 0.2, log=True),
        "bias": qb.Real(0, 1, step=0.05),
        "taps": qb.Integer(1, 9),
        "mode": qb.Choice(["fast", "slow"]),
        "rf.phase": (30, 30),
        "room": qb.Context(15, 30),
    }
    twin = qb.Optimizer(
        space,
        direction="maximize",
        budget=200,
        seed=0,
        noise=0.05,
        memory=500,
        initial_groups=[["quad", "bias"]],
        policy=UCB(beta=3),
        kernel=qb.Matern(lengthscale=0.3),
        x0={"quad": 0, "gain": 0.01, "bias": 0.5, "taps": 3, "mode": "fast", "rf.phase": 30},
        move_cost={"quad": 0.1},
        move_charge={"mode": 0.5},
        max_step={"quad": 0.25},
        linear_constraints=[({"quad": 1, "bias": 2}, "<=", 2.5)],
    )
    assert "--context room=VALUE" in cli("ask", 2)
    for step in range(14):
        trial = twin.ask({"room": 20 + step})
        assert cli(f"ask --json --context room={20 + step}") | {"time": trial.time} == vars(trial)
        twin.tell(trial, trial.x["quad"])
        cli(f"tell {step} {trial.x['quad']}")
    best = cli("best --json")
    assert best.pop("recommended") == vars(twin.recommend({"room": 33}))
    assert best | {"time": None} == vars(twin.best()) | {"time": None}


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("", "[knobs]"),
        ("seed = \n" + KNOBS, "line 1"),
        ("budjet = 3\n" + KNOBS, "unknown key 'budjet'"),
        ('remainder = "false"\n' + KNOBS, "true or false"),
        ("noise = true\n" + KNOBS, "not a switch"),
        ("groups = 3\n" + KNOBS, "groups"),
        ('policy = { name = "ucb", scale = 1 }\n' + KNOBS, "unknown key 'scale'"),
        ('policy = "best"\n' + KNOBS, "'thompson'"),
        (KNOBS + "seed = 3", "move it above"),
        (KNOBS + "b = [1, 0]", "knob 'b'"),
        (KNOBS + "b = [0,5, 1,5]", "knob 'b'"),
        (KNOBS + 'b = ["on", "off"]', "values = "),
        (KNOBS + "b = { low = 0 }", "knob 'b' lacks high"),
        (KNOBS + "b = { values = [2026-01-01] }", "values of knob 'b'"),
        (KNOBS + "rf.phase = [0, 1]", "needs quotes"),
    ],
)
def test_a_bad_description_names_the_cause_and_creates_nothing(cli, toml, message):
    assert message in cli("init", 2, toml)
    assert not Path("campaign.db").exists()


@pytest.mark.parametrize(
    ("word", "value"),
    [("-1e-3", -1e-3), ("-.5", -0.5), ("-- -2", -2), ("-inf", None), ("failed", None)],
)
def test_tell_takes_any_number(cli, word, value):
    cli("init", toml=KNOBS)
    cli("ask")
    assert cli(f"tell --json 0 {word}")["value"] == value


def test_tell_takes_read_backs_costs_and_constraints(cli):
    cli("init", toml='move_cost = "observed"\n' + KNOBS)
    cli("ask")
    told = cli("tell 0 1 --json --x a=-1e-1 --x mode=true --cost 2 --constraint heat=-3")
    assert (told["x"], told["cost"]) == ({"a": -0.1, "mode": True}, 2)
    assert told["constraints"] == {"heat": -3}


def test_what_ask_prints_splits_as_in_a_shell(cli):
    cli("init", toml=KNOBS)
    lines = cli("ask -n 6").splitlines()
    status = cli("status --json")
    assert (status["pending"], status["best"], len(lines)) == (6, None, 6)
    for line, trial in zip(lines, status["pending_trials"], strict=True):
        a, mode = trial["x"].values()
        assert shlex.split(line) == [str(trial["id"]), f"a={a}", f"mode={str(mode).lower()}"]


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("", 2, "COMMAND"),
        ("init", 1, "exists already"),
        ("init nowhere.toml -c new.db", 1, "nowhere.toml: No such file"),
        ("ask -c other.db", 1, "quadrabo init"),
        ("ask -c campaign.toml", 2, "is a description"),
        ("ask -n 0", 2, "--count"),
        ("best", 3, "no trial is complete"),
        ("tell 0 1", 2, "already been told"),
        ("tell 9 1", 2, "no trial 9"),
        ("tell -1 1", 2, "no trial -1"),
        ("tell 1 0,5", 2, "'0,5'"),
        ("tell 1 ''", 2, "a number"),
        ("tell 1 1 --x b=1", 2, "no knob 'b'"),
        ("tell 1 1 --x a", 2, "joined by ="),
        ("import campaign.toml", 2, "no column"),
        ("import campaign.db", 2, "CSV"),
        ("export campaign.db", 2, "is a database"),
        ("export nowhere/a.csv", 1, "no folder"),
        ("report campaign.db", 2, "is a database"),
        ("run -- true", 2, "--budget"),
        ("run --budget 3", 2, "program is missing"),
        ("run --budget 3 -- ./nothing", 1, "not a program"),
        ("run --budget 3 -- echo {b}", 2, "{b} is none of the knobs"),
        ("run --budget 3 --timeout 0 -- true", 2, "--timeout"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(cli, line, code, message):
    cli("init", toml=KNOBS)
    cli("ask -n 2")
    cli("tell 0 failed")
    before = Path("campaign.db").read_bytes()
    assert message in cli(line, code)
    assert Path("campaign.db").read_bytes() == before


def test_a_used_up_space_has_its_own_exit_code(cli):
    cli("init", toml="noise = 0\n[knobs]\na = { values = [1, 2] }")
    assert cli("run --json --budget 5 -- echo {a}")["complete"] == 2
    cli("ask", 4)


def test_a_listed_space_from_python_goes_by_position(cli, monkeypatch):
    qb.Optimizer([(0, 1), qb.Integer(1, 5)], storage="list.db").close()
    monkeypatch.setenv("QUADRABO_CAMPAIGN", "list.db")
    asked = cli("ask --json")["x"]
    assert cli("tell 0 1 --json --x x1=4")["x"] == {"x0": asked["x0"], "x1": 4}
    Path("a.csv").write_text("first;x1;f;g\n0,5;2;-3;0\n")
    assert cli("import a.csv --json --columns x0=first --value f")["complete"] == 1
    assert cli("best --json")["x"] == {"x0": 0.5, "x1": 2}


def test_only_the_report_needs_more_than_numpy(cli, monkeypatch):
    for module in ("matplotlib", "tqdm", "pandas"):
        monkeypatch.setitem(sys.modules, module, None)
    cli("init", toml=KNOBS)
    cli("run --budget 2 -- echo {a}")
    cli("export a.csv")
    assert "pip install '.[plot]'" in cli("report", 1)
