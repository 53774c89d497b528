"""Measuring trials with a Python function: one by one, or on an executor."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np

from .._record.told import formula_fault
from .._record.trial import Trial
from .._util import checks
from .loop import RunLoop
from .optimizer import Optimizer
from .repeats import Repeats, Reply
from .run_plan import RunOptions

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Kinds = tuple[type[BaseException], ...]
Catch = type[BaseException] | Kinds


def _reply(f: Callable[[Any], Any], catch: Kinds, observed: bool, x: Any) -> Reply:
    """Runs in the worker, the only place that can tell an error of `f` from the executor's."""
    try:
        outcome = f(x)
    except catch as error:
        return _failure(error)
    if not observed:
        return {"value": outcome}
    if not (isinstance(outcome, tuple) and len(outcome) == 2):
        raise checks.refuse("the result of f", outcome, "(value, cost), as that is observed")
    return {"value": outcome[0], "cost": outcome[1]}


def _replies(reply: Callable[[Any], Reply], repeats: Repeats, x: Any) -> list[Reply]:
    if repeats.count == 1:
        return [reply(x)]
    # `f` may alter its argument, and may return the same dict or array each time.
    return repeats.collect(lambda _: {key: copy(item) for key, item in reply(copy(x)).items()})


class FunctionRun(RunLoop):
    def __init__(self, optimizer: Optimizer, options: RunOptions, f: Any, catch: Kinds) -> None:
        super().__init__(optimizer, options)
        plan, campaign = self.plan, optimizer._campaign
        self.executor: Executor | None = None
        self.workers = 1
        reply = partial(_reply, f, catch, campaign.moves.observed)
        self._f = partial(_replies, reply, plan.repeats)
        # An executor's own error fails a trial only if it is named, as Dask's KilledWorker may be.
        self._catch = tuple(k for k in catch if k.__module__ != "builtins" or k is TimeoutError)
        self._left = iter(list(campaign.history.pending.values())[: plan.budget - plan.spent()])

    def _resumable(self) -> Iterator[Trial]:
        """Those that were pending when the run began. A later one is being measured."""
        return self._left

    def _evaluate(self, trial: Trial) -> None:
        measure, pool = partial(self._f, trial.x), self.executor
        self._tell(trial, measure if pool is None else pool.submit(measure).result)

    def _tell(self, trial: Trial, measure: Callable[[], list[Reply]]) -> None:
        """Stops the run where a formula fails, although `tell` has then ended the trial."""
        try:
            replies = measure()
        except self._catch as error:
            replies = [_failure(error)]
        try:
            self.optimizer.tell(trial, **self.plan.merged(replies))
        except ValueError:
            if trial.state == "pending":  # and not ended by another run that shares the file
                raise
        history = self.optimizer._campaign.history
        if trial.value is None and (fault := formula_fault(history, np.array([trial.id]))):
            raise fault

    def search(self) -> None:
        """After an error, what has begun is waited for and told. After Ctrl-C, what has ended."""
        if self.executor is None:
            return super().search()
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

        # Others, such as Dask's, also cancel what is running, and its result would be lost.
        cancels_safely = isinstance(self.executor, ThreadPoolExecutor | ProcessPoolExecutor)
        trials = self._trials()
        running: dict[Future[Any], Trial] = {}
        # Unlike concurrent.futures.wait, a callback also hears of a future that others cancel.
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            try:
                while True:
                    for trial in islice(trials, self.workers - len(running)):
                        future = self.executor.submit(self._f, trial.x)
                        running[future] = trial
                        future.add_done_callback(finished.put)
                    if not running:
                        return
                    for _ in range(max(1, finished.qsize())):
                        future = _next(finished)
                        self._tell(running[future], future.result)
                        self._end(running.pop(future))
            except Exception:
                for future in running if cancels_safely else ():
                    future.cancel()
                self._tell_finished(running)
                while running:
                    _next(finished)
                    self._tell_finished(running)
                raise
        finally:
            for future in running:
                future.cancel()
            self._tell_finished(running)

    def _tell_finished(self, running: dict["Future[Any]", Trial]) -> None:
        """Takes out the futures that are done, and tells those that have an outcome."""
        for future in [future for future in running if future.done()]:
            if not future.cancelled() and isinstance(future.exception(), (NoneType, *self._catch)):
                with suppress(Exception):  # the first error is the one to report
                    self._tell(running[future], future.result)
            del running[future]


def _next(finished: "SimpleQueue[Future[Any]]") -> "Future[Any]":
    """On Windows, Ctrl-C goes unheard until a wait ends."""
    while True:
        with suppress(Empty):
            return finished.get(timeout=0.2)


def _failure(error: BaseException) -> Reply:
    cause = f"{type(error).__name__}: {error}"[:1000].encode(errors="replace").decode()
    return {"value": None, "reason": cause}
