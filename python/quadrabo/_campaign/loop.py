"""The loop of every whole run: which trial comes next, and when the search stops."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from .._propose.untried import SpaceExhausted
from .._record.trial import Trial
from .optimizer import Optimizer
from .ramp import Ask
from .run_plan import RunOptions, RunPlan
from .stale_trials import resumes


class _BudgetSpent(Exception):
    pass


class RunLoop(ABC):
    """A run is `search` and then `finish`. A subclass says how a trial is measured.

    Attributes:
        context: The contexts' latest values, or None.
        on_trial: Is called with each trial that has ended, to show progress.
        stopped: Why the search stopped: "budget", "time" or "exhausted". Until then it is empty.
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

    def finish(self, weights: Any = None) -> None:
        self.plan.finish(self.take, self.context, weights)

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
        except _BudgetSpent:
            self.stopped = "budget"
        except SpaceExhausted as error:
            self.stopped, self.exhaustion = "exhausted", str(error)

    def _next(self, context: Any) -> Trial:
        for trial in self._resumable():
            if resumes(self.optimizer, trial):
                return trial
        if self.optimizer._campaign.history.asks >= self.plan.budget:
            raise _BudgetSpent
        return self.optimizer.ask(context)

    def _begin(self, ask: Ask) -> Trial:
        began, trial = self.plan.clock.elapsed, self._claim(ask)
        self._began[trial.id] = began
        return trial

    def _end(self, trial: Trial) -> None:
        self.plan.clock.count(self._began.pop(trial.id))
        self.on_trial(trial)
