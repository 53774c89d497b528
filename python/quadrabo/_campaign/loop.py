"""The loop of every whole run: which trial comes next, and when the search stops."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from .._propose.untried import SpaceExhausted
from .._record.trial import Trial
from .endgame import Finished
from .optimizer import Optimizer
from .ramp import Ask
from .run_plan import RunOptions, RunPlan
from .stale_trials import resumes

CAUSES = {
    "budget": "The budget is spent.",
    "time": "The time limit is reached.",
    "exhausted": "Every setting has been tried.",
    "simplified": "No further change can be taken back.",
}


class RunLoop(ABC):
    """A run is `search` and then `finish`. A subclass says how a trial is measured.

    Attributes:
        context: The contexts' latest values, or None.
        on_trial: Is called with each trial that has ended, to show progress.
        stopped: Why the search stopped: one of CAUSES, or the endgame's. Until then it is empty.
        exhaustion: For "exhausted", the optimiser's explanation.
    """

    def __init__(self, optimizer: Optimizer, options: RunOptions) -> None:
        self.optimizer, self.plan = optimizer, RunPlan(optimizer, options)
        self.context: Any = None
        self.on_trial: Callable[[Trial], object] = lambda trial: None
        self.stopped = self.exhaustion = ""
        self._began: dict[int, float] = {}  # by trial, on the plan's clock

    def search(self) -> None:
        for trial in self._trials():
            self._evaluate(trial)
            self._end(trial)

    def skip_search(self) -> None:
        """For a budget that is spent. The answer still goes by a stop that the record has met."""
        with self.optimizer._campaign.current(), suppress(Finished):
            self.plan.endgame.look(self.context)
        self.stopped = self.plan.endgame.cause or "budget"

    def finish(self, weights: Any = None) -> None:
        self.plan.finish(self.take, self.context, weights)

    def account(self) -> str:
        """Why the search stopped, in a sentence. Until then it is empty."""
        return self.plan.endgame.account or CAUSES.get(self.stopped, "")

    def take(self, ask: Ask) -> Trial:
        """One trial, while no other is being measured."""
        self._evaluate(trial := self._begin(ask))
        self._end(trial)
        return trial

    @abstractmethod
    def _resumable(self) -> Iterator[Trial]:
        """The pending trials that this run may take over."""

    @abstractmethod
    def _evaluate(self, trial: Trial) -> None:
        """Measures the trial, and tells the result."""

    def _claim(self, ask: Ask) -> Trial:
        return ask(self.context)

    def _trials(self) -> Iterator[Trial]:
        try:
            while self.plan.has_time():
                yield self._begin(self._next)
            self.stopped = "budget" if self.plan.is_spent() else "time"
        except Finished as cause:
            self.stopped = str(cause)
        except SpaceExhausted as error:
            self.stopped, self.exhaustion = "exhausted", str(error)
        self.stopped = self.plan.endgame.cause or self.stopped

    def _next(self, context: Any) -> Trial:
        for trial in self._resumable():
            if resumes(self.optimizer, trial):
                return trial
        plan, campaign = self.plan, self.optimizer._campaign
        if not plan.endgame.is_idle:
            with campaign.current():
                plan.endgame.look(context)
        if campaign.history.asks >= plan.budget:
            raise Finished("budget")
        own = None if plan.endgame.is_idle else plan.endgame.ask(context, plan.is_late())
        return own or self.optimizer.ask(context)

    def _begin(self, ask: Ask) -> Trial:
        began, trial = self.plan.clock.elapsed, self._claim(ask)
        self._began[trial.id] = began
        return trial

    def _end(self, trial: Trial) -> None:
        self.plan.clock.count(self._began.pop(trial.id))
        self.on_trial(trial)
