"""Ending a search early: at a value that is good enough, or with little left to gain."""

import math

import numpy as np

from .._record.rows import Ids
from .._space.space import Setting
from .._util.checks import Array
from .answer import potential
from .campaign import Campaign
from .confirmation import student
from .ramp import SAME_PLACE
from .standing import reasons_of

CHECK = "check"  # the reason of a trial that measures a good value again
LEAST_CHECKS, MOST_CHECKS = 2, 8  # at one setting
SURE_SDS = 2.33  # of a one-sided bound of 99%
RECENT, RECENT_CHECKS = 20, 6  # no new series begins while so many of so many trials were checks
OLDEST_CHECK = 100  # trials ago, that still counts
LOOK_EVERY, LOOK_PART = 5, 0.02  # trials between looks at the potential, or this part of all


class GoodEnough:
    """`stop_at`. The reading that first reaches the value may be luck, so only fresh ones decide.

    They are a *series* of checks at that setting, which goes on until it passes or is refuted.
    """

    def __init__(self, campaign: Campaign, value: float) -> None:
        self._campaign, self.value = campaign, value
        self._first = len(campaign.history.rows) if campaign.cache.plan.drift else 0

    def reached(self) -> int | None:
        """A trial at a setting that is known to be good enough."""
        if self._campaign.cache.spec.noise == 0:
            hits = self._hits(self._campaign.cache.best())
            return int(hits[0]) if len(hits) else None
        series = self._series()
        return series[-1] if self._passes(series) else None

    def to_check(self) -> int | None:
        """The trial whose setting should be measured next, if any."""
        history = self._campaign.history
        if CHECK in reasons_of(history, list(history.pending)):
            return None
        if series := self._series():
            return series[-1]
        checks = np.flatnonzero(history.rows["reason"][history.told] == CHECK)
        if np.count_nonzero(checks >= len(history.told) - RECENT) >= RECENT_CHECKS:
            return None
        hits = self._hits(history.told[checks[-1] + 1 if len(checks) else 0 :])
        if not len(hits):
            return None
        hits = hits[np.argsort(self._shortfalls(hits), kind="stable")[:RECENT]]
        expected = self._campaign.cache.predict(history.rows["setting"][hits])[0]
        return int(hits[np.argmin(history.goals.sign * expected)])

    def _shortfalls(self, ids: Ids | list[int]) -> Array:
        history = self._campaign.history
        return np.asarray(history.goals.sign * (history.rows["value"][ids] - self.value))

    def _hits(self, ids: Ids) -> Ids:
        ids = ids[self._shortfalls(ids) <= 0]
        return self._campaign.cache.eligibility.eligible(ids) if len(ids) else ids

    def _series(self) -> list[int]:
        """The latest one, or none if that was refuted."""
        history, cache = self._campaign.history, self._campaign.cache
        latest = history.told[-OLDEST_CHECK:]
        series: list[int] = []
        for check in latest[(history.rows["reason"][latest] == CHECK) & (latest >= self._first)]:
            if series and not self._is_same_place(series[0], check):
                series = []
            series.append(int(check))
            is_kept = len(cache.eligibility.eligible(np.array([check]))) > 0
            is_spent = len(series) >= MOST_CHECKS and not self._passes(series)
            if not is_kept or self._shortfalls(series).mean() > 0 or is_spent:
                series = []
        return series

    def _is_same_place(self, one: int, other: int) -> bool:
        space, settings = self._campaign.space, self._campaign.history.rows["setting"]
        first, second = space.to_unit(space.turned(settings[[one, other]], settings[one]))
        return bool((np.abs(first - second)[~space.is_context] <= SAME_PLACE).all())

    def _passes(self, series: list[int]) -> bool:
        """By the model's noise, or by their own scatter, which is far less on a rough function."""
        if len(series) < LEAST_CHECKS:
            return False
        shortfalls, cache = self._shortfalls(series), self._campaign.cache
        scatter = float(shortfalls.std(ddof=1))
        by_model = SURE_SDS * max(scatter, cache.objective().noise)
        margin = min(by_model, 2 * student(len(series) - 1) * scatter)
        return bool(shortfalls.mean() + margin / math.sqrt(len(series)) <= 0)


class NearBest:
    """`stop_within`. A model may be too sure for a moment, so two looks in a row must agree."""

    def __init__(self, campaign: Campaign, within: float) -> None:
        self._campaign, self.within = campaign, within
        self.potential = math.inf  # at the latest look
        self._looked = 0  # when so many trials had ended
        self._was_below = campaign.history.asks > 0  # so that a run that has ended stays so

    def is_reached(self, context: Array) -> bool:
        campaign = self._campaign
        count = len(campaign.history.told)
        if count < self._looked + max(LOOK_EVERY, LOOK_PART * count):
            return False
        self._looked, self.potential = count, math.inf
        if len(campaign.cache.best()) and campaign.cache.objective().size:
            time = campaign.cache.plan.moment(None)
            step = campaign.proposer.destination(campaign.position()[0], context, time)
            best: Setting = step.setting(step.searcher().recommend([], None))
            self.potential = potential(step, best)
        before, self._was_below = self._was_below, self.potential < self.within
        return before and self._was_below
