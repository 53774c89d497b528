import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo.policies import UCB

KNOBS = '[knobs]\na = [-1, 1]\nmode = { values = ["x y", true, 2] }\n'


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
    answer = twin.recommend({"room": 33})
    assert answer.potential == float("inf")  # which JSON cannot hold
    assert best.pop("recommended") == vars(answer) | {"potential": None}
    assert best | {"time": None} == vars(twin.best(context={"room": 33})) | {"time": None}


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
        (KNOBS + "limits = { loss = [0, 1] }", "move it above"),
        ("limts = {}\n" + KNOBS, "did you mean 'limits'"),
        ("limits = { loss = 80 }\n" + KNOBS, "the limit on 'loss'"),
        ("limits = { loss = { max = 80 } }\n" + KNOBS, "low, high"),
        ('objectives = { loss = "lowest" }\n' + KNOBS, '"minimize"'),
        (KNOBS + 'b = { levels = [1, "2"] }', "a level of knob 'b'"),
        pytest.param("a." * 8000 + "a = 1", "line 1 has a name with more than", id="dots"),
        pytest.param(KNOBS + "[" + "'a' . \"b\"." * 8000 + "c]", "16 dots", id="quoted dots"),
        pytest.param("x0 = " + "[" * 10**5, "not valid TOML", id="brackets"),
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
    [
        ("-1e-3", -1e-3),
        ("-.5", -0.5),
        ("-- -2", -2),
        ("-inf", None),
        ("failed", None),
        ("71,2", 71.2),
        ("-0,5", -0.5),
        ("\u22123", -3),
        ("1.234", 1.234),
        ("n/a", None),
    ],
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
        ("tell 1 1,500", 2, "thousands"),
        ("tell 1 10³", 2, "'10³'"),
        ("tell 1", 2, "value is missing"),
        ("tell 1 71 2", 2, "2 bare values"),
        ("tell 1 1 --sd -1", 2, "sd of 'value'"),
        ("tell 1 1 --sd valeu=1", 2, "did you mean 'value'"),
        ("tell 1 1 --time noon", 2, "--time is 'noon'"),
        ("tell 1 1 a=0.5", 2, "--x a=0.5"),
        ("tell 1 1 --x mdoe=2", 2, "did you mean 'mode'"),
        ("tell 1 1 --x mode=xy", 2, "did you mean 'x y'"),
        ("tell 1 1 --x mode=", 2, "one of"),
        ("tell 1 1 --nite a", 2, "did you mean '--note'"),
        ("stauts", 2, "did you mean 'status'"),
        ("status now", 2, "now"),
        ("amend 0", 2, "nothing to change"),
        ("amend 7 1", 2, "no trial 7"),
        ("discard 0 7", 2, "no trial 7"),
        ("show -1", 2, "no trial -1"),
        ("list --last 0", 2, "--last"),
        ("position a", 2, "joined by ="),
        ("position a=nan", 2, "finite"),
        ("route", 3, "no trial is complete"),
        ("route a=5", 2, "bounds"),
        ("ask --at a=5", 2, "bounds"),
        ("ask -n 2 --at a=0", 2, "--count"),
        ("change nowhere.toml", 1, "No such file"),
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


def test_numbers_and_choices_are_read_as_import_reads_them(cli):
    cli("init", toml=KNOBS + 'solvent = { values = ["MeCN", "THF"] }')
    cli("ask")
    told = cli("tell 0 1 --json --x solvent=mecn --x a=-0,5 --x mode=yes --constraint c=1,5")
    assert told["x"] == {"a": -0.5, "mode": True, "solvent": "MeCN"}
    assert told["constraints"] == {"c": 1.5}


def test_a_row_that_cannot_be_the_best_is_explained(cli):
    cli("init", toml=KNOBS)
    cli("ask")
    cli("tell 0 1 --x a=850")
    assert cli.err.startswith("quadrabo: warning: ") and cli.err.count("\n") == 1
    for text in (cli.err, cli("status"), cli("best", 3), cli("show 0")):
        assert "knob 'a' outside its bounds" in text


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "link", "/dev/stderr"])
def test_an_export_to_an_open_file_replaces_nothing(cli, name):
    cli("init", toml=KNOBS)
    cli("ask")
    Path("link").symlink_to("/dev/stdout")
    Path("log").write_text("before\n")
    streams = "2>> log" if name == "/dev/stderr" else ">> log"
    script = f'{{ "$0" -m quadrabo export {name}; echo after >&{1 + ("err" in name)}; }} {streams}'
    subprocess.run(["sh", "-ec", script, sys.executable], check=True)
    lines = Path("log").read_text("utf-8").replace("\ufeff", "").splitlines()
    assert [line.split(",")[0] for line in lines] == ["before", "trial", "0", "after"]


def test_only_run_needs_fcntl(cli):
    cli("init", toml=KNOBS)
    code = """import sys
sys.modules["fcntl"] = None
from quadrabo._cli import main
sys.exit([main(line.split()) for line in sys.argv[1:]] != [0, 0, 0, 1])"""
    lines = ["ask", "tell 0 1", "export a.csv", "run --budget 2 -- true"]
    done = subprocess.run([sys.executable, "-c", code, *lines], capture_output=True, text=True)
    assert done.returncode == 0 and "run needs fcntl" in done.stderr


def test_import_has_the_options_of_import_csv(cli):
    cli("init", toml="limits = { heat = { high = 5 } }\n" + KNOBS)
    Path("a.csv").write_text("0.5,1,2\nx,1,2\n")
    line = "import a.csv --header a,value,dT --readings heat=dT --fill mode=2"
    assert "row 2" in cli(line, 2)
    assert cli(f"{line} --skip-bad --json")["skipped"] == 1 and "row 2" in cli.err
    cli("export a.csv")
    Path("a.csv").write_text(Path("a.csv").read_text("utf-8").replace(",1.0,", ",3,"), "utf-8")
    assert cli("import a.csv --json")["amended"] == 0 and "'value' is 3.0" in cli.err
    assert "amended row 2, trial 0" in cli("import a.csv --amend")
    cli("import a.csv --no-by-id")
    assert [trial["readings"] for trial in cli("list --json")] == [{"value": 3, "heat": 2}] * 2
