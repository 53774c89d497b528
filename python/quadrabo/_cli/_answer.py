"""The commands that give a campaign's answer: its best trials, its recommendation and the route."""

import math
import shlex
from argparse import Namespace
from typing import Any

from .._campaign.answer import INTERVAL_SDS
from .._campaign.optimizer import Optimizer
from .._campaign.ramp import Blocked
from .._campaign.results import Recommendation
from .._campaign.run_plan import RunOptions, RunPlan
from .._campaign.view import View
from .._record.trial import Trial
from .._space.labels import knob_names
from .._util import checks
from . import _inputs
from ._output import Answer, Exit, Stop, trial_data, x_data, x_words
from ._telling import destination

UNSURE = (
    "the models are not confident that these steps keep every limit; "
    "quadrabo move takes shorter ones, and checks each"
)


def best(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view, name = View(optimizer), arguments.objective
    if name is not None:
        view.goals.sign_of(name)
    _require_best(view)
    trials = best_trials(optimizer, view)
    trials = trials if name is None else {name: trials[name]}
    advice = advice_answer(view, _advice(optimizer, view, arguments))
    lines = []
    for objective, trial in trials.items():
        lines += [best_line(view, objective, trial), f"  {x_words(view.space, trial.x)}"]
    data = trial_data(view.space, next(iter(trials.values())))
    return Answer(data | {"recommended": advice.data}, lines + advice.lines)


def front(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view = View(optimizer)
    _require_best(view)
    trials = optimizer.front()
    width = len(str(max(trial.id for trial in trials)))
    lines = [
        f"{trial.id:>{width}} {x_words(view.space, trial.x)}  -> "
        + shlex.join(f"{name}={_score(view, name, trial)}" for name in view.goals.objectives)
        for trial in trials
    ]
    return Answer([trial_data(view.space, trial) for trial in trials], lines)


def recommend(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view = View(optimizer)
    if not view.is_modelled():
        raise Stop("there is no measurement to recommend from yet", Exit.NO_RESULT)
    return advice_answer(view, _advice(optimizer, view, arguments))


def route(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view = View(optimizer)
    values = _inputs.knob_values(view.space, "a word", arguments.words)
    if values and arguments.to is not None:
        raise ValueError("--to names the whole setting, so give no knob's value with it")
    if (values or arguments.to) and (arguments.weights or arguments.context or arguments.time):
        raise ValueError("--weights, --context and --time are for the recommended setting")
    if values:
        goal = _inputs.whole_x(view.space, values, optimizer.position)
    elif arguments.to is not None:
        plan = RunPlan(optimizer, RunOptions({"repeats": 1}))
        try:
            goal = view.space.to_x(plan.setting_of(destination(optimizer, arguments.to)))
        except Blocked as error:
            raise Stop(f"there is no route: {error}", Exit.BLOCKED) from None
    else:
        _require_best(view)
        goal = _advice(optimizer, view, arguments).x
    if view.is_unsafe_route(steps := optimizer.route(goal)):
        checks.warn(UNSURE)
    return Answer([x_data(view.space, x) for x in steps], [x_words(view.space, x) for x in steps])


def best_trials(optimizer: Optimizer, view: View) -> dict[str, Trial]:
    """By objective. It is empty if no trial can be the best."""
    return {name: optimizer.best(name) for name in view.goals.objectives if view.has_best()}


def best_line(view: View, objective: str, trial: Trial) -> str:
    name = f" {objective}" * view.goals.is_tradeoff
    return f"best measured{name}: {_score(view, objective, trial)} in trial {trial.id}"


def advice_answer(view: View, advice: Recommendation) -> Answer:
    space, goals = view.space, view.goals
    given = advice.tolerances
    tolerances = {n: float(given[k]) for n, k in zip(knob_names(space), space.keys, strict=True)}
    of_first = f" in {goals.first}" * goals.is_tradeoff
    lines = [
        f"recommended: {advice.mean:.6g} expected{of_first}, with sd {advice.sd:.2g}",
        f"  {x_words(space, advice.x)}",
    ]
    if math.isfinite(advice.gain):
        ends = (advice.gain + side * INTERVAL_SDS * advice.gain_sd for side in (-1, 1))
        interval = " to ".join(f"{end:.4g}" for end in ends)
        lines.append(f"gain{of_first} over the start: {advice.gain:.4g} (95% interval: {interval})")
    if len(goals.named) > 1 or goals.formula:
        lines.append(f"expected readings: {_words(advice.readings, 6)}")
    if goals.limits or view.constraint_names:
        lines.append(f"chance of keeping every limit: {math.floor(1e3 * advice.feasible) / 10:g}%")
    movable = ~(space.is_choice | space.is_context | space.is_fixed) & (view.moves.max_step > 0)
    if shown := {n: t for (n, t), free in zip(tolerances.items(), movable, strict=True) if free}:
        lines.append(f"tolerances, either way: {_words(shown, 3)}")
    lines += [f"warning: {warning}" for warning in advice.warnings]
    return Answer(vars(advice) | {"x": x_data(space, advice.x), "tolerances": tolerances}, lines)


def _advice(optimizer: Optimizer, view: View, arguments: Namespace) -> Recommendation:
    return optimizer.recommend(
        _inputs.context(view.space, arguments.context, view.latest_context()),
        weights=_inputs.weights(view, arguments.weights),
        time=_inputs.moment(arguments.time),
    )


def _require_best(view: View) -> None:
    if not view.has_best():
        raise Stop(view.why_no_best(), Exit.NO_RESULT)


def _score(view: View, objective: str, trial: Trial) -> Any:
    return trial.readings[objective] if view.goals.is_tradeoff else trial.value


def _words(numbers: dict[str, float], digits: int) -> str:
    return shlex.join(f"{name}={float(f'{n:.{digits}g}'):g}" for name, n in numbers.items())
