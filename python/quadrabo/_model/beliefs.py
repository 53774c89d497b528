"""All that an optimiser infers from its history: its models, and its best trial."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import _core
from .._record.history import FAILED, History, Ids
from .._space.space import Points, Settings
from .._util.checks import Array
from .follower import Follower, Source
from .spec import ModelSpec

CONTEXT_MARGIN = 1.0  # in ranges: a context further out than this counts as being there


class Beliefs:
    """Models work on the unit cube and minimise: `sign` is -1 for an objective to maximise."""

    def __init__(self, history: History, spec: ModelSpec, sign: float, threads: int) -> None:
        self.history, self.spec, self.sign, self.threads = history, spec, sign, threads
        self._followers: dict[str, Follower] = {}
        self._saved: dict[str, Array] = {}  # snapshots of followers that are yet to be made
        self._best: Ids = np.empty(0, np.int64)
        self._ranked = (0, 0)  # the trials and the constraints that _best takes account of
        self._main = ""
        self.models()  # raises if the core refuses the options

    def follow(self, name: str, build: Callable[[], _core.Models], source: Source) -> _core.Models:
        """The up-to-date models of that name, which `build` makes on first use."""
        if (follower := self._followers.get(name)) is None:
            follower = self._followers[name] = Follower(build, source, self.threads)
            follower.saved = self._saved.pop(name, None)
        return follower.sync(self.history.told)

    def models(self) -> _core.Models:
        """Of the objective, of each constraint, and of failure."""
        constraints = len(self.history.constraints)
        keeps_rows = bool(self.history.failures) and self.spec.is_fixed
        # The name says what they consist of, so that a new constraint leads to new models.
        if (name := f"campaign {constraints} {keeps_rows:d}") != self._main:
            self._followers.pop(self._main, None)
            self._main = name
        return self.follow(name, partial(self.spec.build, constraints, keeps_rows), self._rows)

    def objective(self) -> _core.Model:
        return self.models().objective

    def snapshots(self) -> dict[str, Array]:
        return self._saved | {name: each.snapshot() for name, each in self._followers.items()}

    def restore(self, snapshots: dict[str, Array]) -> None:
        """Each takes effect when its models are next used."""
        self._saved = dict(snapshots)
        for name, follower in self._followers.items():
            follower.saved = self._saved.pop(name, follower.saved)

    def best(self, recent: int = 0) -> Ids:
        """The best eligible trial, of all or of the `recent` latest; or none."""
        history = self.history
        if recent:
            return self._best_of(history.told[-recent:])
        read, constraints = self._ranked
        if constraints != len(history.constraints):
            read, self._best = 0, self._best[:0]
        if read < len(history.told):
            self._best = self._best_of(np.concatenate([self._best, history.told[read:]]))
        self._ranked = len(history.told), len(history.constraints)
        return self._best

    def _best_of(self, ids: Ids) -> Ids:
        ids = self.history.eligible(ids)
        return ids[np.lexsort((ids, self.sign * self.history.rows["value"][ids]))[:1]]

    def predict(self, settings: Settings) -> tuple[Array, Array]:
        space = self.history.space
        points = np.clip(space.to_unit(settings), -1e4, 1e4) * ~space.is_fixed
        mean, sd = self.objective().predict(points, self.threads)
        return self.sign * mean, sd

    def points(self, settings: Settings) -> Points:
        """Settings as the models see them."""
        space = self.history.space
        points = space.to_unit(settings)
        if space.has_fixed:
            points *= ~space.is_fixed
        return np.minimum(np.maximum(points, -CONTEXT_MARGIN), 1 + CONTEXT_MARGIN)

    def usable(self, ids: Ids, points: Points, values: Array) -> tuple[Points, Array, Array]:
        """What the models take of these trials: not those that lie too far outside the bounds."""
        space, rows = self.history.space, self.history.rows
        failed = rows["state"][ids] == FAILED
        near = (np.abs(points[:, : space.dim] - 0.5) <= 0.5 + _core.model_margin) | space.is_context
        if space.has_fixed:  # a read-back may waver; old data at another value is of no use
            still = np.abs(rows["setting"][ids] - space.low) <= _core.model_margin * space.width
            near &= still | ~space.is_fixed | rows["asked"][ids, None]
        if np.count_nonzero(near) == near.size:  # the usual case; counting is quicker than all()
            return points, values, failed
        keep = near.all(axis=1)
        return points[keep], values[keep], failed[keep]

    def _rows(self, ids: Ids) -> tuple[Points, Array, Array]:
        history = self.history
        values = np.empty((len(ids), 1 + len(history.constraints)))
        values[:, 0] = self.sign * history.rows["value"][ids]
        for column, name in enumerate(sorted(history.constraints), 1):
            values[:, column] = history.constraints[name].rows[ids]
        return self.usable(ids, self.points(history.rows["setting"][ids]), values)
