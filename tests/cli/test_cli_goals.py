"""Several objectives, targets, safety and drift, from the shell."""

import csv
import io
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import quadrabo as qb

KNOBS = "seed = 0\n[knobs]\na = [0, 1]\nb = [0, 1]\n"
TRADE = 'objectives = { yield = "maximize", waste = "minimize" }\n'
TARGETS = "targets = { x = 0.3, size = { target = 0, weight = 2 }, y = [1, 3] }\n"
LIVE = 'safe = true\ndrift = "time"\nx0 = { a = 0.5, b = 0.5 }\nlimits = { loss = [0, 8] }\n'
LIVE += 'refit = "background"\n'


@pytest.fixture
def trade(cli):
    """More of `a` gives more yield and more waste. `b` only gives waste."""
    cli("init", toml=TRADE + KNOBS)
    a, b = np.random.default_rng(0).random((2, 20))
    optimizer = qb.Optimizer.load("campaign.db")
    optimizer.observe({"a": a, "b": b}, {"yield": a, "waste": a**2 + b})
    return optimizer


def test_status_and_best_give_each_objective(cli, trade):
    most, least = trade.best("yield"), trade.best("waste")
    for text in (cli("status"), cli("best")):
        assert f"best measured yield: {most.readings['yield']} in trial {most.id}\n" in text
        assert f"best measured waste: {least.readings['waste']} in trial {least.id}\n" in text
    assert cli("status").startswith("maximize yield and minimize waste over 2 knobs\n")
    assert cli("best waste --json")["id"] == least.id != cli("best --json")["id"] == most.id
    assert "did you mean 'waste'" in cli("best wast", 2)


def test_the_front_is_what_no_trial_dominates(cli, trade):
    scores = np.array([[-t.readings["yield"], t.readings["waste"]] for t in trade.trials])
    free = [i for i in np.argsort(scores[:, 0]) if not (scores < scores[i]).all(axis=1).any()]
    assert [trial["id"] for trial in cli("front --json")] == free == cli("status --json")["front"]
    assert [int(line.split()[0]) for line in cli("front").splitlines()] == free


def test_weights_choose_among_the_front(cli, trade):
    advice = cli("recommend --json --weights yield=1 waste=2")
    assert advice["x"] == pytest.approx({"a": 0.25, "b": 0}, abs=0.08)
    assert cli("route --json --weights yield=1 --weights waste=2") == [advice["x"]]
    assert "did you mean 'yield'" in cli("recommend --weights yeild=1", 2)


def test_there_is_no_answer_before_a_measurement(cli):
    cli("init", toml=TRADE + KNOBS)
    assert "none yet" in cli("status")
    for command in ("best", "front", "recommend", "route"):
        cli(command, 3)


def test_a_recommendation_is_shown_with_all_that_is_known_of_it(cli):
    cli("init", toml="x0 = { a = 0.1, b = 0.1 }\nlimits = { heat = { high = 5 } }\n" + KNOBS)
    optimizer, (a, b) = qb.Optimizer.load("campaign.db"), np.random.default_rng(0).random((2, 30))
    optimizer.observe({"a": a, "b": b}, {"value": (a - 0.6) ** 2 - b, "heat": a + b})
    advice, text = optimizer.recommend(), cli("recommend")
    assert cli("recommend --json") == vars(advice) and text in cli("best")
    assert f"gain over the start: {advice.gain:.4g} (95% interval: " in text
    assert f"heat={advice.readings['heat']:.6g}" in text and "chance of keeping every" in text
    assert f"a={advice.tolerances['a']:.3g}" in text
    assert "warning: The optimum sits on a bound" in text


def test_a_new_target_needs_no_new_measurement(cli):
    cli("init", toml="targets = { x = 0.3, size = { target = 0.5, weight = 2 } }\n" + KNOBS)
    cli("ask")
    assert cli("tell 0 x=0.4 size=1 --json")["value"] == pytest.approx(0.1 + 2 * 0.5)
    cli("set targets.size=0.75")
    assert cli("show 0 --json")["value"] == pytest.approx(0.1 + 2 * 0.25)


def test_time_says_which_moment_is_meant(cli):
    cli("init", toml='drift = "time"\n' + KNOBS)
    optimizer, (a, b) = qb.Optimizer.load("campaign.db"), np.random.default_rng(0).random((2, 30))
    times = np.arange(30.0)
    optimizer.observe({"a": a, "b": b}, (a - times / 40) ** 2 + (b - 0.5) ** 2, time=times)
    now, later = (cli(f"recommend --json --time {time}") for time in ("30", "1970-01-02T00:00Z"))
    assert now["x"] == optimizer.recommend(time=30).x and later["sd"] > 2 * now["sd"]
    assert "--at" in cli("ask --at a=0 b=0 --time 30", 2)
    cli("set drift=")
    cli("ask --time 30")
    assert "time is ignored" in cli.err


