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


@pytest.fixture
def create(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("QUADRABO_CAMPAIGN", raising=False)
    return lambda space=None, **options: qb.Optimizer(
        space or {"a": (-1, 1)}, seed=0, storage="campaign.db", **options
    )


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
        [sys.executable, "-m", "quadrabo", "run", *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job's is off
    )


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
        ("echo 1; printf 'done\\377'", "last line"),
        ("echo '{\"value\": '", "JSON"),
    ],
)
def test_failures_are_recorded_until_there_are_too_many(create, capsys, script, reason):
    optimizer = create(budget=9, move_cost="observed")
    assert main(["run", "--max-failures", "2", "--", "sh", "-c", script]) == 5
    assert [trial.state for trial in optimizer.trials] == ["failed"] * 2
    assert reason in capsys.readouterr().err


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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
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
