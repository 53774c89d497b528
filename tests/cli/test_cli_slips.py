"""Slips at the keyboard, and advice that can be followed in a shell."""

import json
import shlex
import time
import zipfile
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo._cli import main

MACHINE = """
objectives = { tps = "maximize" }
limits = { loss = { high = 80 } }
x0 = { a = 0, mode = "fast" }
max_step = { a = 0.3 }
[knobs]
a = [-1, 1]
mode = { values = ["fast", "slow"] }
"""
TRADEOFF = {"objectives": {"tps": "maximize", "cost": "minimize"}, "x0": {"a": -1}}


@pytest.fixture
def machine(cli):
    cli("init", toml=MACHINE)
    cli("ask")
    return cli


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("tell 0 3.1", "give each reading by name, with none"),
        ("tell 0 tps 3.1", "as tps=VALUE"),
        ("tell 0 faild", "did you mean 'failed'"),
        ("tell 0 tsp=3 loss=1", "did you mean 'tps'"),
        ("best tsp", "did you mean 'tps'"),
        ("ask --at a=0.9", "--at moves knob 'a' by 0.9, and its max_step is 0.3; quadrabo route"),
        ("set knobs.b=[0,1]", "--fill b=VALUE"),
        ("set drift=true", 'expected "steps" or "time"\n'),
        ("set time_limit=8h", "quadrabo run --time-limit"),
        ("import bad.csv", "the option --skip-bad"),
        ("import old.ods", "save it as .xlsx or CSV"),
        ("export campaign.toml", "is not overwritten"),
        ("report campaign.toml", "is not overwritten"),
    ],
)
def test_advice_is_in_the_commands_own_terms(machine, line, advice):
    Path("bad.csv").write_text("a,mode,tps,loss\n0,fast,1,2\n0,fast,<10,2\n")
    with zipfile.ZipFile("old.ods", "w") as book:
        book.writestr("content.xml", "")
    assert advice in machine(line, 2)
    assert Path("campaign.toml").read_text() == MACHINE


def test_python_keeps_its_own_terms_afterwards(machine):
    machine("discard 0")
    assert "quadrabo position" in machine.err and "set_position" not in machine.err
    with pytest.raises(ValueError, match=r"^at moves.*route\(\)"):
        qb.Optimizer.load("campaign.db").ask(at={"a": 0.9, "mode": "fast"})


def test_tell_names_a_broken_limit_and_amend_what_it_replaced(machine):
    assert machine("tell 0 tps=3 loss=400").endswith("3.0, and breaks the limit on 'loss'\n")
    assert machine("amend 0 loss=40") == "trial 0 has the value 3.0; before, readings: loss=400.0\n"
    assert machine("amend 0 tps=4 --x a=0.1").endswith("it had the value 3.0; x: a=0.0\n")
    assert "no value, since it has no reading of 'tps'" in machine("amend 0 tps=none")


def test_a_time_in_the_future_is_named_and_can_be_put_right(machine):
    machine("tell 0 tps=3 loss=4 --time 2206-01-01")
    assert "in the future" in machine.err
    before = time.time()
    assert before <= machine("amend 0 --time now --json")["time"] <= time.time()
    assert not machine.err


def test_a_change_shows_only_what_differs_and_doubts_a_new_name(machine):
    machine("tell 0 tps=3 loss=4")
    assert machine("set limits.los.high=35").startswith("limits.los: none -> { high = 35 }\n")
    assert "1 complete trial has no reading of 'los' (did you mean 'loss'?)" in machine.err


def test_a_list_may_have_lost_its_quotes_to_the_shell(machine):
    machine('set knobs.mode.values=["fast","slow",3]')
    assert machine("describe --json")["knobs"]["mode"]["values"] == ["fast", "slow", 3]


def test_a_character_from_a_word_processor_is_named(cli):
    assert "no-break space" in cli("init", 2, toml="[knobs]\na =\u00a0[0, 1]")


def test_a_limit_that_may_be_meant_as_a_bound_warns(cli):
    cli("init", toml="limits = { a = [0, 1] }\n[knobs]\na = [-5, 5]")
    assert "narrow its bounds" in cli.err


def test_text_with_a_spreadsheets_name_warns_and_is_read_back(machine):
    machine("tell 0 tps=3 loss=4")
    machine("export trials.xls")
    assert "written as CSV" in machine.err
    assert machine("import trials.xls --json")["unchanged"] == 1


def test_a_start_has_no_context_after_a_change(cli):
    knobs = '[knobs]\na = [0, 1]\nroom = { type = "context", low = 15, high = 30 }'
    cli("init", toml="x0 = { a = 0.5 }\n" + knobs)
    cli("set knobs.a.high=2")
    assert cli("describe --json")["x0"] == {"a": 0.5}


def test_a_program_may_print_readings_as_tell_takes_them(machine):
    machine("run -q --budget 1 -- echo tps=3,5 loss=none heat=7")
    assert machine("show 0 --json")["readings"] == {"tps": 3.5, "heat": 7}


def test_a_line_of_a_log_is_no_result(machine, capsys):
    assert main(shlex.split("run -q --budget 9 -- echo pid=7 port=80")) == 5
    assert "or tps=... loss=..., or JSON" in capsys.readouterr().err


def test_a_pending_trial_is_measured_if_the_knobs_were_put_there_by_hand(machine):
    machine("position a=0.9")
    machine("position a=0")
    machine("run -q --budget 1 -- echo tps=1 loss=2")
    assert [trial["state"] for trial in machine("list --json")] == ["complete"]


def test_the_printed_move_goes_to_the_printed_recommendation(cli, create):
    with create(**TRADEOFF) as optimizer:
        xs = [-1, -0.5, 0, 0.5, 1]
        optimizer.observe([{"a": a} for a in xs], {"tps": xs, "cost": xs})
    Path("campaign.db").rename("my run.db")
    program = "echo tps={a} cost={a}"
    said = cli(f"run -q -c 'my run.db' --budget 1 --weights tps=3 cost=1 -- {program}")
    command = said.splitlines()[-1].partition("; quadrabo ")[2].removesuffix(" PROGRAM does that")
    assert cli(f"{command.removesuffix('--')} --json -- {program}")["position"] == {"a": 1}


def test_weights_decide_a_confirmation(create, capsys):
    """The cost has risen since the model learned it, so the one gain is no longer worth it."""
    with create(**TRADEOFF) as optimizer:
        xs = [-1, -0.5, 0, 0.5, 1]
        optimizer.observe([{"a": a} for a in xs], {"tps": xs, "cost": xs})
    line = "confirm --turns 2 --move --json --weights tps=3 cost=1 -- echo tps={a} cost={a}e1"
    assert main(shlex.split(line)) == 0
    ending = json.loads(capsys.readouterr().out)
    assert (
        ending["confirmation"]["gain"] == 2 and "sum is -14," in ending["confirmation"]["verdict"]
    )
    assert not ending["confirmation"]["confirmed"] and ending["position"] == {"a": -1}
