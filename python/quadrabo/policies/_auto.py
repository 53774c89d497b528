"""The default policy. Its decisions are the core's, which the native tuner shares."""

from dataclasses import dataclass

from .. import _core
from .._propose.policy import Policy
from .._propose.step import Step
from .._util.checks import Array
from ._ucb import minimize_bound


@dataclass(frozen=True)
class Auto(Policy):
    """Seeks the best point when moves are free, and the lowest total when they are not."""

    def _choose(self, step: Step) -> Array:
        plan = _core.auto_policy(
            step.number, step.budget or 0, step.moves.has_cost, step.pending > 0, step.model
        )
        if plan.scouts and (point := step.scout(plan)) is not None:
            return point
        if plan.bound:
            return minimize_bound(step, plan.width, plan.cost_weight)
        return step.thompson(plan.width, plan.cost_weight)
