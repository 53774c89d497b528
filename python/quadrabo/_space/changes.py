"""A new space for a running campaign, and its old settings in that space."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._util import checks
from .._util.wording import worded
from .axis import MAX_CHOICES, Axis
from .knobs import Choice, Integer, Real
from .space import Past, Setting, Settings, Space, SpaceLike

MAX_RETIRED = MAX_CHOICES  # values of a knob that old trials have, and that are no longer choices


class SpaceChange:
    """`space` has the old knobs in their order, and then the added ones.

    `settings` are those of the trials so far. A knob that is left out is fixed at `position`.
    """

    def __init__(
        self, old: Space, knobs: SpaceLike, fill: Any, settings: Settings, position: Setting | None
    ) -> None:
        given = Space(knobs)
        if given.named != old.named:
            form = "a dict by name" if old.named else "a list"
            raise checks.refuse("space", knobs, f"{form}, as the campaign's is")
        self._old, self.added = old, [key for key in given.keys if key not in old.keys]
        axes = dict(zip(given.keys, given.axes, strict=True))
        self.fill = self._checked_fill(fill, len(settings) > 0 or position is not None)

        new, past = {}, dict(old.past)
        for knob, (key, axis) in enumerate(zip(old.keys, old.axes, strict=True)):
            before = old.past.get(key, Past())
            if key in axes:
                new[key] = axes[key].knob
            else:
                new[key] = axis.knob if before.removed else _held(axis, position, knob, settings)
            after = Space([new[key]]).axes[0]
            if _differ(axis, after) or before.removed == (key in axes):
                had = np.unique(
                    [*settings[:, knob], *([] if position is None else [position[knob]])]
                )
                past[key] = _past(axis, after, before, had, key not in axes, len(settings))
        for key in self.added:
            new[key] = axes[key].knob
            unlisted = (
                key in self.fill and axes[key].choices and axes[key].find(self.fill[key]) is None
            )
            if unlisted:  # more likely a slip than a retired choice
                axes[key].to_number(self.fill[key])
            past[key] = Past(since=len(settings))
        self.space = Space(new if old.named else list(new.values()), past)

    def convert(self, settings: Settings) -> Settings:
        old, new = self._old, self.space
        converted = np.zeros((len(settings), new.dim))
        converted[:, : old.dim] = settings
        for knob, (before, after) in enumerate(zip(old.axes, new.axes, strict=False)):
            if before.choices or after.choices:
                numbers, places = np.unique(settings[:, knob], return_inverse=True)
                moved = [after.to_number(before.to_value(number)) for number in numbers.tolist()]
                converted[:, knob] = np.array(moved)[places]
        for key, value in self.fill.items():
            converted[:, new.position(key)] = new.axes[new.position(key)].to_number(value)
        return new.wrapped(converted)

    def _checked_fill(self, fill: Any, needed: bool) -> dict[Any, Any]:
        if not (fill is None or isinstance(fill, Mapping) or self._old.named):
            listed = list(fill) if np.iterable(fill) and not isinstance(fill, str) else [fill]
            if len(listed) == len(self.added):
                fill = dict(zip(self.added, listed, strict=True))
        if not isinstance(fill, Mapping | None):
            raise checks.refuse("fill", fill, f"a dict with a value for each of {self.added}")
        fill = dict(fill or {})
        for key in fill.keys() - set(self.added):
            hint = checks.did_you_mean(key, self.added)
            raise ValueError(f"fill names {key!r}, which is not among the added knobs{hint}")
        if needed and (missing := [key for key in self.added if key not in fill]):
            hint = checks.did_you_mean(missing[0], set(self._old.keys))
            raise ValueError(
                f"the knobs {missing} are new{hint}, so fill must give the value that each has had "
                "so far" + worded("", f", as in --fill {missing[0]}=VALUE")
            )
        return dict(fill)


def _differ(first: Axis, second: Axis) -> bool:
    if first.choices or second.choices:
        legal = first.choices[: int(first.high) + 1] if first.choices else ()
        return [second.find(choice, True) for choice in legal] != list(
            range(len(second.choices))
        ) or not second.choices
    return first.knob != second.knob


def _held(axis: Axis, position: Setting | None, knob: int, settings: Settings) -> Any:
    """A knob that is fixed where this one stands, or else where the last trial had it."""
    last = settings[-1, knob] if len(settings) else axis.low
    value = axis.to_value(float(last if position is None else position[knob]))
    if axis.choices:
        return Choice([value])
    return Integer(value, value) if isinstance(value, int) else Real(value, value)


def _past(old: Axis, new: Axis, before: Past, had: Any, removed: bool, trials: int) -> Past:
    if new.choices:
        values = [old.to_value(number) for number in had.tolist()]
        if old.choices and old.high < MAX_CHOICES:  # of a longer list, only those that trials had
            values = list(old.choices)
        if len(values) <= 2 * MAX_RETIRED or old.choices:
            values = [value for value in values if new.find(value, True) is None]
        if len(values) > MAX_RETIRED:
            raise ValueError(
                f"{old.label} has had over {MAX_RETIRED} values that are not among its new choices"
            )
        return Past(trials, removed, retired=tuple(values))
    if old.choices:
        for number in had.tolist():
            checks.finite(
                f"an earlier value of {old.label}, which is now numeric,", old.to_value(number)
            )
        return Past(trials, removed)
    low, high = before.ranged or (old.low, old.high)
    log = old.log if old.low < old.high else before.log
    ranged = min(low, old.low), max(high, old.high)
    return Past(trials, removed, ranged=ranged, log=log and ranged[0] > 0)
