"""The default policy."""

import math
from dataclasses import dataclass

from .._checks import Array
from .._step import Step
from ._policy import Policy
from ._ucb import minimize_bound

WIDTH = 1.5  # fitted hyperparameters make the posterior too narrow to find a knob's other basins
HARVEST = 8  # one step in this many goes to the minimum of the mean


@dataclass(frozen=True)
class Auto(Policy):
    """Seeks the best point when moves are free, and the lowest total when they are not."""

    def _choose(self, step: Step) -> Array:
        if not step.moves.has_cost:
            return step.thompson(WIDTH if step.pending or step.number % HARVEST else 0.0)
        beta, cost_weight = _boldness(step), 1 / _horizon(step)
        if step.pending:  # a bound would choose the pending point again
            return step.thompson(max(beta / 2, 0.25), cost_weight)
        # Draws differ from step to step, and following them would pay for that jitter.
        return minimize_bound(step, beta, cost_weight)


def _steps_left(step: Step) -> float:
    """This one included. A run that has outlived its budget has no known end."""
    return step.budget - step.number + 1 if step.budget and step.number <= step.budget else math.inf


def _horizon(step: Step) -> float:
    """The steps that gain from a move. The better the model, the longer a move stays right."""
    return max(1.0, min(math.sqrt(step.number), _steps_left(step) / 2))


def _boldness(step: Step) -> float:
    """Beta rises while the model firms up, so that it then tests few knobs at a time.

    It falls to 0 as the steps that could repay a discovery run out.
    """
    beta = min(3.0, 1 + step.number / (5 * step.space.dim))
    part_left = _steps_left(step) / (step.budget or 1)
    return beta * min(1.0, max(0.0, (part_left - 0.2) / 0.4))
