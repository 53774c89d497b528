"""What commands print, and how they end. Results go to stdout, and all else to stderr."""

import json
import math
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any, TextIO

import numpy as np

from .._record.trial import Trial
from .._space.labels import knob_names, printable, value_texts
from .._space.space import Space

FIELDS = ("state", "value", "x", "readings", "sd", "constraints", "cost", "note", "time", "reason")


class Exit(IntEnum):
    SYSTEM = 1
    INPUT = 2
    NO_RESULT = 3
    EXHAUSTED = 4
    FAILING = 5
    BLOCKED = 6


class Stop(BaseException):
    """Ends the command with a message and an exit code. Like Ctrl-C, it may come at any point."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Answer:
    """The same result for programs and for people."""

    data: Any
    lines: list[str]
    aside: bool = False  # stdout has taken a file, so this goes to stderr
    is_shown: bool = False  # the command has printed all that it had to


def show(answer: Answer, as_json: bool) -> None:
    if answer.is_shown:
        return
    lines = [to_json(answer.data)] if as_json else map(printable, answer.lines)
    stream = sys.stderr if answer.aside else sys.stdout
    print("".join(f"{line}\n" for line in lines), end="", file=stream, flush=True)


def takes_escapes(stream: TextIO) -> bool:
    """Windows Terminal obeys them, but the older console would print them."""
    return stream.isatty() and (sys.platform != "win32" or "WT_SESSION" in os.environ)


def note(text: str) -> None:
    write_status(("\r\x1b[K" if takes_escapes(sys.stderr) else "") + printable(text) + "\n")


def write_status(text: str) -> None:
    with suppress(OSError):  # a closed terminal is no reason to lose a measurement
        print(text, end="", file=sys.stderr, flush=True)


def to_json(data: Any) -> str:
    return json.dumps(_strict(data))


def _strict(data: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(data, dict):
        return {key: _strict(item) for key, item in data.items()}
    if isinstance(data, list | tuple | np.ndarray):
        return [_strict(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def x_data(space: Space, x: Any) -> dict[str, Any]:
    numbers = zip(space.axes, space.to_setting(x).tolist(), strict=True)
    return dict(zip(knob_names(space), (axis.to_value(n) for axis, n in numbers), strict=True))


def x_words(space: Space, x: Any) -> str:
    """As NAME=VALUE, quoted where a shell would need it."""
    return shlex.join(f"{name}={text}" for name, text in value_texts(space, x).items())


def trial_data(space: Space, trial: Trial) -> dict[str, Any]:
    data = vars(trial) | {"x": x_data(space, trial.x)}
    return data | {"pivot": None if trial.pivot is None else x_data(space, trial.pivot)}


def many(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def field_text(name: str, item: Any) -> str:
    if item in (None, {}):
        return "none"
    if name == "time":
        try:
            return datetime.fromtimestamp(item).astimezone().isoformat(timespec="seconds")
        except (ValueError, OverflowError, OSError):
            pass
    return named_words(item) if isinstance(item, dict) else str(item)


def named_words(items: dict[str, Any]) -> str:
    return shlex.join(
        f"{name}={str(item).lower() if isinstance(item, bool | None) else item}"
        for name, item in items.items()
    )
