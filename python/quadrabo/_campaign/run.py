"""Whole runs in one call."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from .._space.space import SpaceLike
from .._util import checks
from .._util.extras import require
from .optimizer import MAX_BATCH, Optimizer
from .options import NAMES
from .results import Result, make_result, why_no_best
from .run_plan import RunOptions
from .workers import Catch, FunctionRun

if TYPE_CHECKING:
    from concurrent.futures import Executor


def minimize(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int | None = None,
    *,
    catch: Catch = (),
    executor: "Executor | None" = None,
    workers: int | None = None,
    progress: bool = False,
    repeats: int = 1,
    time_limit: float | timedelta | None = None,
    confirm: int | bool = False,
    move: bool = False,
    simplify: float | bool | None = None,
    stop_at: float | None = None,
    stop_within: float | None = None,
    **options: Any,
) -> Result:
    """Searches for the `x` at which `f(x)` is lowest, and returns the answer and all trials.

    Args:
        f: Sets the knobs to `x`, measures, and returns what `Optimizer.tell` takes: a number, or a
            dict of readings. With `objectives`, that option decides each direction, and with
            several of them the answer is the result's `front`. With `move_cost="observed"`, `f`
            returns `(value, cost)`.
        space: The knobs, as for `Optimizer`.
        budget: The number of trials of the search. With `storage`, those already in the file
            count. It may be left out if there is a `time_limit`.
        catch: The types of exception in `f` that make a failed trial. Any other, Ctrl-C too,
            propagates, and has the trials so far as its attribute `result`.
        executor: A `concurrent.futures.Executor` that runs `f`. Without one, several workers are
            threads.
        workers: How many trials are measured at once. The default is 1, or with an executor the
            number of CPUs.
        progress: Shows a progress bar, which needs the `progress` extra.
        repeats: How often `f` is called for each trial. The trial gets each reading's mean, and as
            its sd that of the mean, from the scatter. One failed call fails the trial. With
            `safe`, a call that breaks a limit ends the trial, and that reading is kept as it is.
        time_limit: The seconds that the whole call may take. No trial is begun that is not expected
            to end in time, and room is left for `confirm` and `move`. `f` is never interrupted.
        confirm: After the search, measures the recommendation and the start in turns, this many
            times each, or 5 times for True. The start is `x0`, or else the first trial. The outcome
            is the result's `confirmation`. The way between the two keeps to `max_step` and `safe`,
            and each step on it is a trial. These come on top of the budget, and end at the start.
        move: Ends the run by taking the knobs to the recommendation in the same way, so that the
            last trial is there. With `confirm`, it does so only if the gain is confirmed.
        simplify: A share of the gain, or True for 0.95. The last fifth of the run then goes on
            taking changes back, and the recommendation is the measured setting that keeps that
            share with the fewest changes from `x0`.
        stop_at: Ends the search at a feasible setting whose value is this good or better. To rule
            out luck, that setting is first measured again, at least twice.
        stop_within: Ends the search once the recommendation's `potential` is below this, at two
            looks in a row. After either stop, `simplify`, `confirm` and `move` still follow.
        **options: Those of `Optimizer`, except `direction`.
    """
    return _run("minimize", **locals())


def maximize(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int | None = None,
    *,
    catch: Catch = (),
    executor: "Executor | None" = None,
    workers: int | None = None,
    progress: bool = False,
    repeats: int = 1,
    time_limit: float | timedelta | None = None,
    confirm: int | bool = False,
    move: bool = False,
    simplify: float | bool | None = None,
    stop_at: float | None = None,
    stop_within: float | None = None,
    **options: Any,
) -> Result:
    """Searches for the `x` at which `f(x)` is highest.

    It takes the same arguments as `minimize`, which explains them.
    """
    return _run("maximize", **locals())


def _run(direction: str, f: Any, space: SpaceLike, options: dict[str, Any], **run: Any) -> Result:
    catch, executor, workers = run["catch"], run["executor"], run["workers"]
    if not callable(f):
        raise checks.refuse("f", f, "a function of x")
    kinds = tuple(catch) if isinstance(catch, tuple | list) else (catch,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise checks.refuse("catch", catch, "a type of exception, or a tuple of them")
    checks.known_options(options, [*NAMES, *run, "storage", "threads"])
    if workers is None:
        workers = 1 if executor is None else os.cpu_count() or 1
    workers = checks.integer("workers", workers, 1, MAX_BATCH)
    checked = RunOptions(run)
    if checked.budget is None and run["time_limit"] is None:
        raise ValueError("the run would never end; give it a budget, a time_limit or both")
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
        optimizer = Optimizer(space, budget=checked.budget, **options)
        loop = FunctionRun(optimizer, checked, f, kinds)
        loop.executor, loop.workers, plan = executor, workers, loop.plan
        if bars:
            bar = stack.enter_context(bars.tqdm(total=checked.budget, initial=plan.spent()))
            loop.on_trial = advance = lambda _: bar.update(plan.spent() - bar.n)
            stack.callback(advance, None)  # for the trials that are told after an error
        try:
            loop.search()
            loop.finish()
        except BaseException as error:
            result = make_result(optimizer._campaign.cache)  # the file may be the cause
            stopped = f"The run was ended by {type(error).__name__}."
            vars(error)["result"] = replace(
                result,
                confirmation=plan.confirmation(),
                recommendation=plan.advice,
                stopped=stopped,
            )
            raise
    result = replace(optimizer.result(), confirmation=plan.confirmation(), stopped=loop.account())
    try:
        result = replace(result, recommendation=plan.recommendation())
    except ValueError as error:  # which must not cost the user the trials
        checks.warn(f"there is no recommendation: {error}")
    if plan.obstacle:
        checks.warn(plan.obstacle_message())
    if result.value is None and not np.isnan(result.objectives).all():
        checks.warn(why_no_best(optimizer._campaign.cache))
    return result
