"""What tables, plots, adapters and the command may know of a campaign, beyond its public calls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._record.draft import Draft
from .._record.rows import CONSTRAINT, DISCARDED, READING, SD, STATES, Ids
from .._record.trial import Trial
from .._space.space import Setting, Settings
from .._util.checks import Array
from . import corrections, standing
from .answer import about_distrusted, start_of
from .optimizer import Optimizer
from .ramp import is_safe_route, violation
from .results import Recommendation, why_no_best


def together(optimizer: Optimizer, edit: Callable[[Draft], None]) -> None:
    """Records all that `edit` tells, amends, discards and observes on a draft, or none of it."""
    corrections.record(optimizer._campaign, edit)


def discard_observed(draft: Draft, places: list[int], reasons: list[str | None]) -> None:
    """Makes these of the rows that the draft has observed start out as discarded trials."""
    assert draft._observed
    (rows, keys), history = draft._observed, draft.history
    for place, reason in zip(places, reasons, strict=True):
        row = rows[place]
        numbers = [
            (*key, n) for key, n in zip(keys, row["numbers"].tolist(), strict=True) if n == n
        ]
        before: dict[str, Any] = {
            field: {name: n for each, name, n in numbers if each == kind}
            for field, kind in (("readings", READING), ("sd", SD), ("constraints", CONSTRAINT))
        }
        before |= {
            "state": STATES[row["state"]],
            "value": None if np.isnan(row["value"]) else float(row["value"]),
            "cost": None,
            "note": row["note"],
            "time": float(row["time"]),
            "reason": reason,
            "x": history.space.listed(row["setting"]),
        }
        draft.add_event("discard", trial=len(history.rows) + place, before=before)
        row["state"], row["value"], row["reason"] = DISCARDED, np.nan, reason or row["reason"]


class View:
    """Read-only. It shows the trials that there were when it was made."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        with optimizer._campaign.current() as campaign:
            history = campaign.history
            self._cache, self.options = campaign.cache, campaign.options
            self.space, self.moves, self.goals = campaign.space, campaign.moves, history.goals
            self.sign, self.direction = self.goals.sign, self.goals.direction
            self.path = campaign.store.path if campaign.store else None
            self.budget = campaign.proposer.budget
            self.asks, self.pending = history.asks, list(history.pending.values())
            self.position_trial = campaign.position()[1]  # negative if it is no trial's
            self.rows, self.events = history.rows.view(), tuple(history.events)
            self._keys, self.constraint_names = history.keys, tuple(history.constraints)
        self.rows.flags.writeable = False

    def names(self, kind: str) -> list[str]:
        """Of each "reading", "sd" or "constraint" that has ever been told."""
        return [name for each, name in self._keys if each == kind]

    def numbers(self, kind: str) -> dict[str, Array]:
        """Each "reading", "sd" or "constraint" that a trial has, by name, with NaN for none."""
        columns = zip(self._keys, self.rows["numbers"].T, strict=True)
        return {
            name: column
            for (each, name), column in columns
            if (each == kind and not np.isnan(column).all())
            or ((each, kind) == ("constraint",) * 2 and name in self.constraint_names)
        }

    @property
    def ended_asks(self) -> int:
        return self.asks - len(self.pending)

    @property
    def counts(self) -> dict[str, int]:
        """Of the trials in each state."""
        return {state: int((self.rows["state"] == code).sum()) for code, state in enumerate(STATES)}

    def eligible(self) -> Ids:
        """The trials that may count as best."""
        return self._cache.eligibility.eligible(np.arange(len(self.rows)))

    def why_not(self, trial_id: int) -> str | None:
        """Why a trial cannot be the best, as in "it is pending"; None if it can."""
        return self._cache.eligibility.why_not(trial_id)

    def violation(self, trial_id: int) -> str | None:
        """As in "breaks the limit on 'loss'" or "has failed". None if the trial did neither."""
        return violation(self._optimizer._campaign, trial_id)

    def is_unsafe_route(self, steps: list[Any]) -> bool:
        """Whether the run is safe, and its models do not allow these moves from here."""
        with self._optimizer._campaign.current() as campaign:
            here, settings = campaign.position()[0], [self.space.to_setting(x) for x in steps]
            if not (campaign.cache.plan.safe and steps) or here is None:
                return False
            here = np.where(self.space.is_context, settings[0], here)
            return not is_safe_route(campaign, [here, *settings])

    def distrusted(self) -> tuple[list[int], list[str]]:
        """The trials that the models do not believe, and a sentence on them if there are any."""
        with self._optimizer._campaign.lock:
            ids = self._cache.distrusted()
        return ids, list(about_distrusted(ids))

    def has_best(self) -> bool:
        with self._optimizer._campaign.lock:
            return len(self._cache.best()) > 0

    def why_no_best(self) -> str:
        return why_no_best(self._cache)

    def is_modelled(self) -> bool:
        """Whether the model has any row to go by."""
        with self._optimizer._campaign.lock:
            return self._cache.objective().size > 0

    def ended(self, count: int, asked: bool = False) -> Ids:
        """The latest trials that are complete or have failed; if `asked`, no observed ones."""
        ids = standing.ended(self._cache.history, count)
        ids = ids[ids < len(self.rows)]
        return ids[self.rows["asked"][ids]] if asked else ids

    def latest(self) -> Trial | None:
        """The trial that ended last."""
        return next(map(self._cache.history.trial, self.ended(1).tolist()), None)

    def margins(self) -> list[standing.Margin]:
        """Of each limit and constraint in its latest measurement, the tightest first."""
        with self._optimizer._campaign.lock:
            return standing.margins(self._cache.history)

    def latest_context(self, measured: bool = False) -> dict[Any, float]:
        """The contexts' values in the last trial, or the last `measured` one; empty for none."""
        last = self.rows["setting"][self.ended(1)] if measured else self.rows["setting"][-1:]
        knobs = self.space.contexts if len(last) else []
        return {self.space.keys[knob]: float(last[0, knob]) for knob in knobs}

    def start(self, setting: Setting) -> tuple[Setting, str]:
        """What a gain counts from, in the contexts of `setting`, and its name. It needs a model."""
        with self._optimizer._campaign.lock:
            return start_of(self._cache, setting)

    def expected(
        self, settings: Settings, time: float | None = None
    ) -> dict[str, tuple[Array, Array]]:
        """The mean and the sd of each reading that an option names and that has been measured."""
        with self._optimizer._campaign.lock:
            return self._cache.predict_readings(settings, self._cache.plan.moment(time))

    def recommendation(self, context: Any = None, **asked: Any) -> Recommendation:
        """For `context`, or else the last trial's. The other arguments go to `recommend`."""
        if not self.counts["complete"]:
            raise ValueError("there is no measurement to recommend from yet")
        latest = self.latest_context() or None
        return self._optimizer.recommend(latest if context is None else context, **asked)
