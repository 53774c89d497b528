"""Repeats, time limits, confirming and moving, and what a run prints however it ends."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from quadrabo import _core
from quadrabo._campaign import clock
from quadrabo._cli import main

# Logs each setting, and prints a bowl around 0.5 whose repeats are 0.001 apart.
BOWL = """echo "$0" >> log; LC_ALL=C awk -v a="$0" -v r="$QUADRABO_REPEAT" \
'BEGIN { print (a - 0.5) ^ 2 + r / 1000 }'"""


def visits():
    return np.array(Path("log").read_text().split() if Path("log").exists() else [], float)


@pytest.fixture
def machine(create, capsys):
    def go(line, code=0, before=""):
        assert main([*shlex.split(line), "--", "sh", "-c", before + BOWL, "{a}"]) == code
        out, go.err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out

    go.optimizer = create(x0={"a": -0.5}, max_step=0.25, budget=14)
    return go


def test_repeats_give_the_mean_and_its_sd(machine):
    machine("run --budget 1 --repeats 3")
    trial = machine.optimizer.trials[0]
    assert (trial.value, trial.sd["value"]) == pytest.approx((1.001, 0.001 / 3**0.5))
    assert len(visits()) == 3


@pytest.mark.parametrize(
    ("flags", "before", "code", "cause", "doubt"),
    [
        ("", "", 0, "budget", None),
        ("--time-limit 8.5s", "", 0, "time", None),
        ("--move", "[ $QUADRABO_TRIAL = 8 ] && kill $PPID && sleep 9;", 143, "interrupted", "cut"),
        ("--move --max-failures 1", "[ $QUADRABO_TRIAL = 8 ] && exit 1;", 5, "failures", "failed"),
        ("--move", """[ $QUADRABO_TRIAL = 8 ] && exec echo '{"v": 1}';""", 2, "error", "cut"),
    ],
)
def test_every_ending_says_where_the_knobs_stand_and_moves_nothing(
    machine, monkeypatch, flags, before, code, cause, doubt
):
    monkeypatch.setattr(clock, "monotonic", lambda: float(len(visits())))
    out, optimizer = machine(f"run --json {flags}", code, before), machine.optimizer
    assert (out["ended"], len(visits())) == (cause, 14 if cause == "budget" else 8)
    assert out["position"] == optimizer.position == optimizer.trials[-1].x and not out["moved"]
    assert out["route"] == optimizer.route(optimizer.recommend().x)
    assert doubt in out["position_doubt"] if doubt else out["position_doubt"] is None


def test_the_route_is_printed_and_taken_only_on_request(machine):
    machine("run")
    assert "knobs stand at:\n  a=-0.5\nroute to the recommendation, in " in machine(
        "move --to start"
    )
    assert "quadrabo move" in machine("run") and visits()[-1] == -0.5
    out = machine("move --json")
    assert out["moved"] and out["position"] == out["recommended"]["x"] == {"a": visits()[-1]}
    assert visits()[-1] == pytest.approx(0.5, abs=0.05)
    assert np.abs(np.diff(visits())).max() <= 0.25 + 1e-12


def test_a_run_confirms_within_its_time_limit(machine, monkeypatch):
    monkeypatch.setattr(clock, "monotonic", lambda: 60.0 * len(visits()))
    out = machine("run --json --budget 999 --time-limit 1h --confirm 3")
    found = out["confirmation"]
    assert found["confirmed"] and found["gain"] == pytest.approx(1, abs=0.01)
    assert len(found["at_x"]) == len(found["at_start"]) == 3 and 45 <= len(visits()) <= 60
    assert out["position"] == found["start"] == {"a": -0.5} and out["route"][-1] == found["x"]


def test_a_result_is_confirmed_later_and_then_taken(machine):
    machine("run")
    text = machine("confirm --turns 2 --move")
    assert "Confirmed. The measured gain is" in text and "to which they were moved" in text


def test_a_trial_that_was_cut_short_is_finished_before_a_move(machine):
    machine("run")
    trial = machine.optimizer.ask(at={"a": visits()[-1] - np.copysign(0.2, visits()[-1])})
    machine("move")
    assert visits()[14] == trial.x["a"]
    machine.optimizer.ask_batch(2)
    machine("move", 6)
    assert "2 trials are pending" in machine.err


def test_a_batch_that_was_not_reached_is_not_the_position(machine, monkeypatch):
    monkeypatch.setattr(clock, "monotonic", lambda: float(len(visits())))
    batch = machine.optimizer.ask_batch(5)
    assert machine("run --json --time-limit 2.5")["position"] == batch[1].x


def test_a_knob_that_does_not_follow_stops_a_move(machine, capsys):
    machine("run")
    stuck = json.dumps({"value": 0, "x": {"a": 0.5}})
    assert main(["move", "--to", "start", "--", "echo", stuck]) == 6
    assert "come no closer" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["run --budget 20", "move", "confirm"])
def test_a_misspelt_program_leaves_no_failed_trial_in_a_safe_campaign(create, command):
    optimizer = create(x0={"a": 0}, safe=True)
    if command != "run --budget 20":
        assert main(["run", "--budget", "6", "--", "echo", "{a}"]) == 0
    position = optimizer.position
    assert main([*command.split(), "--", "sh", "mesure.sh"]) == 5
    assert {trial.state for trial in optimizer.trials} <= {"complete", "discarded"}
    assert optimizer.position == position


def test_a_start_that_is_no_longer_legal_is_refused_before_the_run(machine, capsys):
    machine.optimizer.change({"a": (0, 1)}, max_step=None)
    machine("run --confirm", 2)
    assert "x0" in machine.err and not len(visits())


@pytest.mark.parametrize(
    "flags",
    [
        "--time-limit 1h30",
        "--time-limit soon",
        "--time-limit 0",
        "--confirm 1",
        "--repeats 0",
        "--weights a=1",
    ],
)
def test_a_slip_is_refused_before_anything_moves(machine, flags):
    machine(f"run {flags}", 2)
    assert not len(visits()) and not len(machine.optimizer.trials)


def test_the_setting_that_was_confirmed_is_the_one_to_move_to(machine):
    text = machine("run --confirm 2")
    trial = machine.optimizer.trials[int(re.search(r"quadrabo move --to (\d+)", text)[1])]
    assert trial.reason == "confirm" and trial.x["a"] > 0
    assert machine(f"move --json --to {trial.id}")["position"] == trial.x == {"a": visits()[-1]}
    machine("move --to strat", 2)
    machine("move --to 999", 2)


def test_a_confirmation_that_runs_out_of_time_goes_by_the_turns_that_it_has(machine, monkeypatch):
    machine("run")
    monkeypatch.setattr(clock, "monotonic", lambda: float(len(visits())))
    out = machine("confirm --json --turns 9 --time-limit 35 --move")
    found = out["confirmation"]
    assert 2 <= len(found["at_x"]) < 9 and "time limit" in found["verdict"]
    assert out["moved"] and len(visits()) <= 14 + 35


def test_the_last_setting_is_printed_even_if_the_file_is_lost(machine):
    machine("run", 1, "[ $QUADRABO_TRIAL = 3 ] && rm campaign.db;")
    assert f"last sent to {json.dumps({'a': visits()[-1]})}" in machine.err


def test_only_run_fits_in_the_background(machine, monkeypatch, capsys):
    seen = []
    monkeypatch.setattr(_core.Models, "fit_in_background", lambda self: seen.append(True))
    machine("run --refit background --budget 3")
    assert seen
    seen.clear()
    assert main(["ask"]) == main(["tell", "3", "1"]) == main(["best"]) == main(["describe"]) == 0
    assert not seen and 'refit = "background"' in capsys.readouterr().out


def test_a_route_into_an_unmeasured_region_is_not_called_safe(cli, create):
    optimizer = create(x0={"a": 0}, safe=True, limits={"loss": (None, 1)})
    for _ in range(8):
        trial = optimizer.ask()
        optimizer.tell(trial, {"value": trial.x["a"], "loss": 0.1 * trial.x["a"]})
    assert cli("route a=1") == "a=1.0\n" and "not confident" in cli.err
    assert cli("route a=0") == "a=0.0\n" and not cli.err
