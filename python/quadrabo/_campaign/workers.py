"""Evaluates an optimiser's trials until a budget is spent: one by one, or on an executor."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from queue import SimpleQueue
from types import NoneType
from typing import TYPE_CHECKING, Any

from .._propose.untried import SpaceExhausted
from .._record.trial import Trial
from .._util import checks
from .optimizer import Optimizer

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Kinds = tuple[type[BaseException], ...]
Catch = type[BaseException] | Kinds


@dataclass
class Failure:
    reason: str


def _attempt(f: Callable[[Any], Any], catch: Kinds, x: Any) -> Any:
    """Runs in the worker, the only place that can tell an error of `f` from the executor's."""
    try:
        return f(x)
    except catch as error:
        return Failure(_described(error))


class Run:
    def __init__(
        self, optimizer: Optimizer, f: Callable[[Any], Any], budget: int, catch: Kinds
    ) -> None:
        self.optimizer, self.budget = optimizer, budget
        self.f = partial(_attempt, f, catch) if catch else f
        # An executor's own error fails a trial only if it is named, as Dask's KilledWorker may be.
        self.catch = tuple(k for k in catch if k.__module__ != "builtins" or k is TimeoutError)
        self.bar: Any = None

    @property
    def ended(self) -> int:
        history = self.optimizer._campaign.history
        return history.asks - len(history.pending)

    def in_turn(self) -> None:
        for trial in self._trials():
            self._tell(trial, partial(self.f, trial.x))

    def in_parallel(self, executor: "Executor", workers: int) -> None:
        """After an error, what has begun is waited for and told. After Ctrl-C, what has ended."""
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

        # Others, such as Dask's, also cancel what is running, and its result would be lost.
        cancels_safely = isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor)
        trials = self._trials()
        flying: dict[Future[Any], Trial] = {}
        # Unlike concurrent.futures.wait, a callback also hears of a future that others cancel.
        landed: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            try:
                while True:
                    for trial in islice(trials, workers - len(flying)):
                        future = executor.submit(self.f, trial.x)
                        flying[future] = trial
                        future.add_done_callback(landed.put)
                    if not flying:
                        return
                    for _ in range(max(1, landed.qsize())):
                        future = landed.get()
                        self._tell(flying[future], future.result)
                        del flying[future]
            except Exception:
                for future in flying if cancels_safely else ():
                    future.cancel()
                self._salvage(flying)
                while flying:
                    landed.get()
                    self._salvage(flying)
                raise
        finally:
            for future in flying:
                future.cancel()
            self._salvage(flying)

    def _trials(self) -> Iterator[Trial]:
        """Those that an earlier run left pending, and then new ones."""
        history = self.optimizer._campaign.history
        for trial in list(history.pending.values())[: max(self.budget - self.ended, 0)]:
            if trial.state == "pending":
                yield trial
        while history.asks < self.budget:
            try:
                yield self.optimizer.ask()
            except SpaceExhausted:
                return

    def _salvage(self, flying: dict["Future[Any]", Trial]) -> None:
        """Takes out the futures that are done, and tells those that have an outcome."""
        for future in [future for future in flying if future.done()]:
            if not future.cancelled() and isinstance(future.exception(), (NoneType, *self.catch)):
                with suppress(Exception):  # the first error is the one to report
                    self._tell(flying[future], future.result)
            del flying[future]

    def _tell(self, trial: Trial, evaluate: Callable[[], Any]) -> None:
        observed = self.optimizer._campaign.moves.observed
        reason = None
        try:
            outcome = evaluate()
        except self.catch as error:
            outcome = Failure(_described(error))
        if isinstance(outcome, Failure):
            reason = outcome.reason
            outcome = (None, None) if observed else None
        if observed and not (isinstance(outcome, tuple) and len(outcome) == 2):
            raise checks.refuse("the result of f", outcome, "(value, cost), as that is observed")
        value, cost = outcome if observed else (outcome, None)
        try:
            self.optimizer.tell(trial, value, cost=cost, reason=reason)
        except ValueError:
            if trial.state == "pending":  # and not ended by another run that shares the file
                raise
        if self.bar is not None:
            self.bar.update(min(self.ended, self.budget) - self.bar.n)


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:1000].encode(errors="replace").decode()
