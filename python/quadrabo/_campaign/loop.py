"""The loop of every whole run: which trial comes next, and when the search stops."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from .._propose.untried import SpaceExhausted
from .._record.trial import Trial
from .optimizer import Optimizer
from .ramp import Ask
from .run_plan import RunPlan
from .stale_trials import resumes


class Evaluator(ABC):
    """All that differs between measuring with a function, on an executor and with a program."""

    context: Any = None  # the contexts' latest values

    @abstractmethod
    def resumable(self) -> Iterator[Trial]:
        """The pending trials that this run may take over."""

    @abstractmethod
    def evaluate(self, trial: Trial) -> None:
        """Measures the trial, and tells the result."""

    def claim(self, ask: Ask) -> Trial:
        return ask(self.context)

    def evaluate_all(self, trials: Iterator[Trial], ended: Callable[[Trial], None]) -> None:
        for trial in trials:
            self.evaluate(trial)
            ended(trial)


class _BudgetSpent(Exception):
    pass


class RunLoop:
    """A run is `search` and then `finish`.

    Attributes:
        on_trial: Is called with each trial that has ended, to show progress.
        stopped: Why the search stopped: "budget", "time" or "exhausted". Until then it is empty.
        exhaustion: For "exhausted", the optimiser's explanation.
    """

    def __init__(self, optimizer: Optimizer, plan: RunPlan, evaluator: Evaluator) -> None:
        self._optimizer, self._plan, self._evaluator = optimizer, plan, evaluator
        self.on_trial: Callable[[Trial], object] = lambda trial: None
        self.stopped = self.exhaustion = ""
        self._began: dict[int, float] = {}  # by trial, on the plan's clock

    def search(self) -> None:
        self._evaluator.evaluate_all(self._trials(), self._end)

    def finish(self, weights: Any = None) -> None:
        self._plan.finish(self.take, self._evaluator.context, weights)

    def take(self, ask: Ask) -> Trial:
        """One trial, while no other is being measured."""
        self._evaluator.evaluate(trial := self._begin(ask))
        self._end(trial)
        return trial

    def _trials(self) -> Iterator[Trial]:
        try:
            while self._plan.has_time():
                yield self._begin(self._next)
            self.stopped = "budget" if self._plan.is_spent() else "time"
        except _BudgetSpent:
            self.stopped = "budget"
        except SpaceExhausted as error:
            self.stopped, self.exhaustion = "exhausted", str(error)

    def _next(self, context: Any) -> Trial:
        for trial in self._evaluator.resumable():
            if resumes(self._optimizer, trial):
                return trial
        if self._optimizer._campaign.history.asks >= self._plan.budget:
            raise _BudgetSpent
        return self._optimizer.ask(context)

    def _begin(self, ask: Ask) -> Trial:
        began, trial = self._plan.clock.elapsed, self._evaluator.claim(ask)
        self._began[trial.id] = began
        return trial

    def _end(self, trial: Trial) -> None:
        self._plan.clock.count(self._began.pop(trial.id))
        self.on_trial(trial)
