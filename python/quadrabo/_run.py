"""Whole runs in one call."""

from collections.abc import Callable
from typing import Any

from . import _checks
from ._extras import require
from ._optimizer import Optimizer
from ._results import Result
from ._space import SpaceLike

Catch = type[BaseException] | tuple[type[BaseException], ...]


def minimize(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int,
    *,
    catch: Catch = (),
    progress: bool = False,
    **options: Any,
) -> Result:
    """Calls `f(x)` `budget` times, and returns the lowest value found. Takes Optimizer's options.

    With move_cost="observed", `f` returns (value, cost). An exception in `f` of a type in `catch`
    makes a failed trial. Any other, Ctrl-C too, propagates with the trials so far as its `result`.
    """
    return _run(f, space, budget, catch, progress, direction="minimize", **options)


def maximize(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int,
    *,
    catch: Catch = (),
    progress: bool = False,
    **options: Any,
) -> Result:
    """The mirror of `minimize`."""
    return _run(f, space, budget, catch, progress, direction="maximize", **options)


def _run(
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int,
    catch: Catch,
    progress: bool,
    **options: Any,
) -> Result:
    if not callable(f):
        raise _checks.refuse("f", f, "a function of x")
    optimizer = Optimizer(space, budget=_checks.integer("budget", budget, 1), **options)
    steps = require("tqdm", extra="progress").trange(budget) if progress else range(budget)
    try:
        for _ in steps:
            trial = optimizer.ask()
            observed = optimizer._moves.observed
            try:
                outcome = f(trial.x)
            except catch:
                outcome = (None, 0.0) if observed else None
            if observed and not (isinstance(outcome, tuple) and len(outcome) == 2):
                raise _checks.refuse(
                    "the result of f", outcome, "(value, cost), as that is observed"
                )
            value, cost = outcome if observed else (outcome, None)
            optimizer.tell(trial, value, cost=cost)
    except BaseException as error:
        vars(error)["result"] = optimizer.result()
        raise
    return optimizer.result()
