"""Files in which two optimisers of release b72ffb9 left options that do not go together."""

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any

from .._record.history import Change
from .._space.space import Space
from .._storage import encoding
from . import merging
from .options import Options

MOST_DROPPED = 3
_GUARDS = ("safe", "x0", "max_step", "limits", "linear_constraints")  # are dropped last


def candidates(
    options: Options, space: Space, whole: Change, given: Collection[str]
) -> Iterator[tuple[Options, str]]:
    """Options to try in their place, the least altered first, each with what was done in words."""
    restored = _restored(options, space, whole)
    done = [f"{name} is taken to be {value!r}" for name, value in restored.items()]
    names = [name for name in merging.edited(whole.events) if name in options.given()]
    names = [name for name in names if name not in given]
    choices = [each for count in range(MOST_DROPPED + 1) for each in combinations(names, count)]
    for dropped in sorted(choices, key=lambda each: sum(name in _GUARDS for name in each)):
        gone = [f"{n}={encoding.remembered(n, getattr(options, n))!r} is dropped" for n in dropped]
        yield options.updated(restored | dict.fromkeys(dropped)), ", and ".join(done + gone)


def _restored(options: Options, space: Space, whole: Change) -> dict[str, Any]:
    """What a change of the space has taken from a safe or limited run."""
    restored, steps = {}, options.max_step
    if isinstance(steps, list | tuple) and 0 < len(steps) < space.dim:
        restored["max_step"] = [*steps, *[min(steps)] * (space.dim - len(steps))]
    for event in whole.events if options.safe and options.x0 is None else ():
        if "x0" in merging.edited([event]):
            x0 = event.get("position") if event["kind"] == "reopen" else None
            if (x0 := event["before"]["x0"] if x0 is None else x0) is not None:
                restored["x0"] = merging.carried(x0, space, whole.events, whole.rows["setting"])
    return restored
