"""From a policy's point to the next settings: legal, distinct, and in a cheap order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._model.beliefs import Beliefs
from .._record.history import PENDING, Edit, Row
from .._space.moves import Moves
from .._util.checks import Array
from .opening import opening_point, spread
from .policy import Policy
from .reach import Reach, make_reach
from .step import Step
from .tour import short_tour
from .untried import SpaceExhausted, Tried, Unused

APART = 1e-4  # points in flight differ by this much of some knob's range
DRAWS, ATTEMPTS = 3, 200


@dataclass(frozen=True)
class Proposer:
    beliefs: Beliefs
    moves: Moves
    policy: Policy
    seed: int
    budget: int | None

    @cached_property
    def tried(self) -> Tried | None:
        """What must not be suggested again, because measuring it would tell nothing."""
        return Tried(self.beliefs.history) if self.beliefs.spec.noise == 0 else None

    @cached_property
    def _whole(self) -> Reach | None:
        """The reach of every step, if that is always the same."""
        if self.moves.limited or self.moves.space.contexts:
            return None
        return make_reach(self.beliefs, self.moves, None, np.empty(0))

    def position(self) -> Array | None:
        """The last setting asked for, or its read-back."""
        return self.origin(self.beliefs.history.last_asked)

    def origin(self, trial_id: int) -> Array | None:
        return self.beliefs.history.rows["setting"][trial_id] if trial_id >= 0 else self.moves.x0

    def step(self, position: Array | None, context: Array, ahead: int = 0) -> Step:
        """The step that follows `ahead` more than those already asked for."""
        history = self.beliefs.history
        reach = self._whole or make_reach(self.beliefs, self.moves, position, context)
        number, pending = history.asks + ahead + 1, len(history.pending) + ahead
        return Step(
            self.beliefs, self.moves, self.seed, self.budget, number, pending, position, reach
        )

    def propose(self, count: int, context: Array) -> Edit:
        """The next trials, for the history to take in."""
        history = self.beliefs.history
        start = position = self.position()
        flying = len(history.pending)
        taken = np.empty((flying + count, history.space.dim))
        if flying:
            taken[:flying] = history.rows["setting"][list(history.pending)]
        pivots: list[int] = []
        for ahead in range(count):
            step = self.step(position, context, ahead)
            self.policy._prepare(step)
            try:
                setting = self._distinct(step, taken[: flying + ahead])
            except SpaceExhausted:
                if not ahead:
                    raise
                message = f"asked for {count} trials, but the untried settings are only {ahead}"
                raise SpaceExhausted(message) from None
            taken[flying + ahead] = setting
            pivots.append(step.pivot)
            # Without a limit, the tour below decides which point follows which.
            position = setting if self.moves.limited else start
        settings = taken[flying:]
        if count > 1:
            settings = settings[short_tour(self.moves, history, start, settings)]
        rows, first, origin = {}, len(history.rows), history.last_asked
        for index, pivot in enumerate(pivots):
            setting = settings[index]
            cost = self.moves.cost(setting, start)
            rows[first + index] = Row(setting, np.nan, cost, np.nan, origin, pivot, PENDING)
            start, origin = setting, first + index
        return Edit(rows, {})

    def _distinct(self, step: Step, taken: Array) -> Array:
        """The policy's choice. If that is taken, a draw's minimum, and then ever wider guesses."""
        point = opening_point(step)
        first = self.policy._choose(step) if point is None else point
        setting = step.setting(first)
        if not (len(taken) or self.tried):
            return setting
        if ((step.space.steps > 0) | (step.low == step.high)).all():
            unused = Unused(step, taken, self.tried)
            if setting in unused:
                return setting
            again = self._retry(replace(step, attempt=1), first, point is None)
            return again if again in unused else unused.near(setting, point is None)
        for attempt in range(1, ATTEMPTS if len(taken) else 0):
            gaps = np.abs(self.beliefs.points(taken) - self.beliefs.points(setting))
            if gaps.max(axis=1).min() >= APART:
                break
            setting = self._retry(replace(step, attempt=attempt), first, point is None)
        return setting

    def _retry(self, step: Step, first: Array, modelled: bool) -> Array:
        if step.attempt <= DRAWS and modelled:
            return step.setting(step.thompson(float(step.attempt), 1 / step.number))
        anywhere = spread(step, step.rng.random(len(first)))
        return step.setting(first + min(1, 0.01 * 1.5**step.attempt) * (anywhere - first))
