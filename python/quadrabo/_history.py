"""The record of all trials, as arrays, so that a long campaign needs no object per trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._checks import Array
from ._linear import LinearConstraints
from ._space import Space

STATES = ("pending", "complete", "failed")
PENDING, COMPLETE, FAILED = range(3)
Ids = NDArray[np.int64]


@dataclass(eq=False)
class Trial:
    """One measurement. The trial that `ask` returned is filled in by `tell`.

    `state` is "pending", "complete" or "failed", and `value` is None unless it is complete. `cost`
    is that of the move to `x`, or None if none is known. `pivot` is set by Alternating Search.
    """

    id: int
    x: Any
    value: float | None = None
    state: str = "pending"
    cost: float | None = None
    constraints: dict[str, float] = field(default_factory=dict)
    pivot: Any = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trial) and all(
            np.array_equal(mine, getattr(other, name)) for name, mine in vars(self).items()
        )

    def __hash__(self) -> int:
        return hash(self.id)


@dataclass(frozen=True)
class Change:
    """New trials, and the new rows of pending ones. Those that have ended did so in this order."""

    revision: int  # the history's, once it has taken this in
    ids: Ids
    rows: NDArray[Any]
    constraints: dict[str, Array] = field(default_factory=dict)


class Column:
    """An array that grows at its end, in amortised constant time."""

    def __init__(self, dtype: Any, blank: Any = 0) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self._blank = blank
        self.rows = self._buffer

    def grow(self, end: int) -> None:
        size = len(self.rows)
        if end == size:
            return
        if end > len(self._buffer):
            buffer = np.empty(end + size // 2 + 16, self._buffer.dtype)
            buffer[:size] = self.rows
            self._buffer = buffer
        self._buffer[size:end] = self._blank
        self.rows = self._buffer[:end]

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, (self.rows.dtype, self._blank), self.rows

    def __setstate__(self, rows: NDArray[Any]) -> None:
        self.grow(len(rows))
        self.rows[:] = rows


class History:
    """A trial's id is its row. NaN marks a value or a cost that is not known."""

    def __init__(self, space: Space, linear: LinearConstraints | None = None) -> None:
        self.space, self.linear = space, linear or LinearConstraints(space)
        self._table = Column(
            [
                ("setting", float, (space.dim,)),
                ("value", float),
                ("cost", float),
                ("pivot_cost", float),
                ("origin", np.int64),  # the trial that the move started from; -1: x0, or no move
                ("pivot", np.int64),  # the trial that the policy measures against, or -1
                ("state", np.int8),
                ("asked", bool),  # and not observed
            ]
        )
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

    def opening(self, settings: Array, costs: list[float], pivots: list[int]) -> Change:
        """Adds pending trials, each a move from the one before."""
        change = self._addition(settings)
        rows = change.rows
        rows["cost"], rows["pivot"], rows["state"], rows["asked"] = costs, pivots, PENDING, True
        rows["origin"] = change.ids - 1
        rows["origin"][:1] = self.last_asked
        return change

    def closing(
        self,
        trial_id: int,
        setting: Array,
        value: float,
        cost: float,
        pivot_cost: float,
        constraints: dict[str, float],
    ) -> Change:
        """Ends a pending trial. A NaN value makes it a failed one."""
        ids = np.array([trial_id])
        rows = self.rows[ids]
        rows["setting"], rows["value"] = setting, value
        rows["cost"], rows["pivot_cost"] = cost, pivot_cost
        rows["state"] = COMPLETE if value == value else FAILED
        levels = {name: np.array([level]) for name, level in constraints.items()}
        return Change(self.revision + 1, ids, rows, levels)

    def observation(self, settings: Array, values: Array, constraints: dict[str, Array]) -> Change:
        change = self._addition(settings)
        change.rows["value"] = values
        change.rows["state"] = np.where(np.isnan(values), FAILED, COMPLETE)
        change.constraints.update(constraints)
        return change

    def apply(self, change: Change) -> None:
        """The only way in which a history changes."""
        ids, states = change.ids, change.rows["state"]
        if not len(ids):
            return
        known, told = len(self.rows), len(self.told)
        ended = ids[states != PENDING]
        # Observed rows may be millions, and only those that were asked for need a closer look.
        asked = ids[change.rows["asked"]].tolist()
        closed = [self.pending[trial_id] for trial_id in asked if trial_id < known]
        new = [trial_id for trial_id in asked if trial_id >= known]
        opened = ids[states == PENDING].tolist() if new else []
        size = known + len(ids) - len(closed)
        counts = {
            "asks": self.asks + len(new),
            "failures": self.failures + int(np.count_nonzero(states == FAILED)),
            "last_asked": max(new, default=self.last_asked),
            "revision": change.revision,
        }

        def write() -> None:
            self.constraints = self.constraints | {
                name: Column(float, np.nan)
                for name in change.constraints
                if name not in self.constraints
            }
            for column in (*self.constraints.values(), self._table):
                column.grow(size)
            self.rows[ids] = change.rows
            for name, levels in change.constraints.items():
                self.constraints[name].rows[ids] = levels
            self._told.grow(told + len(ended))
            self.told[told:] = ended
            for trial in closed:
                self.pending.pop(trial.id, None)
                vars(trial).update(vars(self.trial(trial.id)))
            for trial_id in opened:
                self.pending[trial_id] = self.trial(trial_id)
            vars(self).update(counts)

        try:
            write()
        except KeyboardInterrupt:  # writing twice does no harm, and writing half would
            write()
            raise

    def trial(self, trial_id: int) -> Trial:
        if trial_id in self.pending:
            return self.pending[trial_id]
        setting, value, cost, _, _, pivot, state, _ = self.rows[trial_id].item()
        measured = {name: float(c.rows[trial_id]) for name, c in self.constraints.items()}
        return Trial(
            trial_id,
            self.space.to_x(setting),
            value if state == COMPLETE else None,
            STATES[state],
            cost if cost == cost else None,
            {name: level for name, level in measured.items() if level == level},
            self.space.to_x(self.rows["setting"][pivot]) if pivot >= 0 else None,
        )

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

    def _addition(self, settings: Array) -> Change:
        rows = np.zeros(len(settings), self.rows.dtype)
        rows["setting"] = settings
        rows["value"] = rows["cost"] = rows["pivot_cost"] = np.nan
        rows["origin"] = rows["pivot"] = -1
        return Change(self.revision + 1, np.arange(len(rows)) + len(self.rows), rows)


class Trials(Sequence[Trial]):
    """A read-only list of the trials that existed when it was made."""

    def __init__(self, history: History) -> None:
        self._history, self._ids = history, range(len(history.rows))

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | list[Trial]:
        if isinstance(index, slice):
            return [self._history.trial(trial_id) for trial_id in self._ids[index]]
        return self._history.trial(self._ids[index])

    def __iter__(self) -> Iterator[Trial]:
        return map(self._history.trial, self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} trials>"
