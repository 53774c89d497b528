"""The one rule for whether the models use a trial, and whether it can be the best."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._space.knobs import Integer
from .._space.linear import READ_BACK
from .._space.space import Points
from .history import History
from .rows import CHUNK, COMPLETE, CONSTRAINT, DISCARDED, READING, STATES, Ids, chunks

Mask = NDArray[np.bool_]
CAUSES_NAMED = 3


class Flaw(NamedTuple):
    trials: Mask  # those of the ids that have it
    cause: str  # goes on from "it" or "the trial"
    measured: bool = False  # it comes from a measurement, and not from the setting


class Eligibility:
    """`features` says that the model's features are given, and so hold only near the bounds."""

    def __init__(self, history: History, features: bool) -> None:
        self._history, space = history, history.space
        margins = np.where(space.is_blank, READ_BACK, _core.model_margin(features))
        self._reach = np.where(space.is_context, np.inf, 0.5 + margins)

    def modelled(self, ids: Ids, points: Points) -> Mask | None:
        """Which of these trials the models take, or None for all. `points` are their settings'."""
        history = self._history
        near = np.abs(points - 0.5) <= self._reach
        if history.space.has_blank:  # a read-back may waver
            near |= self._history.as_asked(ids) & history.space.is_blank
        if not history.generation and np.count_nonzero(near) == near.size:
            return None
        return np.asarray(near.all(axis=1) & (history.rows["state"][ids] != DISCARDED))

    def eligible(self, ids: Ids) -> Ids:
        """Those that can be the best."""
        if len(ids) > CHUNK:
            return np.concatenate([self.eligible(part) for part in chunks(ids)])
        good = np.ones(len(ids), bool)
        for flaw in self.flaws(ids):
            good &= ~flaw.trials
        return np.asarray(ids[good])

    def why_not(self, trial_id: int) -> str | None:
        """Why a trial cannot be the best, as in "it is pending"; None if it can."""
        ids = np.array([trial_id])
        cause = next((flaw.cause for flaw in self.flaws(ids) if flaw.trials[0]), None)
        used = self.modelled(ids, self._history.space.to_unit(self._history.rows["setting"][ids]))
        unused = (
            used is not None and not used[0] and self._history.rows["state"][trial_id] == COMPLETE
        )
        return cause and f"it {cause}" + ", too far for the model to use" * bool(unused)

    def explain(self, ids: Ids, measured: bool = True) -> tuple[int, str]:
        """How many of these complete trials cannot be the best, and their causes in words."""
        ids = ids[self._history.rows["state"][ids] == COMPLETE]
        counts, first = Counter[str](), dict[str, int]()
        for part in chunks(ids):
            left = np.ones(len(part), bool)
            for flaw in self.flaws(part):
                if (found := flaw.trials & left).any() and (measured or not flaw.measured):
                    counts[flaw.cause] += int(found.sum())
                    first.setdefault(flaw.cause, int(part[found][0]))
                    left &= ~found
        causes = [
            f"trial {first[cause]} {cause}" + f", as do {count - 1} more" * (count > 1)
            for cause, count in counts.most_common(CAUSES_NAMED)
        ]
        return counts.total(), "; ".join(causes) + "; and so on" * (len(counts) > CAUSES_NAMED)

    def flaws(self, ids: Ids) -> Iterator[Flaw]:
        history, states = self._history, self._history.rows["state"][ids]
        for code, state in enumerate(STATES):
            if code != COMPLETE:
                yield Flaw(states == code, "has failed" if state == "failed" else f"is {state}")
        yield from self._illegal(ids)
        for name in history.goals.sources:
            yield Flaw(
                np.isnan(history.numbers(READING, name, ids)), f"has no reading of {name!r}", True
            )
        yield Flaw(np.isnan(history.rows["value"][ids]), "has no value", True)
        limits: list[Any] = [(READING, name, *ends) for name, ends in history.goals.limits.items()]
        for kind, name, low, high in limits + [
            (CONSTRAINT, n, -np.inf, 0) for n in history.constraints
        ]:
            numbers, noun = (
                history.numbers(kind, name, ids),
                "limit on" if kind == READING else kind,
            )
            yield Flaw((numbers < low) | (numbers > high), f"breaks the {noun} {name!r}", True)
            yield Flaw(np.isnan(numbers), f"is not known to keep the {noun} {name!r}", True)

    def _illegal(self, ids: Ids) -> Iterator[Flaw]:
        space, linear = self._history.space, self._history.linear
        settings = self._history.restrictions.at_rest(self._history.rows["setting"][ids])
        as_asked = self._history.as_asked(ids)
        ends = space.to_unit(np.array([space.low, space.high]))
        points = space.to_unit(settings)
        exact = space.is_choice | [isinstance(axis.knob, Integer) for axis in space.axes]
        allowed = np.where(exact, 0, READ_BACK * (1 - 1e-9))
        outside = (points < ends[0] - allowed) | (points > ends[1] + allowed)
        outside &= ~(space.is_context | (as_asked & space.is_fixed))
        for knob in np.flatnonzero(outside.any(axis=0)).tolist():
            axis = space.axes[knob]
            where = f"outside its bounds ({axis.low:g}, {axis.high:g})"
            if axis.choices or space.is_fixed[knob]:
                where = "at a value that it no longer takes"
                where = where if space.keys[knob] in space.past else f"away from {axis.low:g}"
            yield Flaw(outside[:, knob], f"has {axis.label} {where}")
        for knob in space.grids:
            axis, numbers = space.axes[knob], settings[:, knob]
            slack = 0 if exact[knob] else min(READ_BACK * (axis.high - axis.low), axis.step / 4)
            off = (np.abs(numbers - axis.nearest(numbers)) > slack) & (
                exact[knob] | ~as_asked[:, knob]
            )
            yield Flaw(off, f"has {axis.label} between its legal values")
        if linear.count:
            yield Flaw(~linear.holds(settings, measured=True), "breaks linear_constraints")
        for flawed, cause in self._history.restrictions.flaws(settings, as_asked):
            yield Flaw(flawed, cause)
