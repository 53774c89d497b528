"""The default policy."""

from dataclasses import dataclass

from .._checks import Array
from .._step import Step
from ._policy import Policy

WIDTH = 1.5  # fitted hyperparameters make the posterior too narrow to find a knob's other basins
HARVEST = 8  # one step in this many goes to the minimum of the mean


@dataclass(frozen=True)
class Auto(Policy):
    """Widened Thompson sampling, with a step at the mean's minimum now and then."""

    def _choose(self, step: Step) -> Array:
        if step.moves.has_cost:
            return step.thompson(1.0, step.number**-0.5)
        return step.thompson(WIDTH if step.pending or step.number % HARVEST else 0.0)
