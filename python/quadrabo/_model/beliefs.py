"""All that an optimiser infers from its history: its models, and its best trials."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import _core
from .._record.history import FAILED, History, Ids
from .._util.checks import Array
from .spec import ModelSpec
from .surrogate import Source, Surrogate

ELITE = 12  # best measured trials, from which searches start
MARGIN = 0.05  # the models take points this far outside the unit cube
CONTEXT_MARGIN = 1.0  # a context further out than this counts as being there
RISK = 0.3  # the chance of failure that is put up with, above that of the safest recent trial
RECENT = 32


class Beliefs:
    """Models work on the unit cube and minimise: `sign` is -1 for an objective to maximise."""

    def __init__(self, history: History, spec: ModelSpec, sign: float, threads: int) -> None:
        self.history, self.spec, self.sign, self.threads = history, spec, sign, threads
        self.surrogates = {"objective": Surrogate(spec, threads)}
        self.snapshots: dict[str, Array] = {}  # of surrogates that are yet to be made again
        self._elite: Ids = np.empty(0, np.int64)
        self._ranked = (0, 0)  # trials and constraints that _elite takes account of

    def model(self, name: str, spec: Callable[[], ModelSpec], source: Source) -> _core.Model:
        """The up-to-date model of that name, which is made from `spec()` on first use."""
        if name not in self.surrogates:
            self.surrogates[name] = Surrogate(spec(), self.threads)
        if name in self.snapshots:
            self.surrogates[name].restore(self.snapshots.pop(name))
        return self.surrogates[name].sync(self.history.told, source)

    def restore(self, name: str, snapshot: Array) -> None:
        """Takes effect when that model is next used."""
        if name in self.surrogates:
            self.surrogates[name].restore(snapshot)
        else:
            self.snapshots[name] = snapshot

    def objective(self) -> _core.Model:
        return self.model("objective", lambda: self.spec, self._objective_rows)

    def hazards(self) -> dict[str, _core.Model]:
        """Models of what must stay low: each constraint, and failure, as 1 against -1."""
        if not (self.history.constraints or self.history.failures):
            return {}
        sources: dict[str, Source] = {
            f"constraint:{name}": partial(self._constraint_rows, name)
            for name in sorted(self.history.constraints)
        }
        if self.history.failures:
            sources["failure"] = self._failure_rows
        return {name: self.model(name, self.plain_spec, source) for name, source in sources.items()}

    def limit(self, name: str, hazard: _core.Model) -> float:
        """Relative for failures, because those that strike everywhere alike point nowhere."""
        if name != "failure":
            return 0.0
        points, signs = self._failure_rows(self.history.told[-RECENT:])
        if not (signs < 0).any():
            return 0.0
        return max(-1.0, hazard.predict(points[signs < 0], self.threads)[0].min()) + 2 * RISK

    def update(self) -> None:
        """Refits follow the tells and not the questions, so that asking changes no later result."""
        self.objective()
        self.hazards()

    def plain_spec(self) -> ModelSpec:
        return ModelSpec(self.spec.choices, warp=False, memory=self.spec.memory)

    def elite(self) -> Ids:
        """The best eligible trials that the models remember, best first."""
        history = self.history
        if self.spec.memory:
            return self.rank(history.told[-self.spec.memory :])[:ELITE]
        read, constraints = self._ranked
        if constraints != len(history.constraints):
            read, self._elite = 0, self._elite[:0]
        if read < len(history.told):
            self._elite = self.rank(np.concatenate([self._elite, history.told[read:]]))[:ELITE]
        self._ranked = len(history.told), len(history.constraints)
        return self._elite

    def best(self) -> Ids:
        """The best eligible trial of all, or none."""
        return (self.rank(self.history.told) if self.spec.memory else self.elite())[:1]

    def rank(self, ids: Ids) -> Ids:
        """The eligible ones, best first."""
        ids = self.history.eligible(ids)
        return ids[np.lexsort((ids, self.sign * self.history.rows["value"][ids]))]

    def points(self, settings: Array) -> Array:
        """Settings as the models see them."""
        space = self.history.space
        points = space.to_unit(settings)
        if space.has_fixed:
            points *= ~space.is_fixed
        return np.minimum(np.maximum(points, -CONTEXT_MARGIN), 1 + CONTEXT_MARGIN)

    def usable(self, points: Array, values: Array) -> tuple[Array, Array]:
        """Without the rows that have no value, or lie too far outside the bounds."""
        space = self.history.space
        near = (np.abs(points[:, : space.dim] - 0.5) <= 0.5 + MARGIN) | space.is_context
        tame = np.abs(values) <= 1e300
        if np.count_nonzero(near) == near.size and np.count_nonzero(tame) == tame.size:
            return points, values  # the usual case; counting is quicker than all()
        keep = near.all(axis=1) & (values == values)
        return points[keep], np.minimum(np.maximum(values[keep], -1e300), 1e300)

    def _rows(self, ids: Ids, values: Array) -> tuple[Array, Array]:
        space, settings = self.history.space, self.history.rows["setting"][ids]
        if space.has_fixed:  # a read-back may waver; old data at another value is of no use
            moved = (np.abs(settings - space.low) > MARGIN * space.width) & space.is_fixed
            values = np.where(moved.any(axis=1) & ~self.history.rows["asked"][ids], np.nan, values)
        return self.usable(self.points(settings), values)

    def _objective_rows(self, ids: Ids) -> tuple[Array, Array]:
        return self._rows(ids, self.sign * self.history.rows["value"][ids])

    def _constraint_rows(self, name: str, ids: Ids) -> tuple[Array, Array]:
        return self._rows(ids, self.history.constraints[name].rows[ids])

    def _failure_rows(self, ids: Ids) -> tuple[Array, Array]:
        return self._rows(ids, np.where(self.history.rows["state"][ids] == FAILED, 1.0, -1.0))
