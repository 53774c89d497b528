"""What one cell of a table means. A cell that means nothing raises ValueError."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from .._space.axis import MOST_SHOWN, Axis
from .._space.labels import choice_labels, fold
from .._util.checks import did_you_mean, refuse
from .._util.wording import the_option

INFINITE = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
FAILURES = {"nan", "fail", "failed", *INFINITE}
MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "fail", "failed"}
TRUTHS = dict.fromkeys(("true", "yes", "on", "1", "1.0"), True)
TRUTHS |= dict.fromkeys(("false", "no", "off", "0", "0.0"), False)
MARKS = {".": "point", ",": "comma"}
# 03/04/2026 is not among these, since either number may be the month.
DATE_FORMS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
)
CLOCK_FORMS = ("", "%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_SLASHED = re.compile(r"(\d\d?)/(\d\d?)/(\d{4}.*)")
_DATE = re.compile(r"([^:]{6,30}?)(?:,? +(\d\d?:[\d:]+(?:\s[AaPp][Mm])?))?")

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


class Verbatim(str):
    """Text from a workbook or a command line, where no apostrophe guards it."""


class Number(str):
    """A workbook's number as Python prints it, so its decimal mark is not in doubt."""


class Uncalculated(str):
    """Stands for a workbook's formula that was never worked out."""


def guard(text: str) -> str:
    """With an apostrophe wherever a spreadsheet would see a formula."""
    return re.sub(_START + _RISKY, r"\1'", text)


def unguard(text: str) -> str:
    if isinstance(text, Verbatim) or "'" not in text:
        return str(text)
    return re.sub(_START + "'" + _RISKY, r"\1", text)


def is_rounded(shown: float, exact: float) -> bool:
    """Whether a spreadsheet may have made one of the other. It saves six digits or more."""
    if shown == exact or not (math.isfinite(shown) and math.isfinite(exact) and shown):
        return shown == exact
    digits = Decimal(repr(shown)).normalize()
    kept = min(max(len(digits.as_tuple().digits), 6), 15)
    return abs(shown - exact) <= (0.51 if kept < 15 else 1) * 10.0 ** (digits.adjusted() + 1 - kept)


def time_text(time: float) -> str:
    """In ISO 8601 and UTC, with every digit. A time beyond the calendar stays a number."""
    whole = math.floor(time)
    try:
        stamp = datetime.fromtimestamp(whole, UTC).isoformat().removesuffix("+00:00")
    except (ValueError, OverflowError, OSError):
        return repr(time)
    return f"{stamp}{f'{Decimal(repr(time)) - whole:f}'[1:].rstrip('0').rstrip('.')}Z"


def read_time(cell: str, name: str = "the cell") -> float:
    """Unix seconds, or a date whose order is in no doubt. Without a zone, it is local time."""
    text = cell.strip()
    try:
        if re.fullmatch(r"-?\d+([.,]\d*)?([eE][-+]?\d\d?)?", text):
            return float(text.replace(",", "."))
        fraction = re.search(r"(?<=:\d\d:\d\d)\.\d+", text)
        whole = _datetime(text.replace(fraction[0], "") if fraction else text)
        return float(Decimal(whole.timestamp()) + Decimal(fraction[0] if fraction else 0))
    except (ValueError, OverflowError, OSError):
        raise refuse(name, text, "a time such as 2026-03-31T14:05, or Unix seconds") from None


def slashed_times(cells: dict[int, str]) -> dict[int, float]:
    """Of the cells such as 03/04/2026, provided that only one order of day and month fits all."""
    dates = {key: m for key, cell in cells.items() if (m := _SLASHED.fullmatch(cell.strip()))}
    fitting = []
    for order in (r"\1.\2.\3", r"\2.\1.\3"):
        with suppress(ValueError):
            fitting.append({key: read_time(date.expand(order)) for key, date in dates.items()})
    return fitting[0] if fitting and fitting[0] == fitting[-1] else {}


def _datetime(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if not (match := _DATE.fullmatch(text)):
            raise
    day = next(filter(None, (_parsed(match[1], form) for form in DATE_FORMS)), None)
    clock = next(filter(None, (_parsed(match[2] or "", form) for form in CLOCK_FORMS)), None)
    if not (day and clock):
        raise ValueError(text)
    return datetime.combine(day, clock.time())


def _parsed(text: str, form: str) -> datetime | None:
    try:
        return datetime.strptime(re.sub(r"[\s,]+", " ", text), form)
    except ValueError:
        return None


def _has_raised_digit(text: str) -> bool:
    """As in 10³, which Unicode's normal form would turn into 103."""
    return not text.isascii() and any(unicodedata.category(c) == "No" for c in text)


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
        """NaN for a number that is missing."""
        if isinstance(cell, Number):
            return float(cell)
        if _has_raised_digit(cell):
            raise refuse("the cell", str(cell), "a plain number, with a power written as in 1e3")
        text = unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-")
        if text in MISSING or text in INFINITE:
            return float(text) if text in INFINITE else math.nan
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
        raise refuse("the cell", str(cell), f"a plain number{wanted}")

    def finish(self, others: "Numbers | None" = None) -> None:
        """`others` has read further columns of the same file."""
        if self._decimal:
            return
        if others:
            self._proven |= others._proven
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
                    f"give the decimal mark, '.' or ',', with {the_option('decimal')}"
                )


class Choices:
    """Reads the values of one Choice: as they are spelt, or else as they can only be meant."""

    def __init__(self, axis: Axis, numbers: Numbers, name: str = "the cell") -> None:
        self._axis, self._numbers, self._name = axis, numbers, name
        self._labels = choice_labels(axis)
        self._exact = {label: i for i, label in enumerate(self._labels)}
        self._known = {guard(label): i for i, label in enumerate(self._labels)}
        self._known |= {text: i for i, text in enumerate(self._labels) if text not in self._known}

    def read(self, cell: str) -> float:
        """The choice's index; NaN for an empty cell that is no choice."""
        if isinstance(cell, Verbatim) and cell in self._exact:
            return self._exact[cell]
        if cell not in self._known:
            matches = self._matches(cell)
            if not matches and not cell.strip():
                return math.nan
            if len(matches) != 1:
                raise self.refusal(cell)
            self._known[cell] = matches[0]
        return self._known[cell]

    def refusal(self, cell: str) -> ValueError:
        legal = self._labels[: int(self._axis.high) + 1]
        shown = legal if len(legal) <= MOST_SHOWN else f"its {len(legal)} choices"
        return refuse(self._name, str(cell), f"one of {shown}{did_you_mean(cell, legal)}")

    def _matches(self, cell: str) -> list[int]:
        choices, text = self._axis.choices, fold(unguard(cell))
        if cell.strip() in self._labels:
            return [self._labels.index(cell.strip())]
        if _has_raised_digit(cell) and not re.search(r"[^\W\de]", text):
            return []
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
