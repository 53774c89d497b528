"""What a word means: as a state, or in place of a number, where the user can add to the table."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from .._space.labels import fold
from .._util.checks import refuse
from .._util.wording import the_option
from ._cells import FAILURES, MISSING, TRUTHS, Number, Numbers, Uncalculated, unguard
from ._names import key

FAILED, PENDING, ABSENT = OUTCOMES = ("failed", "pending", "missing")
PERCENT = "%"  # the entry that holds what 1% is

Meaning = float | str
Words = Mapping[str, Meaning]

MEANINGS: Words = {
    **dict.fromkeys(MISSING - {""}, ABSENT),
    **{word: FAILED for word in FAILURES & MISSING},
    **dict.fromkeys(("pending", "planned", "queued", "running", "waiting", "in progress"), PENDING),
    **dict.fromkeys(("tbd", "todo", "to do", "not yet", "not run", "not measured"), PENDING),
    # A lookup gives #N/A until its row is there. Excel translates it when it writes CSV.
    **dict.fromkeys(("#n/a", "#nv", "#n/d", "#n/b"), PENDING),
    **{word: float(truth) for word, truth in TRUTHS.items() if word.isalpha()},
    PERCENT: 1.0,
}
# A trial that was stopped early has no final value, and did not fail either.
_STATES = {
    "": ("",),
    "complete": ("complete", "completed", "done", "ok", "success"),
    "failed": ("failed", "fail", "error"),
    "discarded": ("discarded", "discard", "cancelled", "canceled"),
    "pending": ("pending",),
    "skipped": (
        *("running", "waiting", "candidate", "staged", "dispatched"),
        *("pruned", "earlystopped", "abandoned", "stale"),
    ),
}
STATES = {word: state for state, words in _STATES.items() for word in words}
XOPT_STATES = {word: "failed" if error else "" for word, error in TRUTHS.items()} | {"": ""}
_PERCENTAGE = re.compile(r"(.*\d.*?)\s*[%\uff05]\s*")


def read_state(column: str, cell: str) -> str:
    xopt = key(column) == "xopterror"
    if (state := (XOPT_STATES if xopt else STATES).get(key(cell))) is not None:
        return state
    expected = "true or false" if xopt else "complete, failed, pending or discarded"
    raise refuse(
        "the cell", str(cell), f"{expected} (rename a column that is not the trial's state)"
    )


def checked_words(given: Any) -> Words:
    """The user's own entries."""
    if not isinstance(given, Mapping | None) or not all(isinstance(w, str) for w in given or ()):
        raise refuse("words", given, "a dict that gives the meaning of each word")
    words: dict[str, Meaning] = {}
    for word, meaning in (given or {}).items():
        name = f"the meaning of {word!r}"
        if isinstance(meaning, Real) and abs(float(meaning)) < math.inf:
            meaning = float(meaning)
        elif fold(word) == PERCENT:
            raise refuse(name, meaning, "the number that 1% stands for, such as 0.01")
        elif not (isinstance(meaning, str) and (meaning := fold(meaning)) in OUTCOMES):
            raise refuse(name, meaning, f"a finite number, or one of {list(OUTCOMES)}")
        if words.setdefault(fold(word), meaning) != meaning:
            raise ValueError(f"{the_option('words')} gives {word!r} two meanings")
    return words


class Meanings(Numbers):
    """Reads one file's numbers, with its words and percentages."""

    def __init__(self, decimal: str | None, separator: str, words: Words) -> None:
        super().__init__(decimal, separator)
        self._own, self._words = words, {**MEANINGS, **words}
        self.percentages: set[str] = set()  # the columns that have some
        self.plain: set[str] = set()  # those that have numbers with no such sign, other than 0

    def outcome(self, cell: str) -> str | None:
        """One of OUTCOMES, if the cell holds such a word in place of a result."""
        meaning = self._meaning(cell)
        return meaning if isinstance(meaning, str) else None

    def reading(self, cell: str) -> float:
        """Any word counts here, and comes before the number that it may spell, such as -999."""
        if (meaning := self._meaning(cell)) is None:
            return self.read(cell)
        return math.nan if isinstance(meaning, str) else meaning

    def read(self, cell: str) -> float:
        """For a knob, an sd or a constraint, where true and false stand for no number."""
        if isinstance(cell, Uncalculated):
            raise ValueError(
                f"the cell is {cell}; recalculate the workbook in a spreadsheet, and save it"
            )
        meaning = self._meaning(cell)
        own = isinstance(meaning, float) and cell.strip() and fold(unguard(cell)) in self._own
        try:
            number = self._number(cell)
        except ValueError as error:
            if not (own or isinstance(meaning, str)):
                advice = f"or a word that {the_option('words')} explains"
                raise ValueError(f"{error}, {advice}") from None
            number = math.nan
        return self.reading(cell) if own and math.isnan(number) else number

    def _meaning(self, cell: str) -> Meaning | None:
        if not self._own and (isinstance(cell, Number) or cell[-1:].isdigit()):
            return None
        word = fold(unguard(cell))
        return None if word == PERCENT else self._words.get(word)

    def _number(self, cell: str) -> float:
        if not (cell.rstrip().endswith(("%", "\uff05")) and (match := _PERCENTAGE.fullmatch(cell))):
            number = super().read(cell)
            if 0 < abs(number) < math.inf:
                self.plain.add(self.place[1])
            return number
        try:
            shown = super().read(type(cell)(match[1]))
        except ValueError:
            shown = super().read(cell)  # which refuses it as it was typed
        self.percentages.add(self.place[1])
        return float(Decimal(repr(shown)) * Decimal(repr(self._words[PERCENT])))
