"""Greedy Search (Shi, Tan and Li 2023)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._model.cache import ModelCache
from .._model.cached_models import Measurements
from .._model.spec import ModelSpec
from .._numerics.features import FourierFeatures
from .._numerics.kernels import kernel_per_group
from .._propose.policy import Policy
from .._propose.step import Step
from .._record.rows import SD, Ids
from .._space.space import Point
from ._schedule import Schedule, check_width, width

MAX_KNOBS_OBSERVED = 250  # its model of an observed cost has two inputs per knob


@dataclass(frozen=True)
class GreedySearch(Policy):
    """Minimises mean - beta * sd, plus the cost of the move (Shi, Tan and Li 2023).

    A stated cost is used exactly. For an observed one, a model of (x, previous x) learns the sum.

    Args:
        beta: How many standard deviations the bound lies below the mean. More explores more. It is
            a number or a `Schedule`.
    """

    beta: float | Schedule = 2.0
    _reason = "bound"

    def __post_init__(self) -> None:
        check_width("beta", self.beta)

    def _choose(self, step: Step) -> Point:
        if not step.moves.observed or step.position is None:
            return step.bound(width(self.beta, step.model), cost_weight=1.0)
        cache = step.cache
        source = partial(_move_rows, cache)
        models = cache.follow("move", lambda: _move_spec(cache.spec).build(), source)
        bound = _core.lower_confidence_bound(
            models.objective, width(self.beta, models.objective), 1
        )
        starts = np.vstack([step.starts(3), step.thompson(1.0)])
        return step.search([_core.with_tail(bound, step.here)], starts=starts)


def _move_spec(spec: ModelSpec) -> ModelSpec:
    """The objective's groups, and one more for each knob together with its previous value."""
    dim = len(spec.choices)
    groups, kernel = spec.groups, spec.kernel
    if spec.features:
        groups, kernel = spec.features.groups, spec.features._arguments["kernel"]
    moves = [[knob, dim + knob] for knob in range(dim)]
    if kernel is not None:
        kernel = kernel_per_group(kernel, groups, dim)
        scales = {
            knob: (each, scale)
            for each, group in zip(kernel, groups, strict=True)
            for knob, scale in zip(group, np.asarray(each.lengthscale), strict=True)
        }
        moves = [move for move in moves if move[0] in scales]
        kernel += [replace(scales[knob][0], lengthscale=scales[knob][1]) for knob, _ in moves]
    if spec.features:
        changes: dict[str, Any] = {"dim": 2 * dim, "groups": groups + moves, "kernel": kernel}
        features = FourierFeatures(**spec.features._arguments | changes)
        return replace(spec, choices=spec.choices * 2, features=features)
    return replace(spec, choices=spec.choices * 2, groups=groups + moves, kernel=kernel)


def _move_rows(cache: ModelCache, ids: Ids) -> Measurements:
    """A row that was observed, or that had nowhere to start from, counts as staying put."""
    history, (ids, points) = cache.history, cache.usable(ids)
    rows = history.rows[ids]
    origins = history.rows["setting"][np.where(rows["origin"] >= 0, rows["origin"], ids)]
    for row in np.flatnonzero(rows["asked"] & (rows["origin"] < 0)).tolist():
        start = history.origin(int(rows["origin"][row]), origins[row])
        origins[row] = origins[row] if start is None else start
    totals = cache.sign * rows["value"] + np.nan_to_num(rows["cost"])
    sds = history.numbers(SD, history.goals.first, ids)
    # Failures are for the campaign's own models to learn.
    return (
        np.hstack([points, cache.points(origins)]),
        totals[:, None],
        sds[:, None],
        np.zeros(len(ids)),
    )
