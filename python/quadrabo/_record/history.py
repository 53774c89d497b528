"""The record of all trials, as arrays, so that a long campaign needs no object per trial."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._space.linear import LinearConstraints
from .._space.space import Setting, Space
from .._util.checks import Array
from .._util.column import Column
from .trial import Trial, Trials

STATES = ("pending", "complete", "failed")
PENDING, COMPLETE, FAILED = range(3)
Ids = NDArray[np.int64]


class Row(NamedTuple):
    """NaN marks a value or a cost that is not known."""

    setting: Setting
    value: float
    cost: float
    pivot_cost: float
    origin: int  # the trial that the move started from; -1: x0, or no move
    pivot: int  # the trial that the policy measures against, or -1
    state: int
    asked: bool = True  # and not observed


class Change(NamedTuple):
    """New trials, and the new rows of pending ones. Those that have ended did so in this order."""

    revision: int  # the history's, once it has taken this in
    ids: Ids
    rows: NDArray[Any]
    constraints: dict[str, Array]


class History:
    """A trial's id is its row."""

    def __init__(self, space: Space, linear: LinearConstraints | None = None) -> None:
        self.space, self.linear = space, linear or LinearConstraints(space)
        types = [(float, (space.dim,)), float, float, float, np.int64, np.int64, np.int8, bool]
        self._table = Column(list(zip(Row._fields, types, strict=True)))
        self._told = Column(np.int64)
        self.constraints: dict[str, Column] = {}  # by name, one row per trial
        self.pending: dict[int, Trial] = {}
        self.asks = 0
        self.failures = 0
        self.last_asked = -1
        self.revision = 0  # how many changes have made it

    @property
    def rows(self) -> NDArray[Any]:
        return self._table.rows

    @property
    def told(self) -> Ids:
        """The trials that are not pending, in the order in which they ended."""
        return self._told.rows

    def row(self, trial_id: int) -> Row:
        return Row._make(self._table.rows[trial_id].item())

    def trial(self, trial_id: int) -> Trial:
        return self.pending.get(trial_id) or Trial(
            trial_id, *self._shown(trial_id, self.row(trial_id))
        )

    def trials(self) -> Trials:
        return Trials(self.trial, len(self.rows))

    def eligible(self, ids: Ids) -> Ids:
        """Those that may count as best: complete, within the bounds, and known to be feasible."""
        rows = self.rows[ids]
        wavering = rows["asked"][:, None] & self.space.is_fixed  # only its read-back can differ
        inside = self.space.holds(np.where(wavering, self.space.low, rows["setting"]))
        good = (rows["state"] == COMPLETE) & inside
        if self.linear.count:
            good &= self.linear.holds(rows["setting"], rows["asked"])
        for column in self.constraints.values():
            good &= column.rows[ids] <= 0
        return np.asarray(ids[good])

    def observation(self, settings: Array, values: Array, constraints: dict[str, Array]) -> Change:
        rows = np.zeros(len(settings), self.rows.dtype)
        rows["setting"], rows["value"] = settings, values
        rows["cost"] = rows["pivot_cost"] = np.nan
        rows["origin"] = rows["pivot"] = -1
        rows["state"] = np.where(np.isnan(values), FAILED, COMPLETE)
        return Change(self.revision + 1, np.arange(len(rows)) + len(self.rows), rows, constraints)

    def edit(self, first: int, rows: list[Row], constraints: dict[str, float]) -> Change:
        """The change that an ask or a tell makes: these rows, from trial `first` on."""
        levels = {name: np.array([level]) for name, level in constraints.items()}
        ids = np.arange(first, first + len(rows))
        return Change(self.revision + 1, ids, np.array(rows, self.rows.dtype), levels)

    def apply(self, change: Change) -> None:
        """The only way in which a history changes."""
        revision, ids, rows, constraints = change
        known, told, states = len(self.rows), len(self.told), rows["state"]
        ended, opened = ids[states != PENDING], ids[states == PENDING].tolist()
        closed = [self.pending[trial_id] for trial_id in ids[ids < known].tolist()]
        new = ids[rows["asked"] & (ids >= known)].tolist()
        asks, last_asked = self.asks + len(new), max([self.last_asked, *new])
        failures = self.failures + int(np.count_nonzero(states == FAILED))

        def write() -> None:
            self._grow(known + len(ids) - len(closed), constraints)
            self.rows[ids] = rows
            for name, levels in constraints.items():
                self.constraints[name].rows[ids] = levels
            self._told.grow(told + len(ended))
            self.told[told:] = ended
            for trial in closed:
                self._close(trial, self.row(trial.id))
            self.pending.update({trial_id: self.trial(trial_id) for trial_id in opened})
            self.asks, self.last_asked, self.failures = asks, last_asked, failures
            self.revision = revision

        try:
            if len(ids):
                write()
        except KeyboardInterrupt:  # writing twice does no harm, and writing half would
            write()
            raise

    def to_data(self) -> dict[str, Any]:
        return {
            "rows": {name: self.rows[name].copy() for name in Row._fields},
            "told": self.told.copy(),
            "constraints": {name: each.rows.copy() for name, each in self.constraints.items()},
            "pending": dict(self.pending),
            "revision": self.revision,
        }

    def fill(
        self, rows: Any, told: Ids, constraints: Any, pending: dict[int, Trial], revision: int
    ) -> None:
        """Fills an empty history with what `to_data` gave."""
        ids = np.concatenate([told, np.array(list(pending), np.int64)])
        table = np.empty(len(ids), self.rows.dtype)
        for name, column in rows.items():
            table[name] = column[ids]
        self.apply(Change(revision, ids, table, {n: c[ids] for n, c in constraints.items()}))
        self.pending = dict(pending)

    def _grow(self, size: int, constraints: Iterable[str]) -> None:
        for name in constraints:
            if name not in self.constraints:
                self.constraints = self.constraints | {name: Column(float, np.nan)}
        for column in self.constraints.values():
            column.grow(size)
        self._table.grow(size)

    def _close(self, trial: Trial, row: Row) -> None:
        """Fills in the trial that `ask` returned."""
        self.pending.pop(trial.id, None)
        shown = self._shown(trial.id, row)
        trial.x, trial.value, trial.state, trial.cost, trial.constraints, trial.pivot = shown

    def _shown(self, trial_id: int, row: Row) -> tuple[Any, Any, str, Any, dict[str, float], Any]:
        """A Trial's fields, after its id."""
        measured = {}
        for name, column in self.constraints.items():
            if (level := float(column.rows[trial_id])) == level:
                measured[name] = level
        return (
            self.space.to_x(row.setting),
            row.value if row.state == COMPLETE else None,
            STATES[row.state],
            row.cost if row.cost == row.cost else None,
            measured,
            self.space.to_x(self.row(row.pivot).setting) if row.pivot >= 0 else None,
        )
