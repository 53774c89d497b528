"""Trials as users see them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, overload

import numpy as np

from .goals import VALUE


class Owned:
    __slots__ = ("_owner",)  # the id of its campaign, which `vars` does not show
    _owner: str


@dataclass(eq=False)
class Trial(Owned):
    """One measurement. The trial that `ask` returned is filled in by `tell`.

    Attributes:
        id: Its place among the campaign's trials, from 0.
        x: The knobs' values: what was asked for, or the read-back if one was told.
        value: The objective, or None unless the trial is complete and that was measured.
        state: "pending", "complete", "failed" or "discarded".
        cost: That of the move to `x`, or None if none is known.
        constraints: The measured constraints, by name.
        pivot: Under Alternating Search, the `x` that `pivot_cost` is measured against.
        readings: All that was measured, by name. A bare number is the objective's reading.
        sd: The standard deviations that were told, by the name of their reading.
        note: The user's own words about it.
        time: The Unix time of the measurement, or while it is pending, of the ask. It takes no
            part in comparing trials.
        reason: Why it was chosen, such as "opening", "draw" or "given", or else why it failed.
    """

    id: int
    x: Any
    value: float | None = None
    state: str = "pending"
    cost: float | None = None
    constraints: dict[str, float] = field(default_factory=dict)
    pivot: Any = None
    readings: dict[str, float] = field(default_factory=dict)
    sd: dict[str, float] = field(default_factory=dict)
    note: str | None = None
    time: float | None = field(default=None, repr=False)
    reason: str | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trial) and all(
            np.array_equal(getattr(self, each.name), getattr(other, each.name))
            for each in fields(self)
            if each.name != "time"
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_owner": getattr(self, "_owner", "")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release's trials had one number, and no names for it."""
        readings = {} if state["value"] is None else {VALUE: state["value"]}
        vars(self).update({"readings": readings, "sd": {}} | state)
        self._owner = vars(self).pop("_owner", "")

    def __hash__(self) -> int:
        return hash(self.id)


class Trials(Sequence[Trial]):
    """A read-only list of the trials that existed when it was made."""

    def __init__(self, trial: Callable[[int], Trial], count: int) -> None:
        self._trial, self._ids = trial, range(count)

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | list[Trial]:
        if isinstance(index, slice):
            return [self._trial(trial_id) for trial_id in self._ids[index]]
        return self._trial(self._ids[index])

    def __iter__(self) -> Iterator[Trial]:
        return map(self._trial, self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<{len(self)} trials>"
