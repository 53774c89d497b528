"""Taking the knobs to a setting, in measured steps that keep to `max_step` and to `safe`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from .._propose.detour import legal_route
from .._record import reports
from .._record.draft import Draft
from .._record.rows import COMPLETE, FAILED
from .._record.trial import Trial
from .._space.linear import READ_BACK
from .._space.space import Setting
from .._util.checks import Array
from .campaign import Campaign
from .optimizer import Optimizer

Ask = Callable[[Any], Trial]  # takes the context
Take = Callable[[Ask], Trial]  # asks, measures and tells

PATIENCE = 3  # failures in a row
SAFE_STEPS = 100  # that a safe ramp may take, beyond those that `max_step` needs
# In the unit cube. A safe ramp that cannot make a step of this length is stuck.
SHORTEST_STEP = 0.002
SAME_PLACE = 0.01  # of each knob's range, so that it holds a read-back


class Blocked(Exception):
    """The ramp cannot go on. The message says why."""


class Unsure(Blocked):
    """In a safe run, the models allow no step toward the goal."""


class Ramp:
    """Each step is a trial, since measuring is the only way in which a run can set the knobs."""

    def __init__(self, optimizer: Optimizer, take: Take) -> None:
        self._optimizer, self._campaign, self._take = optimizer, optimizer._campaign, take
        self._reached: Setting | None = None
        self._travelled: set[frozenset[bytes]] = set()  # the ends of straight lines
        self._failures = 0

    def to(self, goal: Setting, reason: str) -> Trial:
        """The trial at `goal`, which gets this reason. Those before it get "route"."""
        self._finish_pending()
        campaign, origin = self._campaign, self._reached
        with campaign.current():
            careful = campaign.cache.plan.safe and not self._knows(origin, goal)
            allowed = len(steps_to(campaign, campaign.position()[0], goal)) * 2 + 2
        self._reached = None
        for _ in range(allowed + SAFE_STEPS * careful):
            before = self._optimizer.position
            trial = self._take(partial(ask_toward, self._optimizer, goal, reason, careful))
            self._check(trial, before)
            if campaign.history.rows["reason"][trial.id] == reason:
                if origin is not None:
                    self._travelled.add(frozenset((origin.tobytes(), goal.tobytes())))
                self._reached = goal
                return trial
        raise Blocked("the knobs come no closer to it; check that they go where they are sent")

    def leads_safely_to(self, goal: Setting) -> bool:
        """From the last setting that it reached."""
        here = self._reached
        return here is not None and (np.array_equal(here, goal) or self._knows(here, goal))

    def _knows(self, start: Setting | None, goal: Setting) -> bool:
        """Whether this straight line has been travelled in safety, and that still counts."""
        if start is None or self._campaign.cache.plan.drift:
            return False
        return frozenset((start.tobytes(), goal.tobytes())) in self._travelled

    def _finish_pending(self) -> None:
        """Steps count from the position, which is in doubt while its trial is pending."""
        with self._campaign.current() as campaign:
            pending = campaign.history.pending
            trial = pending.get(campaign.position()[1])
            if trial is None or not (campaign.moves.limited or campaign.cache.plan.safe):
                return
            if len(pending) > 1:
                raise Blocked(
                    f"{len(pending)} trials are pending, so the position of the knobs is in doubt; "
                    "finish those trials, or set the position"
                )
        self._take(lambda context: trial)

    def _check(self, trial: Trial, before: Any) -> None:
        campaign, space = self._campaign, self._campaign.space
        fault = violation(campaign, trial.id)
        if fault and campaign.cache.plan.safe:
            if before is not None:
                back = space.snap(space.to_setting(before).clip(space.low, space.high))
                self._take(partial(ask_toward, self._optimizer, back, "fallback", False))
            raise Blocked(f"trial {trial.id} {fault}, so the knobs were taken one step back")
        self._failures = self._failures + 1 if trial.state == "failed" else 0
        if self._failures >= PATIENCE:
            raise Blocked(f"{PATIENCE} trials in a row failed")


def ask_toward(
    optimizer: Optimizer, goal: Setting, reason: str, careful: bool, context: Any
) -> Trial:
    """Asks for the next step. If `careful`, it is one that the models of a safe run allow."""
    campaign = optimizer._campaign

    def propose(draft: Draft) -> None:
        (here, origin), end = campaign.position(), goal.copy()
        end[campaign.space.contexts] = reports.context(campaign.space, context)
        step = (steps_to(campaign, here, end) or [end])[0]
        if careful and here is not None:
            step = _safe_step(campaign, np.where(campaign.space.is_context, end, here), step)
        draft.ask([step], [reason if (step == end).all() else "route"], [-1], here, origin)

    return optimizer._asked(propose)[0]


def legal_setting(campaign: Campaign, setting: Setting, name: str, other: Setting) -> Setting:
    """The setting that a read-back stands for. A knob that cannot move is as in `other`."""
    space = campaign.space
    slack = READ_BACK * (space.high - space.low) * ~space.is_choice
    near = (space.low - slack <= setting) & (setting <= space.high + slack)
    legal = np.where(near, space.snap(setting.clip(space.low, space.high)), setting)
    legal = np.where(campaign.moves.max_step == 0, other, legal)
    legal = np.where(space.is_context, other, np.where(space.is_fixed, space.low, legal))
    try:
        campaign.proposer.check_legal(name, legal)
    except ValueError as error:
        raise Blocked(str(error)) from None
    return legal


def if_legal(campaign: Campaign, setting: Setting, context: Array) -> Iterator[Setting]:
    """The same in this context, or nothing if it is not legal."""
    here = campaign.position()[0]
    other = np.array(setting if here is None else here)
    other[campaign.space.contexts] = context
    with suppress(Blocked):
        yield legal_setting(campaign, setting, "it", other)


def violation(campaign: Campaign, trial_id: int) -> str | None:
    """As in "breaks the limit on 'loss'" or "has failed". None if the trial did neither."""
    with campaign.lock:
        if campaign.history.rows["state"][trial_id] == FAILED:
            return "has failed"
        flaws = campaign.cache.eligibility.flaws(np.array([trial_id]))
        causes = (flaw.cause for flaw in flaws if flaw.measured and flaw.trials[0])
        return next((cause for cause in causes if cause.startswith("breaks")), None)


def is_safe_route(campaign: Campaign, settings: list[Setting]) -> bool:
    """Whether the models of a safe run allow each move from one of these settings to the next."""
    return all(_allows(campaign, *move) for move in pairwise(settings))


def steps_to(campaign: Campaign, here: Setting | None, goal: Setting) -> list[Setting]:
    """The route within `max_step`. The read-back of a knob that is held still may waver."""
    if here is None:
        return [goal]
    start = np.where(campaign.moves.max_step == 0, goal, here)
    try:
        return legal_route(campaign.cache, campaign.moves, start, goal)
    except ValueError as error:
        raise Blocked(str(error)) from None


def _safe_step(campaign: Campaign, here: Setting, step: Setting) -> Setting:
    """As much of the move as the models allow."""
    space = campaign.space
    length = space.length(here, step)
    if _allows(campaign, here, step):
        return step
    # The models need not be sure of a setting that was measured, if the way is no worse than it.
    near = length <= _core.largest_safe_radius and _was_kept(campaign, step)
    if near and (length < SHORTEST_STEP or _allows(campaign, step, here)):
        return step
    proposer, time = campaign.proposer, campaign.cache.plan.moment(None)
    move = proposer.step(proposer.region(here, step[space.contexts]), time)
    shorter = move.setting(move.searcher().safe_move(campaign.cache.points(step)))
    if space.length(here, shorter) >= SHORTEST_STEP:
        return shorter
    raise Unsure("the models are not confident that the straight way there keeps every limit")


def _allows(campaign: Campaign, start: Setting, end: Setting) -> bool:
    cache = campaign.cache
    if (start != end)[campaign.space.is_choice].any():
        return False
    points = cache.points(np.array([start, end]))
    return cache.models().allows_move(points[0], points[1], cache.plan.moment(None))


def _was_kept(campaign: Campaign, setting: Setting) -> bool:
    """Whether the latest measurement there kept every limit, on a system that stands still."""
    history, space = campaign.history, campaign.space
    gaps = np.abs(space.to_unit(history.rows["setting"][history.told]) - space.to_unit(setting))
    ids = history.told[(gaps[:, ~space.is_context] <= SAME_PLACE).all(axis=1)]
    ids = ids[np.isin(history.rows["state"][ids], (COMPLETE, FAILED))][-1:]
    return not campaign.cache.plan.drift and len(campaign.cache.eligibility.eligible(ids)) > 0