@pytest.mark.parametrize("options", [TRADE, TARGETS, LIVE], ids=["trade", "targets", "live"])
def test_each_option_goes_through_describe_and_change(cli, options):
    cli("init", toml=options + KNOBS)
    printed = cli("describe")
    assert cli("change") == cli("change", toml=printed) == "nothing differs\n"
    assert tomllib.loads(options).keys() <= tomllib.loads(printed).keys()
    for other in (TRADE, TARGETS, LIVE, ""):
        cli("init -c other.db", toml=other + KNOBS)
        cli("change")
        assert cli("describe") == cli("describe -c other.db")
        cli("change -c other.db", toml=printed)
        cli("change")
        assert cli("describe") == cli("describe -c other.db") == printed
        Path("other.db").unlink()


def test_the_order_of_objectives_can_change(cli, trade):
    cli("change", toml='objectives = { waste = "minimize", yield = "maximize" }\n' + KNOBS)
    assert trade.trials[0].value == trade.trials[0].readings["waste"]


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("safe=true drift=steps", {"safe": True, "drift": "steps"}),
        ("knobs.a.high=2,5", {"knobs": {"a": [0, 2.5], "b": [0, 1]}}),
        ("limits.loss.low=1", {"limits": {"loss": {"low": 1, "high": 8}}}),
        ("limits.loss.high= x0=", {"limits": None, "x0": None}),
        ("max_step.b=0", {"max_step": {"a": 0.1, "b": 0}}),
        (
            "'objectives.my yield=maximize'",
            {"objectives": {"my yield": "maximize"}, "direction": None},
        ),
        ("'knobs.c={ levels = [1, 2] }' --fill c=2 max_step=1", None),
    ],
)
def test_single_keys_are_set(cli, words, changed):
    start = "x0 = { a = 0, b = 0 }\nmax_step = 0.1\nlimits = { loss = { high = 8 } }\n"
    cli("init", toml=start + KNOBS)
    before = cli("describe --json")
    assert "nothing was changed" in cli(f"set -n {words}") and cli("describe --json") == before
    cli(f"set {words}")
    if changed is None:
        assert cli("position") == "a=0.0 b=0.0 c=2\n"
    else:
        assert cli("describe --json") == {
            k: v for k, v in (before | changed).items() if v is not None
        }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("saef=true", "did you mean 'safe'"),
        ("safe=yes", "true or false"),
        ("safe=true", "needs x0"),
        ("drift=tiem", '"steps" or "time"'),
        ("sede=", "did you mean 'seed'"),
        ("seed.x=1", "no table"),
        ("knobs.a=[0,", "valid TOML"),
        ("targets.x=true", "target of 'x'"),
        ("formula=a/b", "for Python"),
        ("safe", "joined by ="),
    ],
)
def test_a_bad_key_changes_nothing(cli, words, message):
    cli("init", toml=KNOBS)
    before = Path("campaign.db").read_bytes()
    assert message in cli(f"set {words}", 2)
    assert Path("campaign.db").read_bytes() == before


@pytest.mark.parametrize("options", [TRADE, TARGETS], ids=["trade", "targets"])
def test_a_sheet_takes_several_readings_and_an_export_carries_them(cli, options):
    cli("init", toml=options + KNOBS)
    cli("init -c twin.db")
    names = list(*tomllib.loads(options).values())
    cli("ask -n 2")
    rows = list(csv.DictReader(cli("export -").splitlines()))
    with open("sheet.csv", "w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(row | dict.fromkeys(names, place + 2) for place, row in enumerate(rows))
    assert cli("import sheet.csv --json")["told"] == 2
    cli("export all.csv")
    cli("import all.csv -c twin.db")
    own, twin = cli("list --json"), cli("list --json -c twin.db")
    assert own == twin and own[1]["readings"] == dict.fromkeys(names, 3)


def test_a_description_is_valid_whatever_the_terminals_encoding(cli, monkeypatch):
    cli("init", toml='[knobs]\n"é" = { values = ["Éther", "水"] }')
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    cli("describe")
    assert tomllib.loads(out.buffer.getvalue().decode())["knobs"] == {
        "é": {"values": ["Éther", "水"]}
    }
