"""Greedy Search (Shi, Tan and Li 2023)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._model.spec import ModelSpec
from .._numerics.features import FourierFeatures
from .._numerics.kernels import kernel_per_group
from .._propose.policy import Policy
from .._propose.step import DESCENTS, SAMPLES, Step
from .._record.history import Ids
from .._util.checks import Array
from ._schedule import Schedule, check_width, width
from ._ucb import minimize_bound


@dataclass(frozen=True)
class GreedySearch(Policy):
    """Minimises a lower confidence bound on this step's objective plus the cost of its move.

    A stated cost is used exactly. For an observed one, a model of (x, previous x) learns the sum.
    """

    beta: float | Schedule = 2.0

    def __post_init__(self) -> None:
        check_width("beta", self.beta)

    def _choose(self, step: Step) -> Array:
        if not step.moves.observed or step.position is None:
            return minimize_bound(step, width(self.beta, step.model), cost_weight=1.0)
        dim = step.space.dim
        model = step.beliefs.model("move", partial(_move_spec, step), partial(_move_rows, step))
        terms = [_core.lower_confidence_bound(model, width(self.beta, model), 1.0)]
        terms += [_core.padded(penalty, 2 * dim) for penalty in step.penalties]
        held = np.zeros((dim, 6))
        held[:, 0] = held[:, 1] = step.here
        domain = _core.Domain(np.vstack([step.reach.table, held]), step.space.unit_levels)
        starts = np.vstack([step.starts(3), step.thompson(1.0)])
        starts = np.hstack([starts, starts])
        return _core.multistart(terms, domain, starts, step.seed, SAMPLES, DESCENTS)[:dim]


def _move_spec(step: Step) -> ModelSpec:
    """The objective's groups, and one more for each knob together with its previous value."""
    spec, dim = step.beliefs.spec, step.space.dim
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


def _move_rows(step: Step, ids: Ids) -> tuple[Array, Array]:
    """A row that was observed, or that had nowhere to start from, counts as staying put."""
    beliefs, table = step.beliefs, step.beliefs.history.rows
    rows = table[ids]
    origins = table["setting"][np.where(rows["origin"] >= 0, rows["origin"], ids)]
    costs = np.nan_to_num(rows["cost"])
    if step.moves.x0 is not None:
        origins[rows["asked"] & (rows["origin"] < 0)] = step.moves.x0
    points = np.hstack([beliefs.points(rows["setting"]), beliefs.points(origins)])
    return beliefs.usable(points, beliefs.sign * rows["value"] + costs)
