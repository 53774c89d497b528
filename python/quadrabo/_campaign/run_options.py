"""The options of a whole run, checked in one place for `minimize` and for the command."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._util import checks
from .clock import Clock

MAX_REPEATS, MAX_TURNS = 10_000, 1000
TURNS = 5  # of a confirmation, unless a number is given


class RunOptions:
    """`given` has them by their names in `minimize`. `spell` gives the name for a message."""

    def __init__(self, given: Mapping[str, Any], spell: Callable[[str], str] = str) -> None:
        self.clock = Clock(given.get("time_limit"))
        budget, self.moves = given.get("budget"), given.get("move", False)
        self.budget = None if budget is None else checks.integer(spell("budget"), budget, 1)
        self.repeats = checks.integer(spell("repeats"), given["repeats"], 1, MAX_REPEATS)
        self.turns = checked_turns(spell("confirm"), given.get("confirm", False))
        if not isinstance(self.moves, bool | np.bool_):
            raise checks.refuse(spell("move"), self.moves, "True or False")


def checked_turns(name: str, confirm: Any) -> int:
    if isinstance(confirm, bool | np.bool_):
        return TURNS * bool(confirm)
    if (turns := checks.integer(name, confirm, 0, MAX_TURNS)) == 1:
        raise checks.refuse(name, confirm, "2 or more turns, since one shows nothing of the noise")
    return turns
