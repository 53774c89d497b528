"""How a campaign stands, in the words that `status`, `watch` and the progress line share."""

import shlex
from datetime import timedelta
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.trial import Trial

MOST_READINGS = 8  # of a trial without a value


def measured_context(optimizer: Optimizer, view: View, context: Any = None) -> Any:
    """The context that the best trials go by: this one, or else the latest measurement's.

    It is None if there are no contexts, or if no trial near it is feasible. All trials then count.
    """
    context = context or view.latest_context(measured=True)
    return context if context and optimizer.front(context=context) else None


def best_trials(optimizer: Optimizer, view: View, context: Any) -> dict[str, Trial]:
    """By objective. It is empty if no trial can be the best."""
    names = view.goals.objectives if view.has_best() else ()
    return {name: optimizer.best(name, context=context) for name in names}


def best_line(view: View, objective: str, trial: Trial, context: Any) -> str:
    name = f" {objective}" * view.goals.is_tradeoff
    where = ", of all contexts" * bool(view.space.contexts)
    if context:
        where = f", near {number_words(context, 6)}"
    return f"best measured{name}: {score(view, objective, trial)} in trial {trial.id}{where}"


def score(view: View, objective: str, trial: Trial) -> Any:
    return trial.readings[objective] if view.goals.is_tradeoff else trial.value


def outcome(view: View, trial: Trial) -> str:
    """What an ended trial measured, in a few words."""
    if trial.state == "failed":
        return "failed"
    if trial.value is not None and not view.goals.is_tradeoff:
        return f"{trial.value:.6g}"
    names = [name for name in view.goals.sources if name in trial.readings][:MOST_READINGS]
    return number_words({name: trial.readings[name] for name in names}, 6) or "no value"


def latest_lines(view: View) -> list[str]:
    latest = view.latest()
    return [f"latest: {outcome(view, latest)} in trial {latest.id}"] if latest else []


def number_words(numbers: dict[Any, float], digits: int) -> str:
    return shlex.join(
        f"{name if isinstance(name, str) else f'x{name}'}={float(f'{n:.{digits}g}'):g}"
        for name, n in numbers.items()
    )


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(min(max(seconds, 0), 10**9))))
