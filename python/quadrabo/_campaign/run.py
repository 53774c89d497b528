"""Whole runs in one call."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np

from .._record.told import formula_fault
from .._record.trial import Trial
from .._space.space import SpaceLike
from .._util import checks
from .._util.extras import require
from .optimizer import MAX_BATCH, Optimizer
from .options import Options
from .results import Result, make_result, why_no_best
from .workers import Catch, Run

if TYPE_CHECKING:
    from concurrent.futures import Executor


def minimize(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int,
    *,
    catch: Catch = (),
    executor: "Executor | None" = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Calls `f(x)` `budget` times, and returns the lowest value found. Takes Optimizer's options.

    `f` may return a dict of readings. `objectives` then decides each direction, and with several
    of them the answer is the result's `front`.

    With move_cost="observed", `f` returns (value, cost). An exception in `f` of a type in `catch`
    makes a failed trial. Any other, Ctrl-C too, propagates with the trials so far as its `result`.
    `workers` evaluations are in flight at once, on `executor` or else on threads. With `storage`,
    the trials already in the file count toward the budget.
    """
    return _run("minimize", **locals())


def maximize(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int,
    *,
    catch: Catch = (),
    executor: "Executor | None" = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """The mirror of `minimize`."""
    return _run("maximize", **locals())


class _CheckedRun(Run):
    """Stops where a formula fails, although `tell` has then ended the trial."""

    def _tell(self, trial: Trial, evaluate: Callable[[], Any]) -> None:
        super()._tell(trial, evaluate)
        if trial.value is None and (
            fault := formula_fault(self.optimizer._campaign.history, np.array([trial.id]))
        ):
            raise fault


def _run(direction: str, f: Any, space: SpaceLike, options: dict[str, Any], **run: Any) -> Result:
    catch, executor, workers = run["catch"], run["executor"], run["workers"]
    if not callable(f):
        raise checks.refuse("f", f, "a function of x")
    kinds = tuple(catch) if isinstance(catch, tuple | list) else (catch,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise checks.refuse("catch", catch, "a type of exception, or a tuple of them")
    Options().updated(dict.fromkeys(options.keys() - {"storage", "threads"}))  # names a slip
    if workers is None:
        workers = 1 if executor is None else os.cpu_count() or 1
    workers = checks.integer("workers", workers, 1, MAX_BATCH)
    budget = checks.integer("budget", run["budget"], 1)
    bars = require("tqdm", extra="progress") if run["progress"] else None

    with ExitStack() as stack:
        if executor is not None or workers > 1:
            from concurrent.futures import Executor, ThreadPoolExecutor

            if executor is None:
                executor = ThreadPoolExecutor(workers)
                stack.callback(executor.shutdown, wait=False)
            elif not isinstance(executor, Executor):
                expected = "a concurrent.futures.Executor, such as Dask's client.get_executor()"
                raise checks.refuse("executor", executor, expected)
        if "direction" in options:
            raise ValueError("minimize and maximize take no direction; call the one that you mean")
        if options.get("objectives") is None:
            options = options | {"direction": direction}
        optimizer = Optimizer(space, budget=budget, **options)
        loop = _CheckedRun(optimizer, f, budget, kinds)
        if bars:
            loop.bar = stack.enter_context(bars.tqdm(total=budget, initial=min(loop.ended, budget)))
        try:
            if executor is None:
                loop.in_turn()
            else:
                loop.in_parallel(executor, workers)
        except BaseException as error:
            vars(error)["result"] = make_result(
                optimizer._campaign.beliefs
            )  # the file may be the cause
            raise
    result = optimizer.result()
    if result.value is None and not np.isnan(result.objectives).all():
        checks.warn(why_no_best(optimizer._campaign.beliefs))
    return result
