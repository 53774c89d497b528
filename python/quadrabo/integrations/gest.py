"""A generator of the gest-api standard, which Xopt, libEnsemble and optimas accept."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._campaign.optimizer import Optimizer
from .._propose.untried import SpaceExhausted
from .._space.knobs import Context
from .._space.space import Space
from .._util import checks
from .._util.extras import require
from . import _vocs

__all__ = ["QuadraboGenerator"]

_Generator: Any = require("gest_api.generator", extra="gest").Generator


class _Row(NamedTuple):
    id: int | None
    x: dict[str, Any]
    value: float
    levels: dict[str, float]


class QuadraboGenerator(_Generator):  # type: ignore[misc]
    """Optimises the one objective of `vocs`. Takes Optimizer's options, by variable name.

    `optimizer` is there for `recommend`, `predict` and the other questions.
    """

    returns_id = True

    def __init__(self, vocs: Any, **options: Any) -> None:
        super().__init__(vocs)
        if isinstance(options.get("move_cost"), str):
            raise checks.refuse("move_cost", options["move_cost"], "numbers, or a function")
        self.vocs = vocs
        self._knobs = {name: _vocs.to_knob(name, each) for name, each in vocs.variables.items()}
        self._space = Space(self._knobs)
        limits = self._space.per_knob("max_step", options.get("max_step"), math.inf)
        for (name, knob), limit in zip(self._knobs.items(), limits, strict=True):
            _vocs.check_step(name, knob, limit)
        self.optimizer = Optimizer(self._knobs, direction=_vocs.direction(vocs), **options)

        given = {name for name, option in options.items() if option is not None}
        self._moves_matter = bool(given & {"max_step", "move_cost", "move_charge"})
        self._has_x0 = "x0" in given
        self._context = {
            name: (knob.low + knob.high) / 2
            for name, knob in self._knobs.items()
            if isinstance(knob, Context)
        }
        # With storage=, an earlier run may have left some.
        self._pending = {trial.id for trial in self.optimizer.trials if trial.state == "pending"}
        self._suggested = set(self._pending)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_space": None}  # a private class

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _space=Space(state["_knobs"]))

    def _validate_vocs(self, vocs: Any) -> None:
        if not isinstance(vocs, _vocs.kinds.VOCS):
            raise checks.refuse("vocs", vocs, "a gest_api.vocs.VOCS")
        _vocs.direction(vocs)

    def suggest(self, num_points: int | None = None) -> list[dict[str, Any]]:
        """Points for the latest context that was ingested, without the contextual variables."""
        count = 1 if num_points is None else checks.integer("num_points", num_points)
        trials = self.optimizer.ask_batch(count, self._context or None)
        self._suggested.update(trial.id for trial in trials)
        self._pending.update(trial.id for trial in trials)
        constants = {name: constant.value for name, constant in self.vocs.constants.items()}
        return [self._point(trial.x) | constants | {"_id": trial.id} for trial in trials]

    def ingest(self, results: Iterable[Mapping[str, Any]]) -> None:
        """Takes all the rows or none. If the last has no `_id`, the knobs now stand there."""
        self._take(results, follow=True)

    def add_data(self, data: Any) -> None:
        """Takes an earlier run's DataFrame, as `Xopt(data=...)` hands it over."""
        if data is not None:
            rows = data.drop(columns="_id", errors="ignore").to_dict("records")
            self._take(rows, follow=not self._has_x0)

    def _point(self, x: dict[str, Any]) -> dict[str, Any]:
        return {
            name: _vocs.to_value(self.vocs.variables[name], knob, x[name])
            for name, knob in self._knobs.items()
            if name not in self._context
        }

    def _parse(self, results: Iterable[Mapping[str, Any]]) -> list[_Row]:
        rows, context = [], self._context
        for index, result in enumerate(results):
            if not isinstance(result, Mapping):
                raise checks.refuse(f"result {index}", result, "a dict")
            trial_id = None if _is_missing(result.get("_id")) else result["_id"]
            if trial_id is not None and trial_id not in self._suggested:
                raise ValueError(
                    f"result {index} has the _id {trial_id!r}, which this generator did not "
                    "give out; leave _id out of points from elsewhere"
                )
            # A failed evaluation may not have got as far as reading the context.
            read = {name: result[name] for name in context if not _is_missing(result.get(name))}
            value = _vocs.objective(self.vocs, result)
            context = context | read
            x = {name: result[name] for name in self._knobs if name in result}
            x |= context if math.isnan(value) else read
            self._space.to_setting(x, f"result {index}")
            trial_id = None if trial_id is None else int(trial_id)
            rows.append(_Row(trial_id, x, value, _vocs.levels(self.vocs, result)))
        return rows

    def _take(self, results: Iterable[Mapping[str, Any]], follow: bool) -> None:
        rows, others = self._parse(results), []
        if not rows:
            return
        last = rows[-1]
        self._context = {name: last.x[name] for name in self._context}
        moved = follow and self._moves_matter and last.id is None
        for row in rows[:-1] if moved else rows:
            if row.id in self._pending:
                self._tell(row.id, row)
                self._pending.remove(row.id)
            else:  # from elsewhere, or one more measurement of a suggestion
                others.append(row)
        if others:
            self._observe(others)
        if moved:  # only a read-back changes the optimiser's position
            try:
                self._tell(self.optimizer.ask(self._context or None).id, last)
            except SpaceExhausted:  # so there is no next move
                self._observe([last])

    def _observe(self, rows: list[_Row]) -> None:
        levels = {name: [row.levels[name] for row in rows] for name in rows[0].levels}
        xs, values = [row.x for row in rows], [row.value for row in rows]
        self.optimizer.observe(xs, values, constraints=levels)

    def _tell(self, trial_id: int, row: _Row) -> None:
        self.optimizer.tell(trial_id, row.value, x=row.x, constraints=row.levels)


def _is_missing(entry: Any) -> bool:
    """A row of a DataFrame has NaN where it lacks a key."""
    return entry is None or (isinstance(entry, float) and math.isnan(entry))
