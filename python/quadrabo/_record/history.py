"""The record of a campaign: its trials, and the corrections and changes that were made."""

from typing import Any, NamedTuple

import numpy as np

from .._space.linear import LinearConstraints
from .._space.restrictions import Restrictions
from .._space.space import Setting, Space
from .._util.checks import Array
from .._util.column import Column
from .goals import Goals
from .rows import (
    CONSTRAINT,
    DISCARDED,
    FAILED,
    PENDING,
    READING,
    SD,
    STATES,
    Ids,
    Key,
    Row,
    Table,
    blank,
    packed,
    rearranged,
    room_around,
)  # fmt: skip
from .trial import Trial, Trials

# Plain data with a `kind`, a `time`, and the number of `trials` then. docs/storage.md has the rest.
Event = dict[str, Any]
REWRITING = ("amend", "discard", "change")  # the kinds after which the past is another
FEW = 64  # rows that a loop counts sooner than NumPy does


class Change(NamedTuple):
    """New trials, and the new rows of old ones. Those that end here do so in this order."""

    revision: int  # the history's, once it has taken this in
    ids: Ids
    rows: Table
    keys: tuple[Key, ...]  # of the rows' numbers
    events: tuple[Event, ...] = ()
    digest: str = ""  # of a file's revisions up to this one
    step: Row | None = None  # in place of `rows`, if all that it does is ask or tell one trial


