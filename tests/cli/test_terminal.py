"""`run` on a terminal of its own, with a program that prompts there."""

import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

PROMPT = "printf 'value? ' > /dev/tty; read value < /dev/tty; echo $value"


@contextmanager
def on_terminal(*command):
    ours, theirs = os.openpty()

    def log_in():
        os.login_tty(theirs)
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN):
            signal.signal(number, signal.SIG_DFL)

    def answer(prompt, keys):
        seen = b""
        while prompt.encode() not in seen:
            assert select.select([ours], [], [], 40)[0], seen
            seen += os.read(ours, 1)
        os.write(ours, keys.encode())

    with subprocess.Popen(command, preexec_fn=log_in) as process:
        try:
            yield process, answer
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def run(script, *options):
    return on_terminal(sys.executable, "-m", "quadrabo", "run", *options, "--", "sh", "-c", script)


def test_the_program_can_prompt(create):
    optimizer = create(budget=2)
    with run(PROMPT) as (process, answer):
        answer("value? ", "1.5\n")
        answer("value? ", "2,5\n")
        assert process.wait(40) == 0
    assert [trial.value for trial in optimizer.trials] == [1.5, 2.5]


@pytest.mark.parametrize(("key", "number"), [("\x03", signal.SIGINT), ("\x1c", signal.SIGQUIT)])
@pytest.mark.parametrize("trap", ["exit 1", ""])
def test_a_key_at_the_prompt_ends_the_run_and_fails_no_trial(create, key, number, trap):
    optimizer = create(budget=2)
    with run(f"trap '{trap}' INT QUIT; echo $$ > pid; {PROMPT}; {PROMPT}") as (process, answer):
        answer("value? ", "1\n")
        answer("value? ", key)
        assert process.wait(40) == 128 + number
    assert [trial.state for trial in optimizer.trials] == ["pending"]
    with open("pid") as file:
        assert not os.path.exists(f"/proc/{int(file.read())}")


def test_a_prompt_that_nobody_answers_times_out(create):
    optimizer = create(budget=2)
    with run(PROMPT, "--timeout", "0.3") as (process, _):
        assert process.wait(40) == 0
    assert [trial.reason for trial in optimizer.trials] == ["it took more than 0.3 s"] * 2


def test_a_run_can_be_suspended_at_the_prompt(create):
    optimizer = create(budget=1)
    script = '"$0" -m quadrabo run -- sh -c "$1"; echo suspended; fg'
    with on_terminal("sh", "-mc", script, sys.executable, f"{PROMPT}; {PROMPT}") as (
        process,
        answer,
    ):
        answer("value? ", "1\n")
        answer("value? ", "\x1a")
        answer("suspended", "2\n")
        assert process.wait(40) == 0
    assert optimizer.trials[0].value == 2
