"""Where a campaign stands, for the report and the command line."""

from typing import Any

import numpy as np

from .._record.history import STATES
from .optimizer import Optimizer
from .results import Recommendation


def counts(optimizer: Optimizer) -> dict[str, int]:
    """Of the trials in each state."""
    count = len(optimizer.trials)
    numbers = np.bincount(optimizer._history.rows["state"][:count], minlength=len(STATES))
    return dict(zip(STATES, numbers.tolist(), strict=True))


def latest_context(optimizer: Optimizer) -> dict[Any, float]:
    """The contexts' values in the last trial; empty if there is no trial or no context."""
    space, trials = optimizer._space, optimizer.trials
    keys = [space.keys[knob] for knob in space.contexts]
    return {key: trials[-1].x[key] for key in keys} if len(trials) else {}


def recommendation(optimizer: Optimizer, context: Any = None) -> Recommendation:
    """For `context`, or else the last trial's."""
    if not counts(optimizer)["complete"]:
        raise ValueError("there is no measurement to recommend from yet")
    return optimizer.recommend((latest_context(optimizer) or None) if context is None else context)
