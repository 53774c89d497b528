"""What one cell of a table means. A cell that means nothing raises ValueError."""

import math
import re
import unicodedata

from .._space.axis import Axis
from .._space.labels import choice_labels, fold
from .._util.checks import refuse

MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "fail", "failed"}
INFINITE = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
TRUTHS = dict.fromkeys(("true", "yes", "on", "1", "1.0"), True)
TRUTHS |= dict.fromkeys(("false", "no", "off", "0", "0.0"), False)
MARKS = {".": "point", ",": "comma"}

# Where a spreadsheet would start a formula. One that splits at semicolons or tabs starts a cell
# after each of them too.
_START, _RISKY = r"(^|[;\t\r\n])", r"""(?=[-=+@'"\s\uff0b\uff0d\uff1d\uff20])"""
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?\d)(\d*|[1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+)"
        rf"(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def guard(text: str) -> str:
    """With an apostrophe wherever a spreadsheet would see a formula."""
    return re.sub(_START + _RISKY, r"\1'", text)


def unguard(text: str) -> str:
    return re.sub(_START + "'" + _RISKY, r"\1", text)


class Numbers:
    """Reads one file's numbers, which must agree on their decimal mark.

    In 1.234 and 1,234 the mark may also separate thousands. It is read as the decimal one, and
    `finish` refuses the file unless other cells, or the separator, bear that out.
    """

    def __init__(self, decimal: str | None, separator: str) -> None:
        self._decimal, self._separator = decimal, separator
        self.place = (0, "")  # the row and column being read
        self._proven: dict[str, str] = {}  # by mark, the first cell that shows it to be decimal
        self._assumed: dict[str, str] = {}

    def read(self, cell: str) -> float:
        """NaN for a number that is missing or infinite."""
        text = unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-")
        if text in MISSING or text in INFINITE:
            return math.nan
        marks = self._decimal or (",." if text.rfind(",") > text.rfind(".") else ".,")
        for mark in marks:
            if match := _NUMBER[mark].fullmatch(text):
                if match[3] and mark not in self._proven:
                    seen = self._assumed if _EITHER.fullmatch(text) else self._proven
                    seen.setdefault(mark, "row {}, column {!r}: {!r}".format(*self.place, cell))
                if match[2]:
                    text = text.replace(match[1], re.sub(r"\D", "", match[1]), 1)
                return float(text.replace(",", "."))
        wanted = f" with a decimal {MARKS[self._decimal]}" if self._decimal else ""
        raise refuse("the cell", cell, f"a plain number{wanted}")

    def finish(self) -> None:
        if self._decimal:
            return
        if len(self._proven) > 1:
            raise ValueError(
                f"{self._proven['.']} has a decimal point, but {self._proven[',']} has a decimal "
                "comma; use one of them throughout"
            )
        known = set(self._proven) or ({"."} if self._separator == "," else set())
        for mark, cell in self._assumed.items():
            if mark not in known:
                raise ValueError(
                    f"{cell} is ambiguous, as its {MARKS[mark]} may separate thousands; "
                    "give the decimal mark, '.' or ',', with the option decimal"
                )


class Choices:
    """Reads the values of one Choice: as they are spelt, or else as they can only be meant."""

    def __init__(self, axis: Axis, numbers: Numbers) -> None:
        self._axis, self._numbers = axis, numbers
        self._labels = choice_labels(axis)
        self._known = {guard(label): i for i, label in enumerate(self._labels)}
        self._known |= {text: i for i, text in enumerate(self._labels) if text not in self._known}

    def read(self, cell: str) -> float:
        """The choice's index; NaN for an empty cell that is no choice."""
        if cell not in self._known:
            matches = self._matches(cell)
            if not matches and not cell.strip():
                return math.nan
            if len(matches) != 1:
                raise refuse("the cell", cell, f"one of {self._labels}")
            self._known[cell] = matches[0]
        return self._known[cell]

    def _matches(self, cell: str) -> list[int]:
        choices, text = self._axis.choices, fold(unguard(cell))
        if cell.strip() in self._labels:
            return [self._labels.index(cell.strip())]
        if alike := [i for i, label in enumerate(self._labels) if fold(label) == text]:
            return alike
        if not text:  # pandas writes None so
            return [i for i, choice in enumerate(choices) if choice is None]
        try:
            number = self._numbers.read(cell)
        except ValueError:
            number = math.nan
        equal = [i for i, c in enumerate(choices) if not isinstance(c, bool) and _is(c, number)]
        return equal or [i for i, c in enumerate(choices) if text in TRUTHS and c is TRUTHS[text]]


def _is(choice: object, number: float) -> bool:
    return (choice == number) is True or str(choice) == str(number) != "nan"
