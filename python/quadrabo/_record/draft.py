"""Collects tells, corrections and observations into one change. Nothing is changed before that."""

import math
import time as clock
from typing import Any

import numpy as np

from .._space.moves import Moves
from .._space.space import Setting
from .._util import checks
from .._util.wording import worded
from . import reports
from .history import Change, Event, History
from .rows import (
    COMPLETE,
    CONSTRAINT,
    DISCARDED,
    FAILED,
    PENDING,
    READING,
    SD,
    STATES,
    Key,
    Row,
    Table,
    packed,
    rearranged,
)  # fmt: skip
from .told import NO_VALUE, numbers_told, observed_rows
from .trial import Trial

NO_ROWS = np.empty(0)


def _asked_apart(trial: Trial, own: Trial) -> bool:
    """Either difference alone is innocent: users round an `x`, and seeded copies ask alike."""
    if trial is own or trial.state != "pending" or trial.time in (None, own.time):
        return False
    return not np.array_equal(trial.x, own.x)


class Draft:
    """Its methods take the arguments of the optimiser's methods of the same names."""

    def __init__(self, history: History, moves: Moves) -> None:
        self.history, self.moves = history, moves
        self.events: tuple[Event, ...] = ()
        self.rows: dict[int, Row] = {}
        self.placed: list[int] = []  # trials whose setting the user gave, which may not be legal
        self._observed: tuple[Table, tuple[Key, ...]] | None = None
        self._revision = history.revision + 1

    def row(self, trial_id: int) -> Row:
        history = self.history
        return self.rows.get(trial_id) or history.last_step.get(trial_id) or history.row(trial_id)

    def id_of(self, trial: Trial | int) -> int:
        if isinstance(trial, Trial) and getattr(trial, "_owner", "") not in (
            "",
            self.history.owner,
        ):
            raise ValueError(f"trial {trial.id} belongs to another campaign")
        number = checks.integer("the trial's id", trial.id if isinstance(trial, Trial) else trial)
        if number >= (count := len(self.history.rows)):
            known = f"the trials are 0 to {count - 1}" if count else "none has been asked for"
            raise ValueError(f"there is no trial {number}; {known}")
        own = self.history.pending.get(number, trial)
        if isinstance(trial, Trial) and isinstance(own, Trial) and _asked_apart(trial, own):
            raise ValueError(
                f"this trial {number} comes from another copy of the campaign, and here that id "
                "has another setting; observe records it as a new trial"
            )
        return number

    def ask(
        self, settings: Any, reasons: Any, pivots: Any, start: Setting | None, origin: int
    ) -> None:
        """New trials, to be visited in this order from `start`, whose code is `origin`."""
        trial_id, now, nan = len(self.history.rows), clock.time(), math.nan
        for index, reason in enumerate(reasons):
            setting, pivot = settings[index], pivots[index]
            cost = self.moves.cost(setting, start)
            self.rows[trial_id] = Row(
                setting,
                {},
                PENDING,
                nan,
                cost,
                nan,
                now,
                origin,
                pivot,
                self._revision,
                True,
                reason,
            )
            start, origin, trial_id = setting, trial_id, trial_id + 1

    def tell(self, trial: Trial | int, value: Any, **told: Any) -> None:
        trial_id = self.id_of(trial)
        if (row := self.row(trial_id)).state == DISCARDED:
            raise ValueError(f"trial {trial_id} has been discarded; amend brings it back")
        if row.state != PENDING:
            raise ValueError(f"trial {trial_id} has already been told; amend corrects it")
        self.rows[trial_id] = self._updated(trial_id, row, value, **told)

    def amend(self, trial: Trial | int, value: Any = ..., **told: Any) -> None:
        trial_id = self.id_of(trial)
        row = old = self.row(trial_id)
        if old.state == DISCARDED:
            row = old._replace(state=self._state_before_discard(trial_id))
        elif value is ... and all(each is None for each in told.values()):
            raise ValueError(f"amend got nothing to change in trial {trial_id}")
        known = [*self.history.names(READING), *self.history.goals.named]
        for name in reports.by_name("the readings", value) if reports.is_named(value) else ():
            if name not in known and (hint := checks.did_you_mean(name, known)):
                raise ValueError(f"there is no reading {name!r}{hint}")
        self._replace("amend", trial_id, old, self._updated(trial_id, row, value, **told))
        if told.get("x") is not None and not self.moves.observed:
            for later in np.flatnonzero(self.history.rows["origin"] == trial_id).tolist():
                cost = self.moves.cost(self.row(later).setting, self.rows[trial_id].setting)
                self.rows[later] = self.row(later)._replace(cost=cost)

    def discard(self, trial: Trial | int, note: str | None = None) -> None:
        trial_id = self.id_of(trial)
        if (old := self.row(trial_id)).state == DISCARDED:
            raise ValueError(f"trial {trial_id} has already been discarded")
        revision = self._revision if old.state == PENDING else old.revision
        note = old.note if note is None else reports.text("note", note)
        new = old._replace(state=DISCARDED, value=math.nan, revision=revision, note=note)
        self._replace("discard", trial_id, old, new)

    def observe(
        self,
        xs: Any,
        values: Any,
        *,
        constraints: Any = None,
        sd: Any = None,
        note: Any = None,
        time: Any = None,
        reason: Any = None,
    ) -> None:
        """At most once in a draft."""
        history, settings = self.history, self.history.space.to_settings(xs)
        rows, keys = observed_rows(
            history, settings, values, sd, constraints, note=note, reason=reason, time=time
        )
        rows["revision"] = self._revision
        history.goals.fill_values(rows, keys)
        self._observed = (rows, keys) if len(rows) else None

    def add_event(self, kind: str, **facts: Any) -> None:
        event = {"kind": kind, "time": clock.time(), "trials": len(self.history.rows)}
        self.events += (event | facts,)

    def step(self) -> Change | None:
        """The change in its quick form, which no file takes, if it is one ask or one tell."""
        history = self.history
        if len(self.rows) != 1 or self.events or self._observed:
            return None
        ((trial_id, row),) = self.rows.items()
        if history.generation and history.names(CONSTRAINT):  # it may bring one back into force
            return None
        if not row.numbers.keys() <= history.columns.keys():
            return None
        if (
            trial_id < len(history.rows)
            if row.state == PENDING
            else trial_id not in history.pending
        ):
            return None
        return Change(self._revision, np.array([trial_id]), NO_ROWS, history.keys, (), "", row)

    def change(self) -> Change:
        history = self.history
        keys, dtype = history.keys, history.rows.dtype
        extra, extra_keys = self._observed or (None, ())
        told = [key for row in self.rows.values() for key in row.numbers]
        if added := [key for key in (*extra_keys, *told) if key not in history.columns]:
            keys += tuple(dict.fromkeys(added))
            reports.check_counts(history, keys)
            dtype = rearranged(history.rows[:0], history.keys, keys).dtype
        rows = np.array([packed(row, keys) for row in self.rows.values()], dtype)
        ids = np.array(list(self.rows), np.int64)
        if extra is not None:
            extra = rearranged(extra, extra_keys, keys)
            ids = np.concatenate([ids, len(history.rows) + np.arange(len(extra))])
            rows = np.concatenate([rows, extra]) if len(rows) else extra
        return Change(self._revision, ids, rows, keys, self.events)

    def _replace(self, kind: str, trial_id: int, old: Row, new: Row) -> None:
        shown = vars(self.history.show(trial_id, Trial(trial_id, None)))
        before = {
            name: shown[name]
            for name in (
                "state",
                "value",
                "readings",
                "sd",
                "constraints",
                "cost",
                "note",
                "time",
                "reason",
            )
        }
        if not math.isnan(old.pivot_cost):
            before["pivot_cost"] = old.pivot_cost
        self.add_event(
            kind, trial=trial_id, before=before | {"x": self.history.space.listed(old.setting)}
        )
        self.rows[trial_id] = new

    def _state_before_discard(self, trial_id: int) -> int:
        events = reversed([*self.history.events, *self.events])
        return STATES.index(
            next(e for e in events if e.get("trial") == trial_id)["before"]["state"]
        )

    def _updated(
        self,
        trial_id: int,
        row: Row,
        value: Any,
        *,
        x: Any = None,
        cost: Any = None,
        pivot_cost: Any = None,
        constraints: Any = None,
        sd: Any = None,
        note: Any = None,
        time: Any = None,
        reason: Any = None,
    ) -> Row:
        """The row with what is given in place of what it had."""
        history, goals, space = self.history, self.history.goals, self.history.space
        kept = [name for kind, name in row.numbers if kind == READING]
        told, failed, inner_note = numbers_told(history, value, sd, constraints, kept)
        state, ending = row.state, row.state == PENDING and value is not ...
        if failed or ending or any((READING, name) in told for name in goals.sources):
            state = FAILED if failed else COMPLETE
        if ending and not failed:
            reports.check_complete(history, [name for kind, name in told if kind == READING])
            reports.check_constraints(history, [name for kind, name in told if kind == CONSTRAINT])
        numbers = row.numbers | told
        for name in goals.sources if failed else ():
            numbers.pop((SD, name), None)

        setting, paid = row.setting, self._costs(row, cost, pivot_cost, ending and not failed)
        if x is not None:
            setting = space.to_setting(space.completed(x, row.setting, range(space.dim)))
            self.placed.append(trial_id)
            if row.asked and not self.moves.observed:
                paid = self.moves.cost(setting, history.origin(row.origin, row.setting)), paid[1]
        chosen, failure = row.reason, (row.failure or NO_VALUE) if state == FAILED else None
        if reason := reports.text("reason", reason):
            chosen, failure = (chosen, reason) if state == FAILED else (reason, None)
        return Row(
            setting,
            numbers,
            state,
            goals.value(numbers) if state == COMPLETE else math.nan,
            *paid,
            reports.time(time) if time is not None else clock.time() if ending else row.time,
            row.origin,
            row.pivot,
            self._revision if ending else row.revision,
            row.asked,
            chosen,
            failure,
            inner_note or row.note if note is None else reports.text("note", note),
        )

    def _costs(self, row: Row, cost: Any, pivot_cost: Any, needed: bool) -> tuple[float, float]:
        if not self.moves.observed:
            if cost is not None or pivot_cost is not None:
                raise ValueError(
                    'a cost can be told only to an optimiser with move_cost="observed"'
                )
        elif cost is None and needed:
            raise ValueError(
                'the cost is missing; with move_cost="observed", every tell needs '
                + worded("cost=", '--cost, and every result of a program needs "cost"')
            )
        return (
            row.cost if cost is None else checks.finite("cost", cost, 0),
            row.pivot_cost if pivot_cost is None else checks.finite("pivot_cost", pivot_cost, 0),
        )
