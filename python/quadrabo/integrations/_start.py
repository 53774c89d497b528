"""Where a generator's search starts, when it is given rows in place of an `x0`."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._space.linear import READ_BACK
from .._space.space import Space
from . import _results, _vocs
from ._results import Result

INITIAL_ROWS = 12  # the initial design's. More rows than this are a run that is being resumed
NO_SAFE_START = (
    "safe needs a setting to start from: evaluate one that is within the domains and keeps every "
    "constraint, such as the machine's present one, or give x0"
)
_X = Mapping[str, Any] | None


def candidates(vocs: Any, results: Sequence[Result], x0: _X, safe: bool) -> Iterator[_X]:
    """The best first. A new run starts at its latest row, and a resumed one where it once did."""
    is_new = len(results) <= INITIAL_ROWS
    if not is_new:
        yield x0
    for result in reversed(results) if is_new else results:
        if not safe or _keeps_limits(vocs, result):
            yield result.x
    yield x0


def first_legal(vocs: Any, xs: Iterable[_X], safe: bool) -> dict[str, Any] | None:
    """Moved into the domains, which for a safe start may only undo the error of a read-back."""
    space = Space(_vocs.knobs(vocs))
    for x in xs:
        if x is None:
            continue
        try:
            known = {name: x[name] for name in space.keys if name in x}
            setting = space.to_setting(space.completed(known, space.low, space.contexts))
        except ValueError:  # it is from before a change of the variables
            continue
        inside = setting.clip(space.low, space.high)
        near = (np.abs(inside - setting) <= READ_BACK * space.width) | space.is_context
        if not safe or near.all():
            return dict(space.listed(inside))
    return None


def _keeps_limits(vocs: Any, result: Result) -> bool:
    for name, (low, high) in _vocs.goals(vocs)["limits"].items():
        reading = result.readings[name]
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        if reading is None or not low <= reading <= high:
            return False
    return not _results.has_failed(vocs, result)
