"""Figures of a campaign, and a report that holds them all. They need the `plot` extra.

Each plot returns a Matplotlib `Figure` that pyplot knows nothing of.
"""

from ._model import effects, interactions, predictions
from ._progress import convergence, traces
from ._readings import front, readings
from ._report import report

__all__ = [
    "convergence",
    "effects",
    "front",
    "interactions",
    "predictions",
    "readings",
    "report",
    "traces",
]
