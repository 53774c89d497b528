"""From a policy's point to the next settings: legal, distinct, and in a cheap order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from .. import _core
from .._model.cache import ModelCache
from .._record import reports
from .._record.draft import Draft
from .._space.moves import Moves
from .._space.space import Point, Setting, Settings
from .._util import checks
from .._util.checks import Array
from .._util.wording import worded
from .policy import Policy
from .region import StepRegion
from .step import Step
from .tour import short_tour
from .untried import SpaceExhausted, Tried, Unused, count_new

APART = 1e-4  # points in flight differ by this much of some knob's range
ATTEMPTS, FEW_ATTEMPTS, SHARED_ATTEMPTS = 200, 8, 6


@dataclass
class Proposer:
    cache: ModelCache
    moves: Moves
    policy: Policy | None  # None for the default one
    seed: int
    budget: int | None
    obstacles: tuple[str, ...] = ()  # that the user has been warned of

    @cached_property
    def tried(self) -> Tried | None:
        """None where a repeat is as welcome as a new setting."""
        weighs = not (self.policy or self.moves.has_cost or self.cache.plan.drift)
        return Tried(self.cache.history) if weighs or self.cache.spec.noise == 0 else None

    @cached_property
    def _whole(self) -> StepRegion | None:
        """The region of every step after the first, if the position makes no difference to it."""
        moves, is_own = self.moves, self.policy and self.policy.__module__ != "quadrabo.policies"
        if (
            moves.limited
            or moves.has_cost
            or moves.space.contexts
            or is_own
            or self.cache.plan.safe
        ):
            return None
        return StepRegion(self.cache, moves, None, np.empty(0))

    def region(self, position: Setting | None, context: Array) -> StepRegion:
        whole = self._whole if self.cache.history.asks else None
        return whole or StepRegion(self.cache, self.moves, position, context)

    def step(self, region: StepRegion, time: float, ahead: Sequence[str] = ()) -> Step:
        """The step that follows those already asked for, and more with the reasons `ahead`."""
        history = self.cache.history
        number, pending = history.asks + len(ahead) + 1, len(history.pending) + len(ahead)
        reasons = [*history.rows["reason"][-_core.recalled_reasons :].tolist(), *ahead]
        return Step(self.cache, region, self.seed, self.budget, number, pending, reasons, time)

    def destination(
        self, position: Setting | None, context: Array, time: float, max_changes: int | None = None
    ) -> Step:
        """A step with no step limit, except on the knobs that may not move at all."""
        box = np.where(self.moves.max_step == 0, self.moves.reach(position), self.moves.reach(None))
        return self.step(
            StepRegion(self.cache, self.moves, None, context, tuple(box), max_changes), time
        )

    def check_legal(self, name: str, setting: Setting) -> None:
        space = self.moves.space
        self.moves.check_bounds(name, setting)
        for knob in np.flatnonzero(np.abs(space.snap(setting) - setting) > 1e-9 * space.steps)[:1]:
            axis = space.axes[knob]
            nearest = f"a legal value, such as {axis.to_value(float(axis.nearest(setting[knob])))}"
            raise checks.refuse(f"{name} of {axis.label}", float(setting[knob]), nearest)
        if not self.cache.history.linear.holds(setting, measured=True):
            raise ValueError(f"{name} breaks linear_constraints")
        if fault := self.cache.history.restrictions.fault(space.snap(setting)):
            raise ValueError(f"{name} {fault}")

    def accept(
        self, draft: Draft, x: Any, context: Any, start: Setting | None, origin: int
    ) -> None:
        """Drafts a trial at the user's own setting."""
        space, known = self.moves.space, self.moves.space.low.copy()
        if context is not None:
            known[space.contexts] = reports.context(space, context)
            x = space.completed(x, known, space.contexts)
        setting = space.to_setting(x, name := worded("at", "--at"))
        if context is not None:
            setting[space.contexts] = known[space.contexts]
        self.check_legal(name, setting)
        if start is not None:
            self.moves.check_step(name, setting, start)
        draft.ask([space.wrapped(space.snap(setting))], ["given"], [-1], start, origin)

    def propose(
        self,
        draft: Draft,
        count: int,
        context: Array,
        time: float,
        start: Setting | None,
        origin: int,
        same: Sequence[int] = (),
    ) -> None:
        """Drafts the next trials. The knobs stand at `start`, whose code is `origin`.

        They all have the first one's values of the knobs in `same`.
        """
        if not same:
            return draft.ask(*self._batch(count, context, time, start), start, origin)
        # Those values may leave too few settings to fill the batch with new ones.
        batches, exhausted = [], None
        for attempt in range(SHARED_ATTEMPTS):
            try:
                batch = self._batch(count, context, time, start, same, attempt)
            except SpaceExhausted as error:
                exhausted = error
                continue
            batches.append((count_new(batch[0], self.tried), -attempt, batch))
            if batches[-1][0] == count:
                break
        if exhausted and not batches:
            raise exhausted
        draft.ask(*max(batches)[2], start, origin)

    def _batch(
        self,
        count: int,
        context: Array,
        time: float,
        start: Setting | None,
        same: Sequence[int] = (),
        attempt: int = 0,
    ) -> tuple[Settings, list[str], list[int]]:
        """The settings in their order, with their reasons and their pivots."""
        history, position = self.cache.history, start
        in_order = self.cache.plan.safe  # each move is checked from the setting before it
        flying = len(history.pending)
        taken = np.empty((flying + count, history.space.dim))
        if flying:
            taken[:flying] = history.rows["setting"][list(history.pending)]
        pivots: list[int] = []
        reasons: list[str] = []
        for ahead in range(count):
            if self.cache.plan.native.reads_pending:
                self.cache.expect_pending(taken[flying : flying + ahead])
            region = self.region(position, context)
            if same and ahead:
                box = np.array([region.low, region.high])
                box[:, same] = self.moves.space.turned(taken[flying], box.mean(axis=0))[[*same]]
                region = StepRegion(self.cache, self.moves, region.position, context, tuple(box))
            step = self.step(region, time, reasons)
            if in_order and not ahead:
                self._warn_if_stuck(step)
            if self.policy:
                if pivots or history.last_asked >= 0:
                    step.last_pivot = (
                        pivots[-1] if pivots else int(history.rows["pivot"][history.last_asked])
                    )
                self.policy._prepare(step)
            try:
                setting, reason = self._distinct(
                    step, taken[: flying + ahead], 0 if ahead else attempt
                )
            except SpaceExhausted:
                if not ahead:
                    raise
                message = f"asked for {count} trials, but the untried settings are only {ahead}"
                raise SpaceExhausted(message) from None
            if same and ahead:  # a turn there and back may have rounded them
                setting[[*same]] = taken[flying, same]
            taken[flying + ahead] = setting
            pivots.append(step.pivot)
            reasons.append(reason)
            # Without a limit, the tour below decides which point follows which.
            position = setting if self.moves.limited or in_order else start
        settings = taken[flying:]
        if count > 1 and not in_order:
            order = short_tour(self.moves, history, start, settings, pivots)
            settings, reasons = settings[order], [reasons[index] for index in order]
        return settings, reasons, pivots

    def _warn_if_stuck(self, step: Step) -> None:
        known, self.obstacles = self.obstacles, tuple(step.obstacles())
        for obstacle in {*self.obstacles} - {*known}:
            checks.warn(obstacle)

    def _choose(self, step: Step, refused: Point | None = None) -> tuple[Point, str]:
        own = partial(self.policy._choose, step) if self.policy else None
        priced = self.moves.has_cost and (own is None or step.attempt > 0)
        point, reason = step.searcher(priced).choose(refused, own)
        return point, self.policy._reason if self.policy and reason == "policy" else reason

    def _distinct(self, step: Step, taken: Settings, refusals: int) -> tuple[Setting, str]:
        """The core's choice after so many refusals, and its reason. None in `taken` will do."""
        first, reason = self._choose(step)
        if refusals:
            first, reason = self._choose(replace(step, attempt=3 * refusals), first)
        setting = step.setting(first)
        exact = self.cache.spec.noise == 0  # then a repeat would tell nothing
        if not (len(taken) or exact):
            return setting, reason
        safe = self.cache.plan.safe  # then a repeat is better than a setting that is not checked
        is_finite = ((step.space.steps > 0) | (step.lower == step.upper)).all()
        if not safe and (is_finite or step.region.restrictions.candidates):
            unused = Unused(step, taken, self.tried, exact)
            if setting in unused:
                return setting, reason
            point, other = self._choose(replace(step, attempt=1), first)
            if (again := step.setting(point)) in unused:
                return again, other
            return unused.near(setting, reason != "opening"), "untried"
        is_narrow = bool(safe or step.region.restrictions)  # there may be no other setting
        for attempt in range(1, (FEW_ATTEMPTS if is_narrow else ATTEMPTS) if len(taken) else 0):
            gaps = np.abs(
                self.cache.points(step.space.turned(taken, setting)) - self.cache.points(setting)
            )
            if gaps.max(axis=1).min() >= APART:
                break
            point, reason = self._choose(replace(step, attempt=attempt), first)
            setting = step.setting(point)
        if is_narrow and not safe and setting not in (unused := Unused(step, taken, None, False)):
            return unused.near(setting, True), "untried"
        return setting, reason
