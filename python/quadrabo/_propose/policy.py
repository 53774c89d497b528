"""What every policy does."""

from abc import ABC, abstractmethod

from .._util.checks import Array
from .step import Step


class Policy(ABC):
    """Holds options and no state: all that it needs to know is in the step."""

    @abstractmethod
    def _choose(self, step: Step) -> Array:
        """The next point, in the unit cube."""

    def _prepare(self, step: Step) -> None:  # noqa: B027
        """Runs on every step, the opening ones too."""
