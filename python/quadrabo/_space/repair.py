"""Legal settings near a wish: within a box, on the grids, and meeting the linear constraints."""

import heapq
import itertools
from collections.abc import Iterator

import numpy as np

from .._util.checks import Array
from .linear import LinearConstraints
from .space import Setting

MAX_BOXES = 3000  # in a row without a legal setting; to find one on a grid is NP-hard
Box = tuple[Array, Array]


def legal_settings(
    linear: LinearConstraints, target: Setting, box: Box, held: Setting | None = None
) -> Iterator[Array]:
    """Every legal combination of the discrete knobs once, about the nearest to `target` first.

    A branch and bound. The box's ends lie on the grids. Knobs that are at their value in `held`
    are the last to be changed.
    """
    space = linear.space
    scale = 1 / space.slopes(target)
    # Unequal prices keep the simplex method from cycling; a real knob gives way before a grid.
    prices = scale * (1 + 1e-3 * np.sin(np.arange(space.dim))) * np.where(space.steps > 0, 4, 1)
    if held is not None:
        prices = prices * np.where(target == held, 100, 1)
    heap: list[tuple[bool, float, int, Array, Array, Box]] = []
    order = itertools.count()

    def consider(low: Setting, high: Setting) -> None:
        loose = linear.project(target, low, high, prices)
        if loose is None:
            return
        snapped = space.snap(loose) if linear.count else loose
        gaps = np.abs(loose - snapped) / np.where(space.steps > 0, space.steps, 1) * (low < high)
        if gaps.any() and gaps.max() < 1e-6:  # on the grids but for rounding, perhaps
            fixed = (np.where(space.steps > 0, snapped, end) for end in (low, high))
            if (mended := linear.project(snapped, next(fixed), next(fixed), prices)) is not None:
                loose, gaps = mended, np.zeros(space.dim)
        distance = float(np.sum(((loose - target) * scale) ** 2))
        heapq.heappush(heap, (bool(gaps.any()), distance, next(order), loose, gaps, (low, high)))

    consider(*box)
    fruitless = 0
    while heap:
        between, _, _, setting, gaps, (low, high) = heapq.heappop(heap)
        if between:
            if (fruitless := fruitless + 1) > MAX_BOXES:
                raise ValueError(
                    f"found no setting on the knobs' grids that meets linear_constraints, in "
                    f"{MAX_BOXES} tries; there may be none"
                )
            knobs = [int(np.argmax(gaps))]
        else:
            yield setting
            fruitless, knobs = 0, [knob for knob in space.grids if low[knob] < high[knob]]
        low, high = low.copy(), high.copy()
        for knob in knobs:
            below, above = space.axes[knob].neighbours(setting[knob])
            if below >= low[knob]:
                consider(low.copy(), _with(high, knob, below))
            if above <= high[knob]:
                consider(_with(low, knob, above), high.copy())
            low[knob] = high[knob] = setting[knob]


def repair(linear: LinearConstraints, target: Setting, box: Box, position: Setting | None) -> Array:
    """The first legal setting. Raises ValueError if there is none."""
    try:
        for setting in legal_settings(linear, target, box, position):
            return setting
        where = "the knobs' bounds and grids"
        if linear.example is not None:  # so the cause is something that narrows them now
            context = ", at this context" if linear.space.contexts else ""
            where = f"the bounds and max_step of the knobs' position{context}"
        raise ValueError(f"linear_constraints cannot be met within {where}")
    except ValueError:  # the search may have given up, or been misled by rounding
        for known in (position, linear.example):
            if known is not None and linear.holds(inside := linear.space.snap(known.clip(*box))):
                return inside
        raise


def _with(ends: Array, knob: int, value: float) -> Array:
    changed = ends.copy()
    changed[knob] = value
    return changed
