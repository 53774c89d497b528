"""The confidence widths under which the papers prove their bounds."""

import math
from dataclasses import dataclass

from .. import _core
from .._util import checks


@dataclass(frozen=True)
class Schedule:
    """A beta that grows during the run, as the papers' proofs need. It explores far more than 2.

    It grows with g, the information that the measurements so far have given. The papers use the
    largest possible g, and this uses the realised one.

    Args:
        norm_bound: A bound on the objective's norm under the kernel.
        delta: The chance that the objective leaves the confidence band.
        form: "igp" is norm_bound + sqrt(2 (g + 1 + log(1 / delta))), as in Shi, Tan and Li. "qff"
            is norm_bound + sqrt(g + 2 log(1 / delta)), as in Mutný and Krause.
    """

    norm_bound: float = 1.0
    delta: float = 0.05
    form: str = "igp"

    def __post_init__(self) -> None:
        checks.finite("norm_bound", self.norm_bound, 0)
        if not 0 < checks.number("delta", self.delta) < 1:
            raise checks.refuse("delta", self.delta, "a probability above 0 and below 1")
        if self.form not in ("igp", "qff"):
            raise checks.refuse("form", self.form, '"igp" or "qff"')


def check_width(name: str, width: float | Schedule) -> None:
    if not isinstance(width, Schedule):
        checks.finite(name, width, 0)


def width(beta: float | Schedule, model: _core.Model, bands: int = 1) -> float:
    """Beta's value now. `bands` is how many confidence bands must hold together."""
    if not isinstance(beta, Schedule):
        return float(beta)
    gain, risk = model.information_gain, math.log(bands / beta.delta)
    return beta.norm_bound + math.sqrt(
        2 * (gain + 1 + risk) if beta.form == "igp" else gain + 2 * risk
    )
