import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import quadrabo as qb
from quadrabo._cli import main

# Holds the pipe `alive` open, as does a child that it starts, which ignores SIGTERM.
STUBBORN = "exec 3> alive; (trap '' TERM; echo >&3; sleep 60) & wait"
# `python -m quadrabo`, with little time from SIGTERM to SIGKILL.
COMMAND = """import runpy, quadrabo._cli._program as program
program.GRACE = 0.1
runpy.run_module("quadrabo", run_name="__main__")"""


@pytest.fixture
def alive(create):
    os.mkfifo("alive")
    pipe = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)

    def read():
        """A newline once STUBBORN has started, and then nothing once all of it has ended."""
        assert select.select([pipe], [], [], 40)[0]
        return os.read(pipe, 1)

    yield read
    os.close(pipe)


def start(*words):
    return subprocess.Popen(
        [sys.executable, "-c", COMMAND, "run", *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_keys,
    )


def hear_keys():
    """A background job ignores these."""
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def test_the_program_gets_the_trial_as_it_is(create, capsys):
    text = "$(touch made); {a} *"
    optimizer = create({"a": (-1, 1), "b c": qb.Choice([text])}, budget=3)
    script = 'cat > "in$QUADRABO_TRIAL"; printf "%s|" "$@" > words; echo noise; echo "${1}"; echo'
    assert main(["run", "--", "sh", "-c", script, "sh", "{a}", "-b={b c}", "{{a}}", "--"]) == 0
    last = optimizer.trials[2]
    assert [trial.value for trial in optimizer.trials] == [t.x["a"] for t in optimizer.trials]
    assert Path("words").read_text() == f"{last.x['a']}|-b={text}|{{a}}|--|"
    assert json.loads(Path("in2").read_text())["x"] == last.x
    assert not Path("made").exists()
    assert "[####################] 3/3 best" in capsys.readouterr().err


def test_the_program_may_report_all_that_tell_takes(create):
    optimizer = create({"a": (-1, 1), "room": qb.Context(0, 40)}, budget=2, move_cost="observed")
    line = '{"value": {room}, "x": {"a": 0.5, "room": 25}, "cost": 2, "constraints": {"c": -1}}'
    assert main(["run", "--context", "room=20", "--", "echo", line]) == 0
    assert [(t.value, t.x["a"], t.cost, t.constraints) for t in optimizer.trials] == [
        (20, 0.5, 2, {"c": -1}),
        (25, 0.5, 2, {"c": -1}),
    ]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo 1; exit 7", "exit code 7"),
        ("kill -9 $$", "signal 9"),
        ("true", "printed nothing"),
        ("echo 3 100", "one number"),
        ("echo 1; printf 'done\\377'", "last line"),
        ("echo '{\"value\": '", "JSON"),
    ],
)
def test_failures_are_recorded_until_there_are_too_many(create, capsys, script, reason):
    optimizer = create(budget=9, move_cost="observed")
    script = f"""[ $QUADRABO_TRIAL = 0 ] && exec echo '{{"value": 1, "cost": 0}}'; {script}"""
    assert main(["run", "--max-failures", "2", "--", "sh", "-c", script]) == 5
    assert [trial.state for trial in optimizer.trials] == ["complete", "failed", "failed"]
    assert reason in capsys.readouterr().err and reason in optimizer.trials[1].reason


def test_a_result_that_is_refused_leaves_the_trial_pending(create, capsys):
    optimizer = create(budget=9)
    assert main(["run", "--", "echo", '{"loss": 1}']) == 2
    assert [trial.state for trial in optimizer.trials] == ["pending"]
    assert "'loss'" in capsys.readouterr().err


def test_a_time_out_ends_the_whole_process_group(create, alive):
    optimizer = create(budget=1)
    assert main(["run", "--timeout", "1", "--", "sh", "-c", STUBBORN]) == 0
    assert (alive(), alive()) == (b"\n", b"")
    assert optimizer.trials[0].state == "failed"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_an_interrupted_run_resumes_as_if_it_never_stopped(create, alive, number):
    optimizer = create(budget=12)
    script = f'if [ "$QUADRABO_TRIAL" = 2 ]; then {STUBBORN}; fi; echo "$0"'
    with start("--", "sh", "-c", script, "{a}") as process:
        assert alive() == b"\n"
        process.send_signal(number)
        assert alive() == b""
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + number
    assert [trial.state for trial in optimizer.trials] == ["complete", "complete", "pending"]
    assert main(["run", "--", "echo", "{a}"]) == 0
    assert optimizer.trials == qb.minimize(lambda x: x["a"], {"a": (-1, 1)}, 12, seed=0).trials


def test_runs_that_share_a_campaign_measure_each_trial_once(create):
    optimizer = create(budget=8)
    # Whoever has trial 0 holds it until the other run has measured all the rest.
    script = """echo "$QUADRABO_TRIAL" >> log
    while [ "$QUADRABO_TRIAL" = 0 ] && ! grep -q 7 log; do sleep 0.05; done; echo 1"""
    words = ["--timeout", "40", "--", "sh", "-c", script]
    with start(*words) as first, start(*words) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert sorted(Path("log").read_text().split()) == list("01234567")
    assert [trial.state for trial in optimizer.trials] == ["complete"] * 8


