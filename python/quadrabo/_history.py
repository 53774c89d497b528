"""The record of all trials, as arrays, so that a long campaign needs no object per trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._checks import Array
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


class Column:
    """An array that grows at its end, in amortised constant time."""

    def __init__(self, dtype: Any) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.rows = self._buffer

    def extend(self, rows: NDArray[Any]) -> None:
        size, end = len(self.rows), len(self.rows) + len(rows)
        if end > len(self._buffer):
            self._buffer = np.empty(end + size // 2 + 16, self._buffer.dtype)
            self._buffer[:size] = self.rows
        self._buffer[size:end] = rows
        self.rows = self._buffer[:end]

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, (self.rows.dtype,), self.rows

    def __setstate__(self, rows: NDArray[Any]) -> None:
        self.extend(rows)


class History:
    """A trial's id is its row. NaN marks a value or a cost that is not known."""

    def __init__(self, space: Space) -> None:
        self.space = space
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

    @property
    def rows(self) -> NDArray[Any]:
        return self._table.rows

    @property
    def told(self) -> Ids:
        """The trials that are not pending, in the order in which they ended."""
        return self._told.rows

    def open(self, setting: Array, cost: float, pivot: int) -> Trial:
        trial_id = len(self.rows)
        row = (setting, np.nan, cost, np.nan, self.last_asked, pivot, PENDING, True)
        self._extend(np.array([row], self.rows.dtype))
        self.asks += 1
        self.last_asked = trial_id
        trial = self.pending[trial_id] = self.trial(trial_id)
        return trial

    def close(
        self,
        trial_id: int,
        setting: Array,
        value: float,
        cost: float,
        pivot_cost: float,
        constraints: dict[str, float],
    ) -> None:
        """A NaN value makes it a failed trial."""
        row = self.rows[trial_id]
        row["setting"], row["value"] = setting, value
        row["cost"], row["pivot_cost"] = cost, pivot_cost
        row["state"] = COMPLETE if value == value else FAILED
        self._end(np.array([trial_id]), {name: np.array([c]) for name, c in constraints.items()})
        vars(self.pending.pop(trial_id)).update(vars(self.trial(trial_id)))

    def observe(self, settings: Array, values: Array, constraints: dict[str, Array]) -> None:
        rows = np.zeros(len(values), self.rows.dtype)
        rows["setting"], rows["value"] = settings, values
        rows["cost"] = rows["pivot_cost"] = np.nan
        rows["origin"] = rows["pivot"] = -1
        rows["state"] = np.where(np.isnan(values), FAILED, COMPLETE)
        ids = np.arange(len(values)) + len(self.rows)
        self._extend(rows)
        self._end(ids, constraints)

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
        good = (rows["state"] == COMPLETE) & self.space.holds(rows["setting"])
        for column in self.constraints.values():
            good &= column.rows[ids] <= 0
        return np.asarray(ids[good])

    def _extend(self, rows: NDArray[Any]) -> None:
        self._table.extend(rows)
        for column in self.constraints.values():
            column.extend(np.full(len(rows), np.nan))

    def _end(self, ids: Ids, constraints: dict[str, Array]) -> None:
        for name, levels in constraints.items():
            if name not in self.constraints:
                self.constraints[name] = Column(float)
                self.constraints[name].extend(np.full(len(self.rows), np.nan))
            self.constraints[name].rows[ids] = levels
        self.failures += int(np.count_nonzero(self.rows["state"][ids] == FAILED))
        self._told.extend(ids)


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
