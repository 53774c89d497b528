"""The user's command: whether it can be started, and its words for one trial."""

import os
import re
import shutil
from collections.abc import Mapping

from .._util.checks import did_you_mean

_PLACEHOLDER = re.compile(r"\{(\{[^{}]+\})\}|(\$?)\{([^{}]+)\}")


def check_program(name: str) -> None:
    """The system blames the script itself for a fault in its first line."""
    if not (path := shutil.which(name)):
        raise FileNotFoundError(
            f"{name!r} is not a program that can be run; check its path and "
            "permissions, and give each of its arguments as a word of its own"
        )
    try:
        with open(path, "rb") as file:
            line = os.fsdecode(file.readline(256)).removesuffix("\n")
    except OSError:  # it may be run without being read
        return
    if line.startswith("\ufeff#!"):
        raise OSError(f"{name} has a byte order mark before its #!; save it without one")
    if not line.startswith("#!") or not (words := re.findall(r"[^ \t]+", line[2:])):
        return
    is_env = os.path.basename(words[0]) == "env" and len(words) == 2
    if line.endswith("\r") and (len(words) == 1 or (is_env and not words[1].startswith("-"))):
        raise OSError(
            f"{name} has Windows line ends (CRLF), so its #! line names no program; "
            "save it with Unix line ends (LF), or convert it with dos2unix"
        )
    if not os.path.exists(words[0]):
        raise FileNotFoundError(f"the #! line of {name} names {words[0]!r}, which does not exist")


def filled(words: list[str], values: Mapping[str, str]) -> list[str]:
    """With the knobs' values. An argument with {NAME?} is left out if that value is empty."""

    def knob(name: str) -> str:
        return name if name in values else name.removesuffix("?")

    def fill(match: re.Match[str]) -> str:
        literal, dollar, name = match.groups()
        if literal:
            inner = knob(literal[1:-1])
            return literal if inner in values or inner.isidentifier() else match[0]
        if knob(name) in values and not (dollar and name not in values):  # ${NAME?} is the shell's
            return dollar + values[knob(name)]
        if knob(name).isidentifier() and not dollar:
            raise ValueError(
                f"{match[0]} is none of the knobs {list(values)}{did_you_mean(name, values)}; "
                f"to pass it as it is, write {{{match[0]}}}"
            )
        return match[0]

    def is_absent(word: str) -> bool:
        names = (name for _, dollar, name in _PLACEHOLDER.findall(word) if not dollar)
        return any(name != knob(name) and values.get(knob(name)) == "" for name in names)

    arguments = [(_PLACEHOLDER.sub(fill, word), is_absent(word)) for word in words[1:]]
    return [words[0], *(argument for argument, absent in arguments if not absent)]
