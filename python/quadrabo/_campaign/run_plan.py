"""How a run measures and how it ends, the same for `minimize` and for the command."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import _core
from .._record.trial import Trial
from .._space.space import Setting
from .._util import checks
from .answer import start_of
from .clock import Clock
from .confirmation import Confirmation, judge
from .endgame import SIMPLIFYING_PART, Endgame, EndOptions
from .optimizer import Optimizer
from .ramp import Blocked, Ramp, Take, Unsure, is_safe_route, legal_setting, steps_to, violation
from .repeats import Repeats, Reply
from .results import Recommendation, why_no_best

MAX_REPEATS, MAX_TURNS = 10_000, 1000
TURNS = 5  # of a confirmation, unless a number is given
ATTEMPTS = 3  # at a recommendation, which the steps toward it may show to be unsafe
SHORT_STEPS = 3  # with which a safe ramp into an unmeasured region begins
# Kept free for working out the recommendation: this part of a time limit, up to so many seconds.
SPARE_PART, SPARE_SECONDS = 0.05, 5.0


class RunOptions:
    """`given` has them by their names in `minimize`. `spell` gives the name for a message."""

    def __init__(self, given: Mapping[str, Any], spell: Callable[[str], str] = str) -> None:
        self.clock = Clock(given.get("time_limit"))
        budget, self.moves = given.get("budget"), given.get("move", False)
        self.budget = None if budget is None else checks.integer(spell("budget"), budget, 1)
        self.repeats = checks.integer(spell("repeats"), given["repeats"], 1, MAX_REPEATS)
        self.turns = checked_turns(spell("confirm"), given.get("confirm", False))
        if not isinstance(self.moves, bool | np.bool_):
            raise checks.refuse(spell("move"), self.moves, "True or False")
        self.end = EndOptions(given, spell)


def checked_turns(name: str, confirm: Any) -> int:
    if isinstance(confirm, bool | np.bool_):
        return TURNS * bool(confirm)
    if (turns := checks.integer(name, confirm, 0, MAX_TURNS)) == 1:
        raise checks.refuse(name, confirm, "2 or more turns, since one shows nothing of the noise")
    return turns


class RunPlan:
    """After the search come `turns` at the recommendation and the start, and if `moves`, a move.

    Attributes:
        advice: The recommendation that was confirmed or moved to; None if there was none.
        moved: Whether the knobs were left there on request.
        obstacle: Why the confirmation or the move could not be finished, or else empty.
    """

    def __init__(self, optimizer: Optimizer, options: RunOptions) -> None:
        self._optimizer, self._campaign, self.clock = optimizer, optimizer._campaign, options.clock
        self.budget, self._count = options.budget or sys.maxsize, options.repeats
        self.turns, self.moves = options.turns, bool(options.moves)
        self.endgame = Endgame(optimizer, options.end)
        self.advice: Recommendation | None = None
        self.moved, self.obstacle = False, ""
        self._ends: tuple[Setting, Setting] | None = None  # the recommendation, and the start
        self._visits: tuple[list[Trial], list[Trial]] = ([], [])
        self._ramp: Ramp | None = None
        self._weights: Any = None
        self._cut = ""  # why the confirmation has fewer turns than were asked for
        if self.turns and (x0 := self._campaign.moves.x0) is not None:
            try:
                self._start(x0)
            except Blocked as error:
                raise ValueError(f"the result could not be confirmed: {error}") from None

    @property
    def repeats(self) -> Repeats:
        goals, safe = self._campaign.history.goals, self._campaign.cache.plan.safe
        return Repeats(self._count, goals.sources, goals.limits, safe)

    def merged(self, replies: list[Reply]) -> Reply:
        return self.repeats.merged(self._campaign.history, replies)

    def spent(self) -> int:
        """How much of the budget has gone on trials that have ended."""
        history = self._campaign.history
        return min(history.asks - len(history.pending), self.budget)

    def is_spent(self) -> bool:
        with self._campaign.current() as campaign:
            return campaign.history.asks >= self.budget and not campaign.history.pending

    def has_time(self, part: float = 0.0) -> bool:
        """For one more trial of the search, all that follows it, and this part of the limit."""
        if (limit := self.clock.limit) == math.inf:
            return True
        if not (self.turns or self.moves):
            return self.clock.has_time(1, part * limit)
        spare = min(SPARE_PART * limit, SPARE_SECONDS)
        return self.clock.has_time(1 + self._closing_trials(), spare + part * limit)

    def is_late(self) -> bool:
        """Whether only the part for simplifying is left, of the budget or of the time."""
        left = self.budget - self._campaign.history.asks
        return left <= SIMPLIFYING_PART * self.budget or not self.has_time(SIMPLIFYING_PART)

    def recommendation(self, context: Any = None, weights: Any = None) -> Recommendation | None:
        """The run's answer, or None if no trial is feasible."""
        with self._campaign.current() as campaign:
            if self.advice or not len(campaign.cache.best()):
                return self.advice
            return self.endgame.recommend(context, weights)

    def finish(self, take: Take, context: Any = None, weights: Any = None) -> None:
        if not (self.turns or self.moves):
            return
        self._weights = weights
        self._ramp = ramp = Ramp(self._optimizer, take)
        try:
            goal, trial = self._approach(ramp, context, weights)
            if self.turns:
                if not self._confirm(ramp, goal, trial) or not self.moves:
                    return
                trial = ramp.to(goal, "move")
            if fault := violation(self._campaign, trial.id):
                raise Blocked(f"trial {trial.id}, at the recommendation, {fault}")
            self.moved = True
        except Blocked as error:
            self.obstacle = str(error)

    def setting_of(self, trial: Trial | None) -> Setting:
        """The legal one where that trial was, or for None at the start."""
        with self._campaign.current() as campaign:
            here = campaign.position()[0]
            here = campaign.space.low if here is None else here
            if trial:
                setting = campaign.space.to_setting(trial.x)
                return legal_setting(campaign, setting, f"trial {trial.id}", here)
            if campaign.moves.x0 is None and not len(campaign.cache.best()):
                raise Blocked("there is no start, since the campaign has no x0 and no result")
            return self._start(here)

    def go_back(self, take: Take, trial: Trial | None) -> None:
        try:
            goal = self.setting_of(trial)
            last = Ramp(self._optimizer, take).to(goal, "move")
            if fault := violation(self._campaign, last.id):
                raise Blocked(f"its last trial, {last.id}, {fault}")
        except Blocked as error:
            self.obstacle = str(error)

    def obstacle_message(self) -> str:
        """For an `obstacle`."""
        if len(self._visits[1]) < (2 if self._cut else self.turns):
            return f"the confirmation could not be finished: {self.obstacle}"
        return f"the move could not be finished: {self.obstacle}"

    def confirmation(self) -> Confirmation | None:
        """By the measurements so far. None if it has not begun."""
        if self._ends is None:
            return None
        campaign, (at_x, at_start) = self._campaign, self._visits
        x, start = map(campaign.space.to_x, self._ends)
        if np.array_equal(*self._ends):
            verdict = "Not confirmed: the start itself is recommended, so there is no gain."
            return Confirmation(x, start, False, verdict, 0.0, 0.0, (0.0, 0.0), list(at_x))
        faults = [f"trial {t.id} {fault}" for t in at_x if (fault := violation(campaign, t.id))]
        cut = (self._cut or self.obstacle or "the run was stopped") * (len(at_start) < self.turns)
        return judge(campaign.history.goals, x, start, self._visits, faults, cut, self._weights)

    def route(self, here: Any, x: Any) -> tuple[list[Any], bool]:
        """The route from one `x` to another, and whether it is as safe as the campaign asks."""
        with self._campaign.current() as campaign:
            space, goal = campaign.space, campaign.space.to_setting(x)
            if here is None:
                return [x], True
            start = np.where(space.is_context, goal, space.to_setting(here))
            steps = steps_to(campaign, start, goal)
            known = self._ramp is not None and self._ramp.leads_safely_to(goal)
            safe = not campaign.cache.plan.safe or known or is_safe_route(campaign, [start, *steps])
            return [space.to_x(setting) for setting in steps], safe

    def _approach(self, ramp: Ramp, context: Any, weights: Any) -> tuple[Setting, Trial]:
        """Goes to the recommendation. Returns it, and the trial there."""
        with self._campaign.current() as campaign:
            if not len(campaign.cache.best()):
                raise Blocked(why_no_best(campaign.cache))
        attempts = ATTEMPTS
        while True:
            self.advice = self.endgame.recommend(context, weights)
            goal = campaign.space.to_setting(self.advice.x)
            if self.turns:
                self._ends = goal, self._start(goal)
            try:
                return goal, ramp.to(goal, "confirm" if self.turns else "move")
            except Unsure:
                if not (attempts := attempts - 1):
                    raise

    def _confirm(self, ramp: Ramp, goal: Setting, first: Trial) -> bool:
        """It ends at the start, so that the knobs are left at a new setting only on request."""
        assert self._ends
        (at_x, at_start), start = self._visits, self._ends[1]
        at_x.append(first)
        if np.array_equal(goal, start):
            return False
        at_start.append(ramp.to(start, "confirm"))
        leg = len(self.route(*map(self._campaign.space.to_x, self._ends))[0])
        while len(at_start) < self.turns:
            if not self.clock.has_time(leg * (2 + self.moves)):
                self._cut = "the time limit was reached"
                if len(at_start) < 2:
                    raise Blocked(self._cut)
                break
            at_x.append(ramp.to(goal, "confirm"))
            at_start.append(ramp.to(start, "confirm"))
        confirmation = self.confirmation()
        return confirmation is not None and confirmation.confirmed

    def _start(self, other: Setting) -> Setting:
        with self._campaign.current() as campaign:
            start, name = start_of(campaign.cache, other)
            try:
                return legal_setting(campaign, start, f"the start, {name},", other)
            except Blocked as error:
                raise Blocked(f"{error}; give the campaign a legal x0") from None

    def _closing_trials(self) -> float:
        """How many the confirmation and the move should take, if the best trial is recommended."""
        with self._campaign.current() as campaign:
            best, here = campaign.cache.best(), campaign.position()[0]
            if not len(best) or here is None:
                return 2 * self.turns + self.moves
            goal = campaign.history.rows["setting"][best[0]]
            start, live = start_of(campaign.cache, goal)[0], campaign.cache.plan
            limits = np.where(campaign.moves.max_step > 0, campaign.moves.max_step, np.inf)

            def steps(one: Setting, other: Setting, careful: bool) -> float:
                count = math.ceil((campaign.moves.distances(one, other) / limits).max())
                length = campaign.space.length(one, other)
                return max(count, 1, careful * length / _core.largest_safe_radius)

            def leg(careful: bool) -> float:
                """The recommendation may lie a little further out than the best trial."""
                longest = max(steps(start, goal, careful), steps(start, here, careful))
                return longest + campaign.moves.limited

            first = leg(live.safe) + SHORT_STEPS * live.safe
            later = (2 * self.turns - 2 + self.moves) * leg(live.safe and bool(live.drift))
            return steps(here, goal, live.safe) + (first + later) * bool(self.turns)