def test_a_misspelt_program_costs_no_budget_and_not_the_baseline(create, capsys):
    optimizer = create(budget=4, x0={"a": 0.5}, max_step=0.1)
    assert main(["run", "--", "sh", "mesure.sh"]) == 5
    assert [trial.state for trial in optimizer.trials] == ["discarded"] * 3
    assert "never answered" in capsys.readouterr().err and optimizer.position == {"a": 0.5}
    assert main(["run", "--", "echo", "{a}"]) == 0
    assert [trial.state for trial in optimizer.trials[3:]] == ["complete"] * 4
    assert optimizer.trials[3].x == {"a": 0.5}


def test_only_a_program_that_has_answered_is_given_ten_failures(create):
    optimizer = create(budget=30)
    Path("result").write_text("1")
    assert main(["run", "--budget", "1", "--", "cat", "result"]) == 0
    Path("result").unlink()
    assert main(["run", "--budget", "30", "--", "cat", "reslut"]) == 5
    assert main(["run", "--budget", "30", "--", "cat", "result"]) == 5
    assert main(["run", "--max-failures", "1", "--", "echo", "failed"]) == 5
    states = ["complete", *["discarded"] * 3, *["failed"] * 11]
    assert [trial.state for trial in optimizer.trials] == states


def test_a_spent_budget_is_named(create, capsys):
    create(budget=1)
    for spent in (False, True):
        assert main(["run", "--", "echo", "1"]) == 0
        assert ("--budget" in capsys.readouterr().err) == spent


@pytest.mark.parametrize(
    "script",
    [
        'echo "reading 1234" > /dev/stdout; echo 3.25000',
        "exec 3> /dev/stdout; echo a long line of text; echo 3.25 >&3",
        "echo 3.25; : > /dev/stdout",
        r"printf '\357\273\2773.25\r\n'",
        r"""printf '\357\273\277{"value": 3.25}'""",
        "echo 3,25",
        "yes | head -n 2000000; echo 3.25",
    ],
)
def test_the_last_line_is_read_however_it_was_printed(create, script):
    optimizer = create(budget=1)
    assert main(["run", "--", "sh", "-c", script]) == 0
    assert optimizer.trials[0].value == 3.25


def test_what_the_program_leaves_running_neither_blocks_nor_dies(create, alive):
    create(budget=1)
    later = "while [ ! -e go ]; do sleep 0.05; done; yes | head -n 99999 && echo > alive"
    try:
        assert main(["run", "--", "sh", "-c", f"({later}) & echo 1"]) == 0
    finally:
        Path("go").touch()
    assert alive() == b"\n"


@pytest.mark.parametrize(
    "readings",
    [
        '"charge": 3, "loss": null, "pH": 7',
        '"value": 3, "loss": null, "pH": 7',
        '"value": {"charge": 3, "loss": null, "pH": 7}',
        '"readings": {"charge": 3, "loss": null, "pH": 7}',
    ],
)
def test_the_program_may_report_readings(create, readings):
    space = {"a": (-1, 1), "solvent": qb.Choice(["MeCN", "THF"])}
    goals = {"objectives": {"charge": "maximize"}, "limits": {"loss": (None, 80)}}
    optimizer = create(space, budget=1, **goals)
    others = '"sd": 0.5, "note": "wet", "time": "1970-01-01T00:01Z", "x": {"solvent": "thf"}'
    assert main(["run", "--", "echo", f"{{{readings}, {others}}}"]) == 0
    trial = optimizer.trials[0]
    assert (trial.readings, trial.sd) == ({"charge": 3, "pH": 7}, {"charge": 0.5})
    assert (trial.note, trial.time, trial.x["solvent"]) == ("wet", 60, "THF")


def test_the_program_may_say_why_a_trial_failed(create):
    optimizer = create(budget=1, limits={"loss": (None, 80)})
    assert main(["run", "--", "echo", '{"value": null, "loss": 99, "reason": "trip"}']) == 0
    trial = optimizer.trials[0]
    assert (trial.state, trial.readings, trial.reason) == ("failed", {"loss": 99}, "trip")


@pytest.mark.parametrize(
    ("line", "hint"),
    [('"value": 1, "los": 2', "'loss'"), ('"value": 1, "loss": 2, "notes": 3', "'note'")],
)
def test_a_misspelt_key_stops_the_run_and_shows_the_result(create, capsys, line, hint):
    optimizer = create(budget=1, limits={"loss": (None, 80)})
    assert main(["run", "--", "echo", f"{{{line}}}"]) == 2
    error = capsys.readouterr().err
    assert f"did you mean {hint}" in error and line in error
    assert optimizer.trials[0].state == "pending"


def test_a_trial_may_be_discarded_while_it_is_measured(create):
    optimizer = create(budget=1)
    script = '[ $QUADRABO_TRIAL = 0 ] && "$0" -m quadrabo discard 0; echo 1'
    assert main(["run", "--", "sh", "-c", script, sys.executable]) == 0
    assert [trial.state for trial in optimizer.trials] == ["discarded", "complete"]


@pytest.mark.parametrize("mode", [0o666, 0o660, 0o600])
def test_the_lock_file_takes_the_campaigns_permissions(create, mode):
    create(budget=1)
    os.chmod("campaign.db", mode)
    if os.geteuid() == 0:
        os.chown("campaign.db", 1234, 5678)
    assert main(["run", "--", "echo", "1"]) == 0
    lock, own = os.stat("campaign.db-run"), os.stat("campaign.db")
    assert (lock.st_mode, lock.st_uid, lock.st_gid) == (own.st_mode, own.st_uid, own.st_gid)
