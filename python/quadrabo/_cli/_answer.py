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
from .._space.labels import knob_names, other_choices, value_texts
from .._util import checks
from . import _inputs
from ._output import Answer, Exit, Stop, many, trial_data, x_data, x_words
from ._standing import best_line, best_trials, measured_context, number_words, score
from ._telling import destination

CHANGE_DIGITS = 5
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
    context = measured_context(optimizer, view, _given_context(view, arguments))
    trials = best_trials(optimizer, view, context)
    trials = trials if name is None else {name: trials[name]}
    advice = advice_answer(view, _advice(optimizer, view, arguments))
    lines = []
    for objective, trial in trials.items():
        lines += [best_line(view, objective, trial, context), f"  {x_words(view.space, trial.x)}"]
    data = trial_data(view.space, next(iter(trials.values())))
    return Answer(data | {"recommended": advice.data}, lines + advice.lines)


def front(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view = View(optimizer)
    _require_best(view)
    if not (trials := optimizer.front(context=_given_context(view, arguments))):
        raise Stop("no trial at or near that context is complete and feasible", Exit.NO_RESULT)
    width = len(str(max(trial.id for trial in trials)))
    lines = [
        f"{trial.id:>{width}} {x_words(view.space, trial.x)}  -> "
        + shlex.join(f"{name}={score(view, name, trial)}" for name in view.goals.objectives)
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
    if (values or arguments.to) and not (arguments.changes is None and arguments.keep is None):
        raise ValueError("--changes and --keep are for the recommended setting")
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


def advice_answer(view: View, advice: Recommendation) -> Answer:
    space, goals = view.space, view.goals
    given = advice.tolerances
    tolerances = {n: float(given[k]) for n, k in zip(knob_names(space), space.keys, strict=True)}
    of_first = f" in {goals.first}" * goals.is_tradeoff
    lines = [
        *_change_lines(view, advice),
        f"recommended: {advice.mean:.6g} expected{of_first}, with sd {advice.sd:.2g}",
        f"  {x_words(space, advice.x)}",
        *gain_lines(view, advice),
    ]
    if len(goals.named) > 1 or goals.formula:
        lines.append(f"expected readings: {number_words(advice.readings, 6)}")
    if goals.limits or view.constraint_names:
        lines.append(f"chance of keeping every limit: {math.floor(1e3 * advice.feasible) / 10:g}%")
    movable = ~(space.is_choice | space.is_context | space.is_fixed) & (view.moves.max_step > 0)
    if shown := {n: t for (n, t), free in zip(tolerances.items(), movable, strict=True) if free}:
        lines.append(f"tolerances, either way: {number_words(shown, 3)}")
    names = dict(zip(space.keys, knob_names(space), strict=True))
    others = {
        names[k]: other_choices(space, advice.x, k, v) for k, v in advice.alternatives.items()
    }
    if words := [f"{name}={'|'.join(labels)}" for name, labels in others.items() if labels]:
        lines.append(f"choices that do nearly as well: {' '.join(words)}")
    lines += [f"warning: {warning}" for warning in advice.warnings]
    data = {
        "x": x_data(space, advice.x),
        "tolerances": tolerances,
        "changed": [names[key] for key in advice.changed],
        "alternatives": {names[key]: values for key, values in advice.alternatives.items()},
    }
    return Answer(vars(advice) | data, lines)


def gain_lines(view: View, advice: Recommendation) -> list[str]:
    lines, of_first = [], f" in {view.goals.first}" * view.goals.is_tradeoff
    if math.isfinite(advice.gain):
        ends = (advice.gain + side * INTERVAL_SDS * advice.gain_sd for side in (-1, 1))
        interval = " to ".join(f"{end:.4g}" for end in ends)
        lines.append(f"gain{of_first} over the start: {advice.gain:.4g} (95% interval: {interval})")
    if math.isfinite(advice.potential):
        lines.append(f"potential: at most {advice.potential:.3g} more to gain (90% bound)")
    elif advice.potential > 0:
        lines.append("potential: not known yet, with so few measurements")
    return lines


def _change_lines(view: View, advice: Recommendation) -> list[str]:
    if (x0 := view.moves.x0) is None:
        return []
    space, count = view.space, int((~(view.space.is_context | view.space.is_fixed)).sum())
    old, new = (value_texts(space, x, CHANGE_DIGITS) for x in (space.to_x(x0), advice.x))
    names = [knob_names(space)[space.position(key)] for key in advice.changed]
    return [
        f"changes from x0: {len(names) or 'none'} of {many(count, 'knob')}",
        *(f"  {name}: {shlex.quote(old[name])} -> {shlex.quote(new[name])}" for name in names),
    ]


def _advice(optimizer: Optimizer, view: View, arguments: Namespace) -> Recommendation:
    changes, keep = arguments.changes, arguments.keep
    return optimizer.recommend(
        _inputs.context(view.space, arguments.context, view.latest_context()),
        weights=_inputs.weights(view, arguments.weights),
        time=_inputs.moment(arguments.time),
        changes=None if changes is None else checks.integer("--changes", changes),
        keep=None if keep is None else checks.share("--keep", keep),
    )


def _require_best(view: View) -> None:
    if not view.has_best():
        raise Stop(view.why_no_best(), Exit.NO_RESULT)


def _given_context(view: View, arguments: Namespace) -> Any:
    """None without --context."""
    words = arguments.context
    return _inputs.context(view.space, words, view.latest_context()) if words else None
