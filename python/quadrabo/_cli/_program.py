"""Calling the user's program for one trial."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import IO, Any

from .._record.trial import Trial
from .._space.labels import knob_names, value_texts
from .._space.space import Space
from .._util.checks import refuse
from ._inputs import measurement
from ._output import to_json, trial_data

GRACE = 2.0  # seconds from SIGTERM to SIGKILL
TAIL = 2**20  # bytes of output that are searched for the last line
KEYS = ("value", "x", "constraints", "cost", "pivot_cost")
_PLACEHOLDER = re.compile(r"\{(\{[^{}]+\})\}|(\$?)\{([^{}]+)\}")


class Failure(Exception):
    """The program gave no measurement."""


class Program:
    def __init__(self, words: list[str], space: Space, timeout: float | None) -> None:
        self._words = words[1:] if words[:1] == ["--"] else words
        self._space, self._timeout = space, timeout
        if not self._words:
            raise ValueError("the program is missing, as in: quadrabo run -- ./measure {gain}")
        if not shutil.which(self._words[0]):
            raise FileNotFoundError(
                f"{self._words[0]!r} is not a program that can be run; check its path and "
                "permissions, and give each of its arguments as a word of its own"
            )
        self._command(dict.fromkeys(knob_names(space), ""))

    def measure(
        self, trial: Trial, deferred: Callable[[], AbstractContextManager[None]]
    ) -> dict[str, Any]:
        """What the program reported, by the names of `tell`'s arguments.

        `deferred` holds back signals while it starts, when they would leave it running unseen.
        """
        # Files, not pipes: no amount of output, and no child that the program leaves, can block.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
            given.write(to_json(trial_data(self._space, trial)).encode() + b"\n")
            given.seek(0)
            process = None
            try:
                with deferred():
                    process = subprocess.Popen(
                        self._command(value_texts(self._space, trial.x)),
                        stdin=given,
                        stdout=printed,
                        env=os.environ | {"QUADRABO_TRIAL": str(trial.id)},
                        start_new_session=True,
                    )
                code = process.wait(self._timeout)
            except subprocess.TimeoutExpired:
                raise Failure(f"it took more than {self._timeout:g} s") from None
            finally:
                if process and process.returncode is None:
                    _end_group(process)
            if code:
                raise Failure(f"exit code {code}" if code > 0 else f"ended by signal {-code}")
            return _reported(_last_line(printed))

    def _command(self, values: dict[str, str]) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            literal, dollar, name = match.groups()
            if literal:
                inner = literal[1:-1]
                return literal if inner in values or inner.isidentifier() else match[0]
            if name in values:
                return dollar + values[name]
            if name.isidentifier() and not dollar:
                raise ValueError(
                    f"{match[0]} is none of the knobs {list(values)}; "
                    f"to pass it as it is, write {{{match[0]}}}"
                )
            return match[0]

        return [self._words[0], *(_PLACEHOLDER.sub(fill, word) for word in self._words[1:])]


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """Asks the program and all that it started to stop, and then makes them."""
    deadline = time.monotonic() + GRACE
    try:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
            while time.monotonic() < deadline:
                process.poll()
                os.killpg(process.pid, 0)
                time.sleep(0.02)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _last_line(printed: IO[bytes]) -> str:
    printed.seek(max(printed.seek(0, os.SEEK_END) - TAIL, 0))
    lines = printed.read(TAIL).decode(errors="replace").strip().splitlines()
    if not lines:
        raise Failure("it printed nothing")
    return lines[-1].strip()


def _reported(line: str) -> dict[str, Any]:
    try:
        if not line.startswith("{"):
            return {"value": measurement("its last line", line)}
        reported: dict[str, Any] = json.loads(line)
    except (json.JSONDecodeError, RecursionError):
        raise Failure(refuse("its last line", line, "a JSON object on one line")) from None
    except ValueError as error:
        raise Failure(error) from None
    if "value" not in reported or not reported.keys() <= set(KEYS):
        raise ValueError(f"its keys are {list(reported)}; expected value, and any of {KEYS[1:]}")
    if not isinstance(reported.get("x") or {}, dict):
        raise refuse("x", reported["x"], "an object of the knobs' values, by name")
    return reported
