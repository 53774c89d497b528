"""From the rows that a campaign keeps of its sources to the core's models of them."""

import os
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from .. import _core
from .._record.history import History
from .._record.rows import CONSTRAINT
from .._space.axis import Axis
from .._util.checks import Array

# Plain data: its "name", and its "knobs", "readings" and "constraints", each a dict of columns.
SourceRows = dict[str, Any]
Column = tuple[str, str, float]  # of the core's measurements: its kind, name and sign

# A change of options makes all parts anew, and should not fit these again.
_fitted: WeakValueDictionary[bytes, _core.SourceModel] = WeakValueDictionary()


class Source:
    """Knobs and readings match by name."""

    def __init__(self, rows: SourceRows, history: History, plan: _core.Plan, threads: int) -> None:
        self.name, self._rows, self._goals = rows["name"], rows, history.goals
        self._plan, self._threads = plan, threads
        space, columns = history.space, rows["knobs"]
        count = len(next(iter(columns.values()), ()))
        settings = np.tile(space.low, (count, 1))
        named = [
            knob
            for knob, key in enumerate(space.keys)
            if key in columns and not space.is_blank[knob]
        ]
        for knob in named:
            settings[:, knob] = _numbers(space.axes[knob], columns[space.keys[knob]])
        self._usable = ~np.isnan(settings).any(axis=1)
        settings = space.wrapped(np.where(np.isnan(settings), space.low, settings))
        points = space.to_points(history.restrictions.at_rest(settings))
        self._usable &= (np.abs(points - 0.5) <= 0.5 + _core.model_margin(False)).all(axis=1)
        if named and not self._usable.any():
            raise ValueError(
                f"the prior {self.name} has no row near the bounds and among the choices"
            )
        self._shared = [knob for knob in named if np.ptp(points[self._usable, knob]) > 0]
        if named and not self._shared and self._usable.sum() == 1:
            raise ValueError(f"the prior {self.name} has only one usable row, which shows no trend")
        if not self._shared:
            varied = [key for key in columns if len(set(map(repr, columns[key]))) > 1]
            raise ValueError(
                f"the prior {self.name} shares no knob with this campaign: it varies {varied}, "
                f"and the knobs here are {space.keys}"
            )
        shared = {space.keys[knob] for knob in self._shared}
        others = [
            _own_knob(column[self._usable]) for key, column in columns.items() if key not in shared
        ]
        others = [(unit, choices) for unit, choices in others if unit.any()]
        self._points = np.column_stack(
            [points[self._usable][:, self._shared], *(unit for unit, _ in others)]
        )
        self._choices = [choices for _, choices in others]
        self._kinds = repr([(space.axes[knob].knob, space.choices[knob]) for knob in self._shared])
        self._kinds += repr((self._shared, space.dim, plan.is_discrete, self._choices))
        if (
            any(space.axes[knob].descriptors for knob in self._shared)
            or history.restrictions.candidates
        ):
            self._kinds += os.urandom(16).hex()  # the text above leaves these out
        wanted = [*self._goals.named, *self._goals.objectives]
        if not rows["constraints"] and not any(
            np.isfinite(rows["readings"].get(n, np.nan)).any() for n in wanted
        ):
            raise ValueError(
                f"the prior {self.name} shares no reading with this campaign: it has "
                f"{list(rows['readings'])}, and the options here name {self._goals.named}"
            )
        self._models: dict[Column, _core.SourceModel | None] = {}

    def model(self, column: Column) -> _core.SourceModel | None:
        """None if it lacks that reading."""
        if column not in self._models:
            values = self._values(*column[:2])[self._usable] * column[2]
            known = np.isfinite(values)
            self._models[column] = (
                self._fit(self._points[known], values[known]) if known.any() else None
            )
        return self._models[column]

    def _values(self, kind: str, name: str) -> Array:
        missing, goals = np.full(len(self._usable), np.nan), self._goals
        readings = self._rows["constraints" if kind == CONSTRAINT else "readings"]
        if kind or not goals.formula or not readings.keys() >= {*goals.sources}:
            return np.asarray(readings.get(name, missing))
        parts = np.column_stack([readings[each] for each in goals.sources])
        if (known := np.isfinite(parts).all(axis=1)).any():
            missing[known] = goals.formula.evaluate(parts[known])
        return missing

    def _fit(self, points: Array, values: Array) -> _core.SourceModel:
        import hashlib

        key = hashlib.sha256(self._kinds.encode() + points.tobytes() + values.tobytes()).digest()
        if (model := _fitted.get(key)) is None:
            model = _fitted[key] = _core.SourceModel(
                self._plan, self._shared, self._choices, points, values, self._threads
            )
        return model


def _numbers(axis: Axis, column: Any) -> Array:
    """NaN for a value that the knob cannot have."""
    if not axis.choices and column.dtype != object:
        return np.asarray(column)
    if axis.choices:
        return np.array([axis.find(value) for value in column.tolist()], float)
    return np.array(
        [v if isinstance(v, int | float | np.number) else np.nan for v in column], float
    )


def _own_knob(column: Any) -> tuple[Array, int]:
    """For a knob that only the source has: its coordinates, and its number of choices."""
    choices = 0
    if column.dtype == object:
        labels, column = np.unique([repr(value) for value in column], return_inverse=True)
        choices = len(labels)
    return (column - column.min()) / (np.ptp(column) or 1), choices
