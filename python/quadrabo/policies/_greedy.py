"""Greedy Search (Shi, Tan and Li 2023)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._model.beliefs import Beliefs
from .._model.spec import ModelSpec
from .._numerics.features import FourierFeatures
from .._numerics.kernels import kernel_per_group
from .._propose.policy import Policy
from .._propose.step import Step
from .._record.history import Ids
from .._space.moves import Moves
from .._space.space import Point, Points
from .._util.checks import Array
from ._schedule import Schedule, check_width, width


@dataclass(frozen=True)
class GreedySearch(Policy):
    """Minimises a lower confidence bound on this step's objective plus the cost of its move.

    A stated cost is used exactly. For an observed one, a model of (x, previous x) learns the sum.
    """

    beta: float | Schedule = 2.0

    def __post_init__(self) -> None:
        check_width("beta", self.beta)

    def _choose(self, step: Step) -> Point:
        if not step.moves.observed or step.position is None:
            return step.bound(width(self.beta, step.model), cost_weight=1.0)
        beliefs = step.beliefs
        source = partial(_move_rows, beliefs, step.moves)
        models = beliefs.follow("move", lambda: _move_spec(beliefs.spec).build(), source)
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


def _move_rows(beliefs: Beliefs, moves: Moves, ids: Ids) -> tuple[Points, Array, Array]:
    """A row that was observed, or that had nowhere to start from, counts as staying put."""
    table = beliefs.history.rows
    rows = table[ids]
    origins = table["setting"][np.where(rows["origin"] >= 0, rows["origin"], ids)]
    costs = np.nan_to_num(rows["cost"])
    if moves.x0 is not None:
        origins[rows["asked"] & (rows["origin"] < 0)] = moves.x0
    points = np.hstack([beliefs.points(rows["setting"]), beliefs.points(origins)])
    points, totals, _ = beliefs.usable(ids, points, beliefs.sign * rows["value"] + costs)
    return points, totals[:, None], np.zeros(len(totals))  # failures are the campaign's to model