class History:
    """A trial's id is its row."""

    def __init__(
        self,
        space: Space,
        goals: Goals,
        linear: LinearConstraints,
        restrictions: Restrictions,
        x0: Setting | None,
        owner: str,
    ) -> None:
        self.restrictions = restrictions
        self.space, self.goals, self.linear, self.x0 = space, goals, linear, x0
        self.owner = owner  # the campaign's id, which its trials carry
        self.keys: tuple[Key, ...] = ()
        self.columns: dict[Key, int] = {}  # each key's place
        self._table, self._told = Column(blank(0, space.dim, ())), Column(np.empty(0, np.int64))
        self.rows: Table = self._table.rows
        self.told: Ids = self._told.rows  # the trials that have ended, in that order
        self.pending: dict[int, Trial] = {}
        self.last_step: dict[int, Row] = {}  # a trial that was just asked for, to save a lookup
        self.constraints: list[str] = []  # those that every complete trial must report, sorted
        self.events: list[Event] = []
        self.asks = self.discarded_asks = self.failures = 0  # the first leaves out the second
        self.has_sds = False
        self.last_asked = -1
        self.latest = -1  # the position, in the form of a row's origin
        self.revision, self.digest = 0, ""
        self.generation = 0  # how often the past has been rewritten

    def row(self, trial_id: int) -> Row:
        setting, numbers, *others = self.rows[trial_id].item()
        known = {key: n for key, n in zip(self.keys, numbers.tolist(), strict=True) if n == n}
        return Row(setting.copy(), known, *others)

    def trial(self, trial_id: int) -> Trial:
        return self.pending.get(trial_id) or self.show(trial_id, Trial(trial_id, None))

    def trials(self) -> Trials:
        return Trials(self.trial, len(self.rows))

    def numbers(self, kind: str, name: str, ids: Any = slice(None)) -> Array:
        """One reading, sd or constraint of these trials."""
        if (column := self.columns.get((kind, name))) is None:
            return np.full(len(self.rows["state"][ids]), np.nan)
        return np.asarray(self.rows["numbers"][ids, column])

    def table(self, keys: list[Key], ids: Ids) -> Array:
        """Several of them, as (trials, keys)."""
        places = np.array([self.columns.get(key, -1) for key in keys])
        if (places < 0).all():
            return np.full((len(ids), len(keys)), np.nan)
        return np.where(places < 0, np.nan, self.rows["numbers"][ids[:, None], places])

    def names(self, kind: str) -> list[str]:
        return [name for each, name in self.keys if each == kind]

    def as_asked(self, ids: Ids) -> Any:
        """(n, dim): where a knob was sent to a value that is still legal, whatever it read back."""
        return self.rows["asked"][ids, None] & (ids[:, None] >= self.space.since)

    def origin(self, code: int, others: Setting) -> Setting | None:
        """The setting that a row's origin stands for. Knobs added since are as in `others`."""
        if code >= 0:
            return np.array(self.rows["setting"][code])
        if code < -1:
            return self.space.remembered(self.events[-2 - code]["position"], others)
        for event in self.events:
            if "x0" in (before := event.get("before", {})):  # the first x0 was another
                return None if before["x0"] is None else self.space.remembered(before["x0"], others)
        return self.x0

    def position(self) -> Setting | None:
        return self.origin(self.latest, self.space.low)

    def apply(self, change: Change) -> None:
        """The only way in which a history changes."""
        before = vars(self).copy()
        write = self._write if change.step is None else self._write_step
        try:
            write(change)
        except KeyboardInterrupt:  # writing twice does no harm, and writing half would
            vars(self).update(before)
            write(change)
            raise

    def show(self, trial_id: int, trial: Trial, row: Row | None = None) -> Trial:
        """Fills in a trial as users see it. `row` saves looking it up."""
        row = row or self.row(trial_id)
        numbers: dict[str, dict[str, float]] = {READING: {}, SD: {}, CONSTRAINT: {}}
        for (kind, name), number in row.numbers.items():
            numbers[kind][name] = number
        vars(trial).update(
            x=self.space.to_x(row.setting),
            value=row.value if row.value == row.value else None,
            state=STATES[row.state],
            cost=row.cost if row.cost == row.cost else None,
            constraints=numbers[CONSTRAINT],
            pivot=self.space.to_x(self.rows["setting"][row.pivot]) if row.pivot >= 0 else None,
            readings=numbers[READING],
            sd=numbers[SD],
            note=row.note,
            time=row.time if row.time == row.time else None,
            reason=row.failure if row.state == FAILED else row.reason,
        )
        trial._owner = self.owner
        return trial

    def _write_step(self, change: Change) -> None:
        """What `_write` would do, without the array operations that would slow a fast step."""
        assert change.step
        trial_id, row, self.pending = change.ids.item(), change.step, self.pending.copy()
        if row.state == PENDING:
            self._table.grow(trial_id + 1)
            self.rows = self._table.rows
            trial = self.pending[trial_id] = Trial(trial_id, None)
            self.asks, self.latest, self.last_asked = self.asks + 1, trial_id, trial_id
        else:
            trial = self.pending.pop(trial_id)
            self.failures += row.state == FAILED
            self._told.grow(len(self.told) + 1)
            self.told = self._told.rows
            self.told[-1] = trial_id
        self.rows[trial_id] = packed(row, self.keys)
        self.last_step = {trial_id: row} if row.state == PENDING else {}
        # The table puts several numbers in order, and drops those that are NaN.
        is_plain = len(row.numbers) <= (row.value == row.value)
        self.show(trial_id, trial, row if is_plain else None)
        self.revision, self.digest = change.revision, change.digest

    def _write(self, change: Change) -> None:
        known, ids, rows, self.last_step = len(self.rows), change.ids, change.rows, {}
        size = max(known, 1 + (int(ids.max()) if len(ids) > FEW else max(ids.tolist(), default=-1)))
        if change.keys != self.keys:
            self._add_keys(tuple(key for key in change.keys if key not in self.columns))
            rows = rearranged(rows, change.keys, self.keys)
        if size and not known and rows.base is None and np.array_equal(ids, np.arange(size)):
            self._table = Column(rows)  # a long history is then never in memory twice
        elif len(ids) == size - known > FEW and (whole := room_around(rows, known)) is not None:
            whole[:known] = self.rows
            self._table = Column(whole, size)
        else:
            self._table.grow(size)
            self._table.rows[ids] = rows
        self.rows = self._table.rows

        first_event = len(self.events)
        if change.events:
            self.events = [*self.events, *change.events]
        if rewritten := sum(event["kind"] in REWRITING for event in change.events):
            self.generation += rewritten
            self.asks = self.discarded_asks = self.failures = 0
            self._told, self.told = Column(self.told[:0].copy()), self.told[:0]
            self.latest, self.last_asked, first_event, known = -1, -1, 0, 0
            ids, rows = np.arange(size), self.rows
        self._count(ids, rows, known)
        for index in range(first_event, len(self.events)):
            if "position" in self.events[index] and self.latest < self.events[index]["trials"]:
                self.latest = -2 - index
        if self.generation and (rewritten or len(self.constraints) < len(self.names(CONSTRAINT))):
            # A constraint that only discarded or corrected trials named was a slip.
            standing = self.rows["state"] != DISCARDED
            self.constraints = [
                name
                for name in sorted(self.names(CONSTRAINT))
                if not np.isnan(self.numbers(CONSTRAINT, name, standing)).all()
            ]
        self.revision, self.digest = change.revision, change.digest

    def _add_keys(self, added: tuple[Key, ...]) -> None:
        if added:
            self._table = Column(rearranged(self.rows, self.keys, self.keys + added))
            self.keys += added
            self.columns = {key: place for place, key in enumerate(self.keys)}
            told = {name for kind, name in added if kind == CONSTRAINT}
            self.constraints = sorted({*self.constraints, *told})
            self.has_sds = bool(self.names(SD))

    def _count(self, ids: Ids, rows: Table, known: int) -> None:
        """Takes account of rows that have just been written. Those from `known` on are new."""
        ended, pending = [], dict(self.pending)
        states, were_asked, count = rows["state"], rows["asked"], len(self.told)
        if len(ids) > FEW:
            rest = were_asked | (states == PENDING)
            self.failures += int(np.count_nonzero(states[~rest] == FAILED))
            self._add_told(ids[~rest])
            ids, states, were_asked = ids[rest], states[rest], were_asked[rest]
        listed = zip(ids.tolist(), states.tolist(), were_asked.tolist(), strict=True)
        for trial_id, state, asked in listed:
            if state == PENDING:
                pending[trial_id] = self.show(
                    trial_id, pending.get(trial_id) or Trial(trial_id, None)
                )
            else:
                ended.append(trial_id)
                self.failures += state == FAILED
                if trial_id in pending:
                    self.show(trial_id, pending.pop(trial_id))
            if asked and trial_id >= known:
                self.asks += state != DISCARDED
                self.discarded_asks += state == DISCARDED
                self.latest = self.last_asked = max(self.last_asked, trial_id)
        self.pending = pending
        if ended:
            self._add_told(ended)
        if len(self.told) > count + 1:
            new = self.told[count:]
            new[:] = new[np.lexsort((new, self.rows["revision"][new]))]

    def _add_told(self, ids: Ids | list[int]) -> None:
        count = len(self.told)
        self._told.grow(count + len(ids))
        self.told = self._told.rows
        self.told[count:] = ids
