"""All that an optimiser infers from its history: its models, and its best trial."""

import math
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from .. import _core
from .._record.eligibility import Eligibility
from .._record.formula import Formula
from .._record.history import History
from .._record.rows import COMPLETE, CONSTRAINT, FAILED, READING, SD, Ids
from .._space.space import Points, Setting, Settings
from .._util.checks import Array
from .cached_models import CachedModels, Measurements, Source
from .plan import Plan
from .sources import Source as PriorSource
from .spec import ModelSpec

# In ranges outside the bounds: what lies further out counts as being there.
FARTHEST_CONTEXT, FARTHEST_KNOB = 1.0, 9_999.0
LATE_TRIALS = 32  # among so many of the latest, one that lacks an objective counts as under way
NO_SDS = np.empty((0, 0))
_FAILED = np.zeros(1), np.ones(1)  # the core's marks for one trial


class ModelCache:
    """Models work on the unit cube and minimise: `sign` is -1 for an objective to maximise."""

    def __init__(
        self,
        history: History,
        spec: ModelSpec,
        plan: Plan,
        threads: int,
        background: bool = False,
        sources: Sequence[PriorSource] = (),
    ) -> None:
        self.sources = sources
        self.background = background  # whether fits run on another thread
        self._outdated: dict[str, _core.Models] = {}  # until new ones replace them
        self.history, self.spec, self.plan, self.threads = history, spec, plan, threads
        self.sign = history.goals.sign
        self.eligibility = Eligibility(history, spec.features is not None)
        farthest = np.where(history.space.is_context, FARTHEST_CONTEXT, FARTHEST_KNOB)
        self._ends = -farthest, 1 + farthest
        space, goals = history.space, history.goals
        self._is_plain = not (space.has_blank or space.contexts or plan.safe or plan.drift)
        self._is_plain &= not history.restrictions
        self._is_plain &= not (goals.limits or goals.formula or goals.is_tradeoff)
        self._entries: dict[str, CachedModels] = {}
        self._saved: dict[str, Array] = {}  # snapshots of entries that are yet to be made
        self._best: Ids = np.empty(0, np.int64)
        self._ranked = 0  # the trials that _best takes account of
        self._shape: tuple[object, ...] = ()  # what the entries and _best were made for
        self.models()  # raises if the core refuses the options

    def follow(self, name: str, build: Callable[[], _core.Models], source: Source) -> _core.Models:
        """The up-to-date models of that name, which `build` makes on first use."""
        self._forget_outdated()
        if (entry := self._entries.get(name)) is None:
            build = _fitting_behind(build) if self.background else build
            entry = self._entries[name] = CachedModels(build, source, self.threads)
            if outdated := self._outdated.pop(name, None):
                entry.models.inherit(outdated)
            entry.saved = self._saved.pop(self._stored_name(name), None)
        return entry.sync(self.history.told)

    def models(self) -> _core.Models:
        """Of the objective, of each limited reading and constraint, and of failure."""
        return self.follow("campaign", self._build, self.measurements)

    def objective(self) -> _core.Model:
        return self.models().objective

    def adopt_fits(self) -> bool:
        """Whether a fit that had finished in the background has now taken effect."""
        self._forget_outdated()
        return sum(entry.adopt_fits() for entry in self._entries.values()) > 0

    def drop_fits(self) -> None:
        for entry in self._entries.values():
            entry.models.drop_fits()

    def take_over(self, old: "ModelCache") -> None:
        """Until their own fits come, the next models use the hyperparameters of the old ones."""
        old.drop_fits()
        if self.background and old.spec == self.spec:
            self._outdated |= {name: each.models for name, each in old._entries.items()}
            self._entries = {}

    def snapshots(self) -> dict[str, Array]:
        self._forget_outdated()
        made = {self._stored_name(name): each.snapshot() for name, each in self._entries.items()}
        return {n: s for n, s in self._saved.items() if n.endswith(self._stored_name(""))} | made

    def restore(self, snapshots: dict[str, Array]) -> None:
        """Each takes effect when its models are next used."""
        self._forget_outdated()
        self._saved = dict(snapshots)
        for name, entry in self._entries.items():
            entry.saved = self._saved.pop(self._stored_name(name), entry.saved)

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

    def predict(self, settings: Settings, time: float | None = None) -> tuple[Array, Array]:
        """The mean and the sd of the value, now or at that time."""
        models, points = self.models(), self.seen(settings)
        mean, sd = models.predict(0, points, self._when(time), self.threads)
        return self.sign * mean, sd

    def predict_readings(
        self, settings: Settings, time: float | None = None
    ) -> dict[str, tuple[Array, Array]]:
        """The same of each reading that an option names."""
        models, points, found = self.models(), self.seen(settings), {}
        for index, (kind, name, sign) in enumerate(self._columns()):
            if kind == READING and name not in found and models.has_values(index):
                mean, sd = models.predict(index, points, self._when(time), self.threads)
                found[name] = sign * mean, sd
        return {name: found[name] for name in self.history.goals.named if name in found}

    def expects_feasible(self, setting: Setting) -> bool:
        """Whether the mean of each limited reading and constraint is within its limit there."""
        models, points, time = self.models(), self.seen(setting[None]), self._when(None)
        return all(
            low <= models.predict(column, points, time, self.threads)[0][0] <= high
            for column, (low, high) in enumerate(self._limits(), 1)
            if models.has_values(column)
        )

    def distrusted(self) -> list[int]:
        """The trials with a measurement that the models do not believe."""
        rows = self.models().distrusted()
        return sorted(self.usable(self.history.told)[0][rows].tolist()) if rows else []

    def limit_name(self, index: int) -> str:
        """Of the limits and then the constraints, as the core counts them."""
        names = [f"the limit on {name!r}" for name in self.history.goals.limits]
        return [*names, *(f"the constraint {name!r}" for name in self.history.constraints)][index]

    def expect_pending(self, ahead: Settings) -> None:
        """Comes before a step, so that its point goes elsewhere. `ahead` are about to be asked."""
        history = self.history
        waiting = [*history.pending]
        if history.goals.is_tradeoff:
            latest = history.told[-LATE_TRIALS:]
            latest = latest[history.rows["state"][latest] == COMPLETE]
            scores = history.table([(READING, name) for name in history.goals.sources], latest)
            waiting += [*latest[np.isnan(scores).any(axis=1)]]
        self.models().set_pending(self.seen(np.vstack([history.rows["setting"][waiting], ahead])))

    def front(self, among: Ids | None = None) -> Ids:
        """The eligible trials that no other dominates, the best in the first objective first."""
        history, goals = self.history, self.history.goals
        ids = history.told if among is None else among
        if not goals.is_tradeoff:
            best = self.best_in(goals.first, among)
            tied = np.isin(history.rows["value"][ids], history.rows["value"][best])
            return np.sort(self.eligibility.eligible(ids[tied]))
        ids = self.eligibility.eligible(ids)
        scores = history.table([(READING, name) for name in goals.sources], ids)
        scores *= list(goals.objectives.values())
        kept = _core.nondominated(scores)
        return np.asarray(ids[kept][np.lexsort((ids[kept], *scores[kept].T[::-1]))])

    def best_in(self, name: str, among: Ids | None = None) -> Ids:
        """The trial of the front that is best in one objective; or none."""
        sign = self.history.goals.sign_of(name)
        if not self.history.goals.is_tradeoff:
            return self.best() if among is None else self._best_of(among)
        ids = self.front(among)
        return ids[np.argsort(sign * self.history.numbers(READING, name, ids), kind="stable")[:1]]

    def points(self, settings: Settings) -> Points:
        return self._clipped(self.history.space.to_unit(settings))

    def seen(self, settings: Settings) -> Points:
        """Settings as the models see them, which is with the knobs that do not count at rest."""
        return self.points(self.history.restrictions.at_rest(settings))

    def usable(self, ids: Ids) -> tuple[Ids, Points]:
        """Those of the trials that the models take, and their points."""
        settings = self.history.restrictions.at_rest(self.history.rows["setting"][ids])
        points = self.history.space.to_unit(settings)
        if (kept := self.eligibility.modelled(ids, points)) is not None:
            ids, points = ids[kept], points[kept]
        return ids, self._clipped(points)

    def _when(self, time: float | None) -> float:
        return self.plan.moment(None) if time is None else time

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
            self.take_over(self)
            self._entries, self._best, self._ranked = {}, self._best[:0], 0
            self._shape = shape

    def _stored_name(self, name: str) -> str:
        goals = self.history.goals
        return f"{name} {self._shape}" + (
            f" {goals.targets or goals.sources}" * bool(goals.formula)
        )

    def _best_of(self, ids: Ids) -> Ids:
        ids = self.eligibility.eligible(ids)
        return ids[np.lexsort((ids, self.sign * self.history.rows["value"][ids]))[:1]]

    def _columns(self) -> list[tuple[str, str, float]]:
        """Of the core's measurements: each one's kind, name and sign. A formula's has no kind."""
        goals = self.history.goals
        further = [(name, 1.0) for name in goals.sources] if goals.formula else []
        return [
            ("" if goals.formula else READING, goals.first, self.sign),
            *((READING, name, 1.0) for name in goals.limits),
            *((CONSTRAINT, name, 1.0) for name in self.history.constraints),
            *((READING, *each) for each in further or list(goals.objectives.items())[1:]),
        ]

    def _has_one_number(self) -> bool:
        """Whether the models need only a trial's value, and its point as it is."""
        return self._is_plain and not (self.history.constraints or self.history.has_sds)

    def _limits(self) -> list[tuple[float, float]]:
        history = self.history
        return [*history.goals.limits.values(), *[(-math.inf, 0.0)] * len(history.constraints)]

    def _build(self) -> _core.Models:
        history, goals, sign = self.history, self.history.goals, self.sign
        limits, formula = self._limits(), goals.formula
        if isinstance(formula, Formula):
            # The collector cannot see a cycle that leads through the core.
            own = weakref.proxy(formula)
            formula = _core.python_formula(len(goals.sources), lambda r: sign * own.evaluate(r))
        references = [
            max(each * end for end in goals.limits.get(name, (-math.inf, math.inf)))
            for name, each in goals.objectives.items()
            if goals.is_tradeoff
        ]
        sources = [
            [
                source.model(column) if self._takes_prior(index) else None
                for index, column in enumerate(self._columns())
            ]
            for source in self.sources
        ]
        return self.spec.build(
            limits, history.failures > 0, formula, references, self.plan.native, sources
        )

    def _takes_prior(self, column: int) -> bool:
        """Whether it is worth fitting a source's model of that column."""
        limits = len(self.history.goals.limits) + len(self.history.constraints)
        if 0 < column <= limits:
            return not self.plan.drift
        return column == 0 or self.history.goals.is_tradeoff

    def measurements(self, ids: Ids) -> Measurements:
        history = self.history
        if len(ids) == 1 and self._has_one_number():  # one row is far quicker than index arrays
            setting, _, state, value, *_ = history.rows[ids.item()].item()
            point = history.space.to_unit(setting)
            if self.eligibility.modelled(ids, point[None]) is None:
                return (
                    point[None],
                    np.array([[self.sign * value]]),
                    NO_SDS,
                    _FAILED[state == FAILED],
                )
        columns = self._columns()
        ids, points = self.usable(ids)
        values, sds = self.sign * history.rows["value"][ids, None], NO_SDS
        failed = history.rows["state"][ids] == FAILED
        if further := columns[1:]:
            signs = [sign for _, _, sign in further]
            values = np.hstack([values, history.table([c[:2] for c in further], ids) * signs])
        if history.has_sds:
            sds = history.table([(SD * (kind == READING), name) for kind, name, _ in columns], ids)
        if not (self.plan.safe or self.plan.drift):
            return points, values, sds, failed
        rows = history.rows
        trusted = rows["asked"][ids] & np.isin(rows["reason"][ids], _core.vouched_reasons)
        changes = (event for event in history.events if "limits" in event.get("options", ()))
        trusted &= ids >= max((event["trials"] for event in changes), default=0)  # under these
        return points, values, sds, failed, rows["time"][ids], trusted


def _fitting_behind(build: Callable[[], _core.Models]) -> Callable[[], _core.Models]:
    def built() -> _core.Models:
        (models := build()).fit_in_background()
        return models

    return built
