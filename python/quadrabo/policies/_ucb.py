"""The confidence-bound policy: UCB in Mutný and Krause, and IGP-UCB in Shi, Tan and Li."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._propose.policy import Policy
from .._propose.step import Step
from .._util.checks import Array
from ._schedule import Schedule, check_width, width


@dataclass(frozen=True)
class UCB(Policy):
    """Minimises mean - beta * sd, and ignores any movement cost."""

    beta: float | Schedule = 2.0

    def __post_init__(self) -> None:
        check_width("beta", self.beta)

    def _choose(self, step: Step) -> Array:
        return minimize_bound(step, width(self.beta, step.model))


def minimize_bound(
    step: Step,
    beta: float,
    cost_weight: float = 0.0,
    origin: Array | None = None,
    extra: _core.Term | None = None,
) -> Array:
    """The sd does not split over groups, so this polishes a draw's global minimum, among others."""
    terms = [_core.lower_confidence_bound(step.model, beta, 1.0), *([extra] if extra else [])]
    starts = np.vstack([step.starts(3), step.thompson(min(beta, 1.0))])
    return step.search(terms, cost_weight, origin, starts=starts)
