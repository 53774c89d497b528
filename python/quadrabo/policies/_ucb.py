"""The confidence-bound policy: UCB in Mutný and Krause, and IGP-UCB in Shi, Tan and Li."""

from dataclasses import dataclass

from .._propose.policy import Policy
from .._propose.step import Step
from .._space.space import Point
from ._schedule import Schedule, check_width, width


@dataclass(frozen=True)
class UCB(Policy):
    """Minimises the confidence bound mean - beta * sd, and ignores any movement cost.

    Shi, Tan and Li call this IGP-UCB.

    Args:
        beta: How many standard deviations the bound lies below the mean. More explores more. It is
            a number or a `Schedule`.
    """

    beta: float | Schedule = 2.0
    _reason = "bound"

    def __post_init__(self) -> None:
        check_width("beta", self.beta)

    def _choose(self, step: Step) -> Point:
        return step.bound(width(self.beta, step.model))
