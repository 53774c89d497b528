"""The commands that start a campaign, move its knobs and say how it stands."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from .._campaign.optimizer import MAX_BATCH, Optimizer
from .._campaign.view import View
from .._space.labels import knob_names
from .._util import checks
from . import _description, _inputs
from ._output import Answer, Exit, Stop, many, trial_data, x_data, x_words


def init(arguments: Namespace) -> Answer:
    path = Path(arguments.campaign)
    if path.exists() and path.stat().st_size:
        raise FileExistsError(
            f"{path} exists already; alter it with quadrabo change, or name a new file with -c"
        )
    try:
        knobs, options, fill = _description.read(arguments.description)
        with Optimizer(knobs, storage=path, **options) as optimizer:
            direction = View(optimizer).direction
    except ValueError as error:
        raise ValueError(f"{arguments.description}: {error}") from None
    if fill:
        checks.warn("fill is for knobs that quadrabo change adds, so it is ignored")
    data = {"campaign": str(path), "direction": direction, "knobs": list(knobs)}
    return Answer(data, [f"created {path}, to {direction} over {many(len(knobs), 'knob')}"])


def ask(arguments: Namespace) -> Answer:
    optimizer, batch = _inputs.load(arguments.campaign), arguments.count is not None
    space = View(optimizer).space
    count = checks.integer("--count", arguments.count, 1, MAX_BATCH) if batch else 1
    at = _inputs.knob_values(space, "--at", arguments.at)
    given = {key: value for key, value in at.items() if space.is_context[space.position(key)]}
    context = _inputs.context(space, arguments.context, given)
    if at and batch:
        raise ValueError("--at asks for one trial, so leave out --count")
    if at:
        trials = [optimizer.ask(context, at=_inputs.whole_x(space, at, optimizer.position))]
    else:
        trials = optimizer.ask_batch(count, context)
    data = [trial_data(space, trial) for trial in trials]
    return Answer(data if batch else data[0], [f"{t.id} {x_words(space, t.x)}" for t in trials])


def position(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    space = View(optimizer).space
    if moved := _inputs.knob_values(space, "a word", arguments.words):
        optimizer.set_position(_inputs.whole_x(space, moved, optimizer.position))
    if (x := optimizer.position) is None:
        return Answer(None, ["the position is not known yet"])
    return Answer(x_data(space, x), [x_words(space, x)])


def route(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    view = View(optimizer)
    if values := _inputs.knob_values(view.space, "a word", arguments.words):
        goal = _inputs.whole_x(view.space, values, optimizer.position)
    else:
        _best_trial(optimizer)
        goal = view.recommendation().x
    steps = optimizer.route(goal)
    return Answer([x_data(view.space, x) for x in steps], [x_words(view.space, x) for x in steps])


def best(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    view, trial = View(optimizer), _best_trial(optimizer)
    space = view.space
    advice = optimizer.recommend(_inputs.context(space, arguments.context, view.latest_context()))
    recommended = vars(advice) | {"x": x_data(space, advice.x)}
    lines = [
        f"best measured: {trial.value} in trial {trial.id}",
        f"  {x_words(space, trial.x)}",
        f"recommended: {advice.mean:.6g} expected, with sd {advice.sd:.2g}",
        f"  {x_words(space, advice.x)}",
    ]
    return Answer(trial_data(space, trial) | {"recommended": recommended}, lines)


def _best_trial(optimizer: Optimizer) -> Any:
    try:
        return optimizer.best()
    except ValueError as error:
        raise Stop(str(error), Exit.NO_RESULT) from None


def status(arguments: Namespace) -> Answer:
    return state_of(_inputs.load(arguments.campaign))


def state_of(optimizer: Optimizer) -> Answer:
    view, result, x = View(optimizer), optimizer.result(), optimizer.position
    space, counts, pending = view.space, view.counts, view.pending
    trial = None if result.value is None else _best_trial(optimizer)
    budget, asked = view.budget, view.asks
    why_none = view.why_no_best() if trial is None and counts["complete"] else None
    data = {
        "direction": view.direction,
        "knobs": knob_names(space),
        "budget": budget,
        "asked": asked,
        "trials": sum(counts.values()),
        **counts,
        "cost": result.cost_sum if view.moves.costed else None,
        "best": trial and trial_data(space, trial),
        "why_no_best": why_none,
        "position": None if x is None else x_data(space, x),
        "pending_trials": [trial_data(space, each) for each in pending],
    }
    found = f"{trial.value} in trial {trial.id}" if trial else why_none or "none yet"
    lines = [
        f"{data['direction']} over {many(space.dim - len(space.removed), 'knob')}",
        "trials: {complete} complete, {failed} failed, {pending} pending".format(**counts)
        + f", {counts['discarded']} discarded" * bool(counts["discarded"]),
        *([f"budget: {asked} of {budget} asked for"] if budget else []),
        *([f"movement cost: {result.cost_sum:.6g}"] if view.moves.costed else []),
        f"best measured: {found}",
        *(f"pending: {each.id} {x_words(space, each.x)}" for each in pending),
    ]
    return Answer(data, lines)
