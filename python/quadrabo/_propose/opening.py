"""The first few points, before a model has anything to learn from."""

import numpy as np

from .._util.checks import Array
from .step import Step

PROBE = 0.1  # of a knob's range: the size of an opening move that has a cost


def opening_length(step: Step) -> int:
    spec = step.beliefs.spec
    if spec.features and spec.noise is not None:  # the prior is given
        return 0
    planned = 4 if step.moves.has_cost else min(10, 2 * step.space.dim + 2)
    return max(2, min(planned, step.budget // 4)) if step.budget else planned


def opening_point(step: Step) -> Array | None:
    """Where the knobs stand, and then a Latin hypercube. None once the policy can take over."""
    length, known = opening_length(step), step.model.size
    if known >= length or (known + step.pending >= length and known >= 2):
        return None
    if step.number == 1 and not known and not step.attempt:
        return step.here
    if step.number > length or step.attempt:
        unit = step.rng.random(step.space.dim)
    else:
        rng = np.random.default_rng(step.run_seed)
        strata = rng.permuted(np.tile(np.arange(length), (step.space.dim, 1)), axis=1)
        unit = (strata[:, step.number - 1] + step.rng.random(step.space.dim)) / length
    if step.moves.has_cost and not step.beliefs.history.failures:
        return np.clip(step.here + PROBE * (2 * unit - 1), step.lower, step.upper)
    return spread(step, unit)


def spread(step: Step, unit: Array) -> Array:
    """Maps the unit cube onto what is legal now, giving each of a knob's choices an equal part."""
    point: Array = step.lower + unit * (step.upper - step.lower)
    for knob in np.flatnonzero(step.space.is_choice & (step.lower < step.upper)).tolist():
        levels = step.space.unit_levels[knob]
        point[knob] = levels[int(unit[knob] * len(levels))]
    if step.linear.count:
        setting = step.linear.scatter(step.space.unsnapped(point), step.low, step.high, step.rng)
        return step.beliefs.points(setting)
    return point
