"""Thompson sampling (Mutný and Krause 2018)."""

import math
from dataclasses import dataclass

from .._propose.policy import Policy
from .._propose.step import Step
from .._space.space import Point
from ._schedule import Schedule, check_width, width


@dataclass(frozen=True)
class Thompson(Policy):
    """Minimises one random function that fits the measurements, and ignores any movement cost.

    Args:
        scale: Multiplies the function's deviation from the mean. More explores more. A `Schedule`
            widens it as Mutný and Krause's proof does: by the larger of beta and sqrt(m + 2 log(1 /
            delta)), for m features.
    """

    scale: float | Schedule = 1.0
    _reason = "draw"

    def __post_init__(self) -> None:
        check_width("scale", self.scale)

    def _choose(self, step: Step) -> Point:
        scale = width(self.scale, step.model)
        if isinstance(self.scale, Schedule):
            scale = max(scale, math.sqrt(step.model.feature_count - 2 * math.log(self.scale.delta)))
        return step.thompson(scale)
