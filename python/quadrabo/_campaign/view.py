"""What tables, plots, adapters and the command may know of a campaign, beyond its public calls."""

from typing import Any

import numpy as np

from .._record.history import STATES, Ids
from .optimizer import Optimizer
from .results import Recommendation


class View:
    """Read-only. It shows the trials that there were when it was made."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer, campaign = optimizer, optimizer._campaign
        with campaign.current():
            history = self._history = campaign.history
            self.space, self.moves, self.sign = (
                campaign.space,
                campaign.moves,
                campaign.beliefs.sign,
            )
            self.direction: str = campaign.options.direction
            self.budget = campaign.proposer.budget
            self.asks, self.pending = history.asks, list(history.pending.values())
            self.rows = history.rows.view()
            self.constraints = {
                name: each.rows.view() for name, each in history.constraints.items()
            }
        for table in (self.rows, *self.constraints.values()):
            table.flags.writeable = False

    @property
    def ended_asks(self) -> int:
        return self.asks - len(self.pending)

    @property
    def counts(self) -> dict[str, int]:
        """Of the trials in each state."""
        return {state: int((self.rows["state"] == code).sum()) for code, state in enumerate(STATES)}

    def eligible(self) -> Ids:
        """The trials that may count as best."""
        return self._history.eligible(np.arange(len(self.rows)))

    def is_modelled(self) -> bool:
        """Whether the model has any row to go by."""
        with self._optimizer._campaign.lock:
            return self._optimizer._campaign.beliefs.objective().size > 0

    def latest_context(self) -> dict[Any, float]:
        """The contexts' values in the last trial; empty if there is no trial or no context."""
        knobs = self.space.contexts if len(self.rows) else []
        return {self.space.keys[knob]: float(self.rows["setting"][-1, knob]) for knob in knobs}

    def recommendation(self, context: Any = None) -> Recommendation:
        """For `context`, or else the last trial's."""
        if not self.counts["complete"]:
            raise ValueError("there is no measurement to recommend from yet")
        latest = self.latest_context() or None
        return self._optimizer.recommend(latest if context is None else context)
