"""All that an optimiser infers from its history: its models, and its best trial."""

import math
from collections.abc import Callable

import numpy as np

from .. import _core
from .._record.history import History
from .._record.rows import CONSTRAINT, FAILED, READING, SD, Ids
from .._record.standing import Standing
from .._space.space import Points, Settings
from .._util.checks import Array
from .follower import Follower, Measurements, Source
from .spec import ModelSpec

# In ranges outside the bounds: what lies further out counts as being there.
FARTHEST_CONTEXT, FARTHEST_KNOB = 1.0, 9_999.0
NO_SDS = np.empty((0, 0))


class Beliefs:
    """Models work on the unit cube and minimise: `sign` is -1 for an objective to maximise."""

    def __init__(self, history: History, spec: ModelSpec, threads: int) -> None:
        self.history, self.spec, self.threads = history, spec, threads
        self.sign = history.goals.sign
        self.standing = Standing(history, spec.features is not None)
        farthest = np.where(history.space.is_context, FARTHEST_CONTEXT, FARTHEST_KNOB)
        self._ends = -farthest, 1 + farthest
        self._followers: dict[str, Follower] = {}
        self._saved: dict[str, Array] = {}  # snapshots of followers that are yet to be made
        self._best: Ids = np.empty(0, np.int64)
        self._ranked = 0  # the trials that _best takes account of
        self._shape: tuple[object, ...] = ()  # what the followers and _best were made for
        self.models()  # raises if the core refuses the options

    def follow(self, name: str, build: Callable[[], _core.Models], source: Source) -> _core.Models:
        """The up-to-date models of that name, which `build` makes on first use."""
        self._forget_outdated()
        if (follower := self._followers.get(name)) is None:
            follower = self._followers[name] = Follower(build, source, self.threads)
            follower.saved = self._saved.pop(self._stored_name(name), None)
        return follower.sync(self.history.told)

    def models(self) -> _core.Models:
        """Of the objective, of each limited reading and constraint, and of failure."""
        return self.follow("campaign", self._build, self._measurements)

    def objective(self) -> _core.Model:
        return self.models().objective

    def snapshots(self) -> dict[str, Array]:
        self._forget_outdated()
        made = {self._stored_name(name): each.snapshot() for name, each in self._followers.items()}
        return {n: s for n, s in self._saved.items() if n.endswith(self._stored_name(""))} | made

    def restore(self, snapshots: dict[str, Array]) -> None:
        """Each takes effect when its models are next used."""
        self._forget_outdated()
        self._saved = dict(snapshots)
        for name, follower in self._followers.items():
            follower.saved = self._saved.pop(self._stored_name(name), follower.saved)

    def best(self, recent: int = 0) -> Ids:
        """The best eligible trial, of all or of the `recent` latest; or none."""
        told = self.history.told
        if recent:
            return self._best_of(told[-recent:])
        self._forget_outdated()
        if self._ranked < len(told):
            best = self._best_of(np.concatenate([self._best, told[self._ranked :]]))
            self._best, self._ranked = best, len(told)
        return self._best

    def predict(self, settings: Settings) -> tuple[Array, Array]:
        mean, sd = self.objective().predict(self.points(settings), self.threads)
        return self.sign * mean, sd

    def points(self, settings: Settings) -> Points:
        """Settings as the models see them."""
        return self._clipped(self.history.space.to_unit(settings))

    def usable(self, ids: Ids) -> tuple[Ids, Points]:
        """Those of the trials that the models take, and their points."""
        points = self.history.space.to_unit(self.history.rows["setting"][ids])
        if (kept := self.standing.modelled(ids, points)) is not None:
            ids, points = ids[kept], points[kept]
        return ids, self._clipped(points)

    def _clipped(self, points: Points) -> Points:
        if self.history.space.has_blank:
            points[..., self.history.space.is_blank] = 0
        np.maximum(points, self._ends[0], out=points)
        np.minimum(points, self._ends[1], out=points)
        return points

    def _forget_outdated(self) -> None:
        """After a correction, or a new kind of measurement, all is worked out again."""
        history = self.history
        keeps_rows = history.failures > 0 and self.spec.is_fixed
        if (shape := (history.generation, len(history.constraints), keeps_rows)) != self._shape:
            self._followers, self._best, self._ranked = {}, self._best[:0], 0
            self._shape = shape

    def _stored_name(self, name: str) -> str:
        return f"{name} {self._shape}"

    def _best_of(self, ids: Ids) -> Ids:
        ids = self.standing.eligible(ids)
        return ids[np.lexsort((ids, self.sign * self.history.rows["value"][ids]))[:1]]

    def _build(self) -> _core.Models:
        history = self.history
        limits = [*history.goals.limits.values(), *[(-math.inf, 0.0)] * len(history.constraints)]
        return self.spec.build(limits, keeps_rows=history.failures > 0)

    def _measurements(self, ids: Ids) -> Measurements:
        history, goals = self.history, self.history.goals
        ids, points = self.usable(ids)
        values = self.sign * history.rows["value"][ids, None]
        if goals.limits or history.constraints:
            keys = [(READING, n) for n in goals.limits] + [
                (CONSTRAINT, n) for n in history.constraints
            ]
            values = np.hstack([values, history.table(keys, ids)])
        sds = NO_SDS
        if history.has_sds:
            sds = np.full(values.shape, np.nan)
            names = [goals.first, *goals.limits]
            sds[:, : len(names)] = history.table([(SD, name) for name in names], ids)
        return points, values, sds, history.rows["state"][ids] == FAILED
