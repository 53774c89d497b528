"""What every policy does, other than the default one, which is the core's."""

from abc import ABC, abstractmethod

from .._space.space import Point
from .step import Step


class Policy(ABC):
    """Holds options and no state: all that it needs to know is in the step."""

    _reason = "policy"  # what its trials say of why they were chosen

    @abstractmethod
    def _choose(self, step: Step) -> Point:
        """The next point, once the initial design is over."""

    def _prepare(self, step: Step) -> None:  # noqa: B027
        """Runs on every step, those of the initial design too."""
