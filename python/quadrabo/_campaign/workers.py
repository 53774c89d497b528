"""Evaluates an optimiser's trials until a budget is spent: one by one, or on an executor."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import islice
from queue import SimpleQueue
from types import NoneType
from typing import TYPE_CHECKING, Any

from .._propose.untried import SpaceExhausted
from .._record.trial import Trial
from .._util import checks
from .optimizer import Optimizer
from .ramp import Ask
from .repeats import Repeats, Reply
from .run_plan import RunPlan
from .stale_trials import resumes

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


class Run:
    def __init__(
        self,
        optimizer: Optimizer,
        f: Callable[[Any], Any],
        budget: int,
        catch: Kinds,
        plan: RunPlan,
    ) -> None:
        self.optimizer, self.budget, self.plan = optimizer, budget, plan
        reply = partial(_reply, f, catch, optimizer._campaign.moves.observed)
        self.f = partial(_replies, reply, plan.repeats)
        # An executor's own error fails a trial only if it is named, as Dask's KilledWorker may be.
        self.catch = tuple(k for k in catch if k.__module__ != "builtins" or k is TimeoutError)
        self.bar: Any = None
        self._began: dict[int, float] = {}  # by trial, on the plan's clock

    @property
    def ended(self) -> int:
        history = self.optimizer._campaign.history
        return history.asks - len(history.pending)

    def in_turn(self) -> None:
        for trial in self._trials():
            self._tell(trial, partial(self.f, trial.x))

    def take(self, executor: "Executor | None", ask: Ask) -> Trial:
        """One trial, with no other in flight."""
        began, trial = self.plan.clock.elapsed, ask(None)
        self._began[trial.id] = began
        measure = partial(self.f, trial.x)
        self._tell(trial, measure if executor is None else executor.submit(measure).result)
        return trial

    def in_parallel(self, executor: "Executor", workers: int) -> None:
        """After an error, what has begun is waited for and told. After Ctrl-C, what has ended."""
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

        # Others, such as Dask's, also cancel what is running, and its result would be lost.
        cancels_safely = isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor)
        trials = self._trials()
        running: dict[Future[Any], Trial] = {}
        # Unlike concurrent.futures.wait, a callback also hears of a future that others cancel.
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            try:
                while True:
                    for trial in islice(trials, workers - len(running)):
                        future = executor.submit(self.f, trial.x)
                        running[future] = trial
                        future.add_done_callback(finished.put)
                    if not running:
                        return
                    for _ in range(max(1, finished.qsize())):
                        future = finished.get()
                        self._tell(running[future], future.result)
                        del running[future]
            except Exception:
                for future in running if cancels_safely else ():
                    future.cancel()
                self._tell_finished(running)
                while running:
                    finished.get()
                    self._tell_finished(running)
                raise
        finally:
            for future in running:
                future.cancel()
            self._tell_finished(running)

    def _trials(self) -> Iterator[Trial]:
        """Those that an earlier run left pending, and then new ones."""
        campaign, plan = self.optimizer._campaign, self.plan
        for trial in list(campaign.history.pending.values())[: max(self.budget - self.ended, 0)]:
            if plan.has_time() and resumes(self.optimizer, trial):
                self._began[trial.id] = plan.clock.elapsed
                yield trial
        while campaign.history.asks < self.budget and plan.has_time():
            try:
                began, trial = plan.clock.elapsed, self.optimizer.ask()
            except SpaceExhausted:
                return
            self._began[trial.id] = began
            yield trial

    def _tell_finished(self, running: dict["Future[Any]", Trial]) -> None:
        """Takes out the futures that are done, and tells those that have an outcome."""
        for future in [future for future in running if future.done()]:
            if not future.cancelled() and isinstance(future.exception(), (NoneType, *self.catch)):
                with suppress(Exception):  # the first error is the one to report
                    self._tell(running[future], future.result)
            del running[future]

    def _tell(self, trial: Trial, evaluate: Callable[[], list[Reply]]) -> None:
        try:
            replies = evaluate()
        except self.catch as error:
            replies = [_failure(error)]
        try:
            self.optimizer.tell(trial, **self.plan.merged(replies))
        except ValueError:
            if trial.state == "pending":  # and not ended by another run that shares the file
                raise
        self.plan.clock.count(self._began.pop(trial.id))
        if self.bar is not None:
            self.bar.update(min(self.ended, self.budget) - self.bar.n)


def _failure(error: BaseException) -> Reply:
    cause = f"{type(error).__name__}: {error}"[:1000].encode(errors="replace").decode()
    return {"value": None, "reason": cause}
