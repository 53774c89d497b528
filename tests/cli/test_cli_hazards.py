"""What a run meets outside itself: other users of its file, and awkward programs."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo._cli import _commands, _program, _signals, main
from quadrabo._storage import database


def arguments_of(*words):
    script = 'printf "%s|" "$@" >> words; echo >> words; echo 1'
    assert main(["run", "--", "sh", "-c", script, "sh", *words]) == 0
    return sorted(Path("words").read_text().split())


def test_numbers_are_plain_decimals(create):
    create({"k": (-1, 1), "c": qb.Choice([-2e-7]), "n": (1e17, 1e17)}, budget=1).ask(
        at={"k": -4e-5, "c": -2e-7, "n": 1e17}
    )
    assert arguments_of("{k}", "{c}", "{n}") == ["-0.00004|-0.0000002|100000000000000000.0|"]


def test_an_argument_may_be_absent(cli):
    cli("init", toml='budget = 3\nnoise = 0\n[knobs]\nf = { values = ["-fx", "-fno-x", ""] }')
    assert arguments_of("{f?}", "o={f?}", "{{f?}}", "{f}") == [
        "-fno-x|o=-fno-x|{f?}|-fno-x|",
        "-fx|o=-fx|{f?}|-fx|",
        "{f?}||",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"#!/bin/sh\r\necho 1\r\n", "CRLF"),
        (b"#!/usr/bin/env sh\r\necho 1\r\n", "CRLF"),
        (b"\xef\xbb\xbf#!/bin/sh\necho 1\n", "byte order mark"),
        (b"#!/no/such/shell\necho 1\n", "/no/such/shell"),
        (b"echo 1\n", "#!/bin/sh"),
    ],
)
def test_a_script_that_cannot_start_gets_its_cause(create, capsys, text, cause):
    create(budget=1)
    Path("measure").write_bytes(text)
    Path("measure").chmod(0o755)
    assert main(["run", "--", "./measure"]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("failing", ["exit 1", "echo failed; exit"])
def test_a_run_outlasts_early_failures(create, failing):
    optimizer = create(budget=27)
    script = f"case $QUADRABO_TRIAL in 12|25|26) ;; *) {failing};; esac; echo 1"
    assert main(["run", "--", "sh", "-c", script]) == 0
    assert [trial.id for trial in optimizer.trials if trial.state != "failed"] == [12, 25, 26]


def test_a_program_that_never_answers_still_costs_no_budget(create):
    optimizer = create(budget=5)
    assert main(["run", "--", "false"]) == 5
    assert [trial.state for trial in optimizer.trials] == ["discarded"] * 5


def test_a_time_out_fails_a_program_that_may_not_be_signalled(create, monkeypatch, capsys):
    def refuse(*arguments):
        raise PermissionError

    optimizer = create(budget=1)
    monkeypatch.setattr(os, "killpg", refuse)
    monkeypatch.setattr(subprocess.Popen, "kill", refuse)
    monkeypatch.setattr(_program.Terminal, "__enter__", _without_terminal)
    assert main(["run", "--timeout", "0.05", "--", "sleep", "2"]) == 0
    assert optimizer.trials[0].state == "failed" and "still running" in capsys.readouterr().err


def _without_terminal(terminal):
    terminal.group, terminal._lent, terminal._watcher = 0, False, None
    return terminal


@pytest.mark.parametrize(("signals", "code"), [(0, 1), (1, 143), (2, 143)])
def test_a_reader_holds_up_a_result_but_cannot_lose_it(create, monkeypatch, capsys, signals, code):
    optimizer, measure = create(budget=2), _program.Program.measure

    def measure_and_start_reading(*arguments):
        reader.execute("BEGIN").execute("SELECT * FROM trials").fetchone()
        return measure(*arguments)

    def on_hearing(message):
        print(message, file=sys.stderr)
        for _ in range(signals):
            signal.raise_signal(signal.SIGTERM)
        if signals == 1:
            reader.rollback()

    monkeypatch.setattr(database, "SILENCE", 0)
    monkeypatch.setattr(database, "PATIENCE", 30 if signals else 1)
    monkeypatch.setattr(_program.Program, "measure", measure_and_start_reading)
    monkeypatch.setattr(_signals, "note", on_hearing)
    with closing(sqlite3.connect("campaign.db")) as reader:
        assert main(["run", "--", "echo", "3.125"]) == code
    error = capsys.readouterr().err
    assert "unfinished SELECT" in error and ("printed: 3.125" in error) == (signals != 1)
    assert [trial.value for trial in optimizer.trials] == [3.125 if signals == 1 else None]


def test_status_is_one_snapshot(create, cli, monkeypatch):
    other, view = create(), _commands.View
    trial = other.ask()

    def view_and_then_write(optimizer):
        made = view(optimizer)
        other.tell(trial, 1)
        return made

    monkeypatch.setattr(_commands, "View", view_and_then_write)
    status = cli("status --json")
    assert (status["pending"], len(status["pending_trials"]), status["best"]) == (1, 1, None)


def test_a_route_leads_to_the_start_or_to_a_trial(create, cli):
    optimizer = create(x0={"a": 0}, max_step=0.3)
    optimizer.observe([{"a": 0.75}], [1])
    optimizer.set_position({"a": 0.5})
    assert [x["a"] for x in cli("route --to start --json")] == pytest.approx([0.25, 0], abs=0.06)
    assert cli("route --to 0 --json") == [{"a": 0.75}]
    assert "--to" in cli("route --to start a=1", 2) and "--to" in cli("route --to home", 2)


def test_the_report_rounds_a_limit_that_was_not_typed(create, cli):
    optimizer = create(limits={"loss": (0.1234567, 2**0.5)})
    optimizer.observe([{"a": 0}, {"a": 1}], {"value": [1, 2], "loss": [0.5, 1.25]})
    cli("report")
    page = Path("report.html").read_text()
    assert "from 0.1234567 to 1.414" in page and "1.41421356" not in page
