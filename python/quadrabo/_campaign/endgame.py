"""The end of a search: when it comes, the trials that lead up to it, and its answer."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._record import reports
from .._record.trial import Trial
from .._space.space import Setting
from .._util import checks
from .._util.checks import Array
from .answer import make_recommendation
from .evidence import key_of
from .optimizer import Optimizer
from .ramp import Blocked, ask_toward, if_legal, steps_to, violation
from .results import Recommendation
from .simplifier import SIMPLIFY, Simplifier
from .standing import reasons_of
from .stopping import CHECK, GoodEnough, NearBest

SHARE = 0.95  # of the gain that simplifying keeps, unless another is given
SIMPLIFYING_PART = 0.2  # of a run
LEAST_SIMPLIFYING = 8  # trials, after an early stop
SPARE_STEPS = 10  # on the way to one setting, beyond twice those that `max_step` needs
UNCHECKED = "No trial was left to check this simpler setting by measurement."


class Finished(Exception):
    """The search is over. The message is a word for the cause."""


class EndOptions:
    """`given` has them by their names in `minimize`. `spell` gives the name for a message."""

    def __init__(self, given: Mapping[str, Any], spell: Callable[[str], str]) -> None:
        self.spell = spell
        share, value, within = (given.get(n) for n in ("simplify", "stop_at", "stop_within"))
        if isinstance(share, bool | np.bool_):
            share = SHARE if share else None
        self.simplify = None if share is None else checks.share(spell("simplify"), share)
        self.stop_at = None if value is None else checks.finite(spell("stop_at"), value)
        self.stop_within = None if within is None else checks.positive(spell("stop_within"), within)

    def check(self, optimizer: Optimizer) -> None:
        campaign = optimizer._campaign
        for name in ("simplify", "stop_at", "stop_within"):
            if getattr(self, name) is not None and campaign.history.goals.is_tradeoff:
                raise ValueError(
                    f"{self.spell(name)} needs one objective, and this campaign has several; "
                    "make the others limits"
                )
        if self.simplify and campaign.moves.x0 is None:
            name = self.spell("simplify")
            raise ValueError(f"{name} needs x0, from which the changes are counted")


class Endgame:
    """Its trials are part of the search, so they keep to the budget, the time and the workers.

    Attributes:
        cause: "reached" or "converged" once `stop_at` or `stop_within` is met, and else empty.
        account: The same in a sentence.
        reached: A trial at the setting that has met `stop_at`, or None.
        share: Of the gain, that `simplify` keeps; or None.
    """

    def __init__(self, optimizer: Optimizer, options: EndOptions) -> None:
        options.check(optimizer)
        self._optimizer, self.share = optimizer, options.simplify
        self._campaign = campaign = optimizer._campaign
        value, within = options.stop_at, options.stop_within
        self._good = None if value is None else GoodEnough(campaign, value)
        self._near = None if within is None else NearBest(campaign, within)
        self.is_idle = not (self.share or self._good or self._near)
        self.cause = self.account = ""
        self.reached: int | None = None
        self._is_late = False
        self._sent: dict[int, Setting] = {}  # by trial, which holds only its read-back
        self._errand: tuple[Setting, str, int] | None = None  # a goal, its reason, the steps left
        self._barred: set[bytes] = set()  # goals to which no way was found
        self._latest = -1  # the trial that it last asked for

    def look(self, context: Any) -> None:
        """Raises Finished if the search has nothing left to do."""
        campaign = self._campaign
        if not self.cause and self._good and (reached := self._good.reached()) is not None:
            self.cause, self.reached = "reached", reached
            self.account = f"The setting of trial {reached} reaches {self._good.value:g}."
        if not self.cause and self._near and self._near.is_reached(self._values(context)):
            self.cause = "converged"
            self.account = (
                f"The model expects at most {self._near.potential:.3g} more to gain, which is "
                f"within {self._near.within:g}."
            )
        if self.cause:
            done = len(self._stretch()) if self.share else math.inf
            due = (campaign.history.asks - done) * SIMPLIFYING_PART / (1 - SIMPLIFYING_PART)
            if done >= max(due, LEAST_SIMPLIFYING):
                raise Finished(self.cause)

    def ask(self, context: Any, is_late: bool) -> Trial | None:
        """Its own next trial, or None if the optimiser is to choose.

        `is_late` says that no more than the part for simplifying is left of the run.
        """
        campaign, values = self._campaign, self._values(context)
        if self._must_retreat():
            return None
        if self._errand and (trial := self._step(*self._errand, context)):
            return trial
        self._is_late |= is_late
        if not self.cause:
            for goal in self._to_check(values):
                if trial := self._set_out(goal, CHECK, context):
                    return trial
        if not (self.share and (self._is_late or self.cause)):
            return None
        if not (simplifier := self._simplifier(values)):
            return None
        for goal in simplifier.goals():
            if trial := self._set_out(goal, SIMPLIFY, context):
                return trial
        if campaign.cache.plan.safe and self._barred and not self.cause:
            return None  # more measurements may open the way
        raise Finished(self.cause or "simplified")

    def recommend(self, context: Any, weights: Any) -> Recommendation:
        """The simple setting, or else the one that is good enough, or else the model's best."""
        with self._campaign.current() as campaign:
            values, remarks, setting = self._values(context), [], None
            if self.reached is not None:
                setting = next(self._setting_of(self.reached, values), None)
            if simplifier := self._simplifier(values):
                assert simplifier.simplest
                setting = simplifier.simplest.setting
                if self.reached is None and SIMPLIFY not in campaign.history.rows["reason"]:
                    advised = simplifier.modelled(self.share)
                    if simplifier.changes(advised) < simplifier.changes(setting):
                        setting, remarks = advised, [UNCHECKED]
            if setting is None:
                return self._optimizer.recommend(context, weights=weights, keep=self.share)
            time = campaign.cache.plan.moment(None)
            step = campaign.proposer.destination(campaign.position()[0], values, time)
            answer = make_recommendation(step, setting, [])
            return replace(answer, warnings=answer.warnings + remarks)

    def _values(self, context: Any) -> Array:
        return reports.context(self._campaign.space, context)

    def _stretch(self) -> list[int]:
        """The trials since simplifying began, unless the search has gone on for long since."""
        history = self._campaign.history
        asked = np.flatnonzero(history.rows["asked"])
        first, others = len(asked), 0
        for place in reversed(range(len(asked))):
            reason = history.rows["reason"][asked[place]]
            if reason == SIMPLIFY:
                first, others = place, 0
            elif (others := others + (reason not in ("route", "confirm", "move"))) > SPARE_STEPS:
                break
        return list(asked[first:].tolist())

    def _simplifier(self, context: Array) -> Simplifier | None:
        """None if there is nothing to simplify, or nothing feasible to begin with."""
        campaign = self._campaign
        if not (self.share and campaign.cache.objective().size):
            return None
        ids, settings = self._stretch(), campaign.history.rows["setting"]
        sent = {
            trial_id: self._sent.get(trial_id, settings[trial_id])
            for trial_id, reason in zip(ids, reasons_of(campaign.history, ids), strict=True)
            if reason == SIMPLIFY
        }
        floor = math.inf
        if self._good and self.reached is not None:
            floor = campaign.cache.sign * self._good.value
        simplifier = Simplifier(campaign, context, self.share, floor, sent)
        return simplifier if simplifier.simplest else None

    def _to_check(self, context: Array) -> Iterator[Setting]:
        if self._good and (trial_id := self._good.to_check()) is not None:
            yield from self._setting_of(trial_id, context)

    def _setting_of(self, trial_id: int, context: Array) -> Iterator[Setting]:
        """Nothing if it is no longer legal."""
        campaign = self._campaign
        setting = self._sent.get(trial_id, campaign.history.rows["setting"][trial_id])
        return if_legal(campaign, setting, context)

    def _must_retreat(self) -> bool:
        """After a safe run has broken a limit, the optimiser knows the way back."""
        history = self._campaign.history
        if not (self._campaign.cache.plan.safe and len(history.told)):
            return False
        if not violation(self._campaign, last := int(history.told[-1])):
            return False
        if self._errand and last == self._latest:
            self._barred.add(key_of(self._errand[0]))
        self._errand = None
        return True

    def _set_out(self, goal: Setting, reason: str, context: Any) -> Trial | None:
        campaign = self._campaign
        if key_of(goal) in self._barred:
            return None
        try:
            steps = len(steps_to(campaign, campaign.position()[0], goal))
        except Blocked:
            steps = -SPARE_STEPS
        return self._step(goal, reason, 2 * steps + SPARE_STEPS, context)

    def _step(self, goal: Setting, reason: str, left: int, context: Any) -> Trial | None:
        """The next trial on the way to a goal, or None if the way is barred."""
        campaign, self._errand = self._campaign, None
        try:
            if left <= 0:
                raise Blocked("the knobs come no closer to it")
            trial = ask_toward(self._optimizer, goal, reason, campaign.cache.plan.safe, context)
        except Blocked:
            self._barred.add(key_of(goal))
            return None
        self._latest = trial.id
        if trial.reason == reason:
            self._sent[trial.id] = goal
        else:
            self._errand = goal, reason, left - 1
        return trial
