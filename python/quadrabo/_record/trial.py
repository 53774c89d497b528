"""Trials as users see them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np


@dataclass(eq=False)
class Trial:
    """One measurement. The trial that `ask` returned is filled in by `tell`.

    `state` is "pending", "complete" or "failed", and `value` is None unless it is complete. `cost`
    is that of the move to `x`, or None if none is known. `pivot` is set by Alternating Search.
    """

    id: int
    x: Any
    value: float | None = None
    state: str = "pending"
    cost: float | None = None
    constraints: dict[str, float] = field(default_factory=dict)
    pivot: Any = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trial) and all(
            np.array_equal(mine, getattr(other, name)) for name, mine in vars(self).items()
        )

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
