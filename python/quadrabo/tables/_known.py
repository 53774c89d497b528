"""Rows that are the campaign's own trials: finding them, and what a table says of them."""

import math
import re
from typing import Any

import numpy as np

from .._record.draft import Draft
from .._record.history import History
from .._record.rows import COMPLETE, CONSTRAINT, DISCARDED, FAILED, PENDING, READING, SD, STATES
from .._space.labels import choice_labels, knob_names
from .._util.checks import Array
from ._cells import is_rounded, time_text
from ._table import Table

NEAR = 0.02  # of a knob's range: a read-back, or a number that was rounded for display
SAME_TIME = 1.0  # seconds


def trial_ids(table: Table, count: int) -> list[int | None]:
    """For each row, the trial that it names among the `count` that there are."""
    found = (re.fullmatch(r"(\d{1,18})([.,]0*)?", text) for text in table.ids)
    return [int(each[1]) if each and int(each[1]) < count else None for each in found]


def is_own(table: Table, history: History, ids: list[int | None]) -> bool:
    """Whether most rows that name a trial look like it. Another campaign has the same ids."""
    places = [place for place, trial_id in enumerate(ids) if trial_id is not None]
    if not places:
        return False
    named = np.array([ids[place] for place in places], np.int64)
    space, rows = history.space, history.rows[named]
    settings = np.where(np.isnan(table.settings[places]), rows["setting"], table.settings[places])
    gaps = np.abs(space.to_unit(settings) - space.to_unit(rows["setting"]))
    alike = (gaps <= np.where(space.is_choice, 0, NEAR)) | space.is_context | space.is_blank
    votes = np.asarray(alike.all(axis=1))
    pending = rows["state"] == PENDING
    # A pending trial may have gone anywhere, but two independent numbers never agree by chance.
    exact = (gaps < 1e-5) & ~np.isnan(table.settings[places]) & (space.steps == 0)
    votes |= pending & (exact & ~space.is_blank & ~space.is_context).any(axis=1)
    if table.found.exported:
        times = table.times[places]
        open_there = np.array([table.states[place] == "pending" for place in places])
        untimed = np.isnan(times) & ("time" in table.found.own)
        votes |= pending & ((open_there & table.measured[places]) | (untimed & ~open_there))
        timed = ~np.isnan(times) & ~pending & ~open_there
        same_time = np.abs(times - rows["time"]) < 1e-3
        first = table.numbers[READING, history.goals.sources[0]][places]
        recorded = history.numbers(READING, history.goals.sources[0], named)
        other_value = ~np.isclose(first, recorded, 1e-5, 0, equal_nan=True)
        votes = np.where(timed, same_time | (votes & ~other_value), votes)
    return bool(2 * votes.sum() >= len(votes))


class Entry:
    """What one row says of a trial beyond what is recorded. An empty cell says nothing."""

    def __init__(self, table: Table, place: int, draft: Draft, trial_id: int) -> None:
        self._draft, self._id, self._row = draft, trial_id, draft.row(trial_id)
        self._table, self._place = table, place
        self.differences: list[str] = []
        self._told: dict[str, Any] = {}
        self._numbers: dict[str, dict[str, float]] = {READING: {}, SD: {}, CONSTRAINT: {}}
        row = self._row

        self.state = self._state()
        if self.state != row.state:
            self._differs("the state", STATES[self.state], STATES[row.state])
        for (kind, name), column in table.numbers.items():
            number, old = float(column[place]), row.numbers.get((kind, name), math.nan)
            void = kind != CONSTRAINT and name in draft.history.goals.sources
            void &= self.state == FAILED or math.isinf(number)
            if not (math.isnan(number) or void or is_rounded(number, old)):
                self._numbers[kind][name] = number
                label = {READING: "", SD: "the sd of ", CONSTRAINT: "constraint "}[kind]
                self._differs(f"{label}{name!r}", number, old)
        self._compare_setting(table.settings[place])
        for name, column in table.costs.items():
            cost = float(column[place])
            if not (math.isnan(cost) or is_rounded(cost, getattr(row, name))):
                self._told[name] = cost
                self._differs(f"the {name}", cost, getattr(row, name))
        time = float(table.times[place])
        if not math.isnan(time) and (row.state == PENDING or not abs(time - row.time) < SAME_TIME):
            self._told["time"] = time
            self._differs("the time", time_text(time), row.time == row.time and time_text(row.time))
        for name, olds in (("note", [row.note]), ("reason", [row.failure, row.reason])):
            text = table.texts[name][place]
            if text and text.split() not in [old.split() for old in olds if old]:
                self._told[name] = text
                self._differs(f"the {name}", repr(text[:40]), olds[0] and repr(olds[0][:40]))

    def tell(self) -> None:
        """Ends a trial that is pending."""
        draft, goals = self._draft, self._draft.history.goals
        if self.state == DISCARDED:
            self.amend()
            return
        readings = dict.fromkeys(goals.named) | self._recorded(READING) | self._numbers[READING]
        if self.state == FAILED:
            readings |= dict.fromkeys(goals.sources, math.nan)
        columns = [name for kind, name in self._table.numbers if kind == CONSTRAINT]
        levels = dict.fromkeys(columns) | self._recorded(CONSTRAINT) | self._numbers[CONSTRAINT]
        draft.tell(self._id, readings, sd=self._numbers[SD], constraints=levels, **self._told)

    def amend(self) -> None:
        draft, goals, old = self._draft, self._draft.history.goals, self._row.state
        readings, told = dict(self._numbers[READING]), dict(self._told)
        told |= {"sd": self._numbers[SD] or None, "constraints": self._numbers[CONSTRAINT] or None}
        if self.state == FAILED != old:
            readings |= dict.fromkeys(goals.sources, math.nan)
        if readings or any(each is not None for each in told.values()) or old == DISCARDED:
            if old == PENDING and readings:
                readings = dict.fromkeys(goals.named) | readings  # type: ignore[assignment]
                told["constraints"] = (
                    dict.fromkeys(draft.history.constraints) | self._numbers[CONSTRAINT]
                )
            draft.amend(self._id, readings or ..., **told)
        if self.state == DISCARDED:
            draft.discard(self._id)

    def _recorded(self, kind: str) -> dict[str, float]:
        return {name: n for (each, name), n in self._row.numbers.items() if each == kind}

    def _state(self) -> int:
        table, place, old = self._table, self._place, self._row.state
        state = table.states[place]
        if state == "discarded":
            return DISCARDED
        if state == "failed" and old == FAILED and table.whole[place]:  # a result was typed in
            return COMPLETE
        if state == "failed" or table.failed[place]:
            return FAILED
        return COMPLETE if table.measured[place] else old

    def _compare_setting(self, given: Array) -> None:
        space, setting = self._draft.history.space, self._row.setting.copy()
        for knob in np.flatnonzero((given != setting) & ~np.isnan(given)).tolist():
            axis, pair = space.axes[knob], (float(given[knob]), float(setting[knob]))
            if not is_rounded(*pair):
                shown = [
                    choice_labels(axis)[int(n)] if axis.choices else axis.to_value(n) for n in pair
                ]
                self._differs(repr(knob_names(space)[knob]), *shown)
                setting[knob] = given[knob]
                self._told["x"] = space.listed(setting)

    def _differs(self, what: str, new: Any, old: Any) -> None:
        known = old == old and old is not None and old is not False
        self.differences.append(
            f"{what} is {new} in the table, and {old if known else 'nothing'} is recorded"
        )
