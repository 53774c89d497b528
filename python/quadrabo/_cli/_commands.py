"""The commands that start a campaign, move its knobs and say how it stands."""

from argparse import Namespace
from pathlib import Path

from .._campaign.optimizer import MAX_BATCH, Optimizer
from .._campaign.view import View
from .._record.goals import Goals
from .._space.labels import knob_names
from .._util import checks
from . import _description, _inputs
from ._output import Answer, many, trial_data, x_data, x_words
from ._standing import best_line, best_trials, latest_lines, measured_context

MARGIN_FIELDS = ("name", "value", "limit", "margin", "trial")


def init(arguments: Namespace) -> Answer:
    path = Path(arguments.campaign)
    if path.exists() and path.stat().st_size:
        raise FileExistsError(
            f"{path} exists already; alter it with quadrabo change, or name a new file with -c"
        )
    try:
        knobs, options, fill = _description.read(arguments.description, arguments.prior)
        with Optimizer(knobs, storage=path, **options) as optimizer:
            view = View(optimizer)
    except ValueError as error:
        raise ValueError(f"{arguments.description}: {error}") from None
    for name in view.goals.limits.keys() & knobs.keys():
        checks.warn(
            f"{name!r} has a limit, so each trial must report a reading of that name; "
            "to confine the knob itself, narrow its bounds instead"
        )
    if fill:
        checks.warn("fill is for knobs that quadrabo change adds, so it is ignored")
    data = {"campaign": str(path), "direction": view.direction, "knobs": list(knobs)}
    return Answer(data, [f"created {path}, to {_purpose(view)}"])


def ask(arguments: Namespace) -> Answer:
    optimizer, batch = _inputs.load(arguments.campaign), arguments.count is not None
    space = View(optimizer).space
    count = checks.integer("--count", arguments.count, 1, MAX_BATCH) if batch else 1
    at = _inputs.knob_values(space, "--at", arguments.at)
    given = {key: value for key, value in at.items() if space.is_context[space.position(key)]}
    context = _inputs.context(space, arguments.context, given)
    if at and batch:
        raise ValueError("--at asks for one trial, so leave out --count")
    if arguments.same and not batch:
        raise ValueError("--same is for a batch, so give --count too")
    if at and arguments.time is not None:
        raise ValueError("--time is for a suggested setting, so leave it out with --at")
    if at:
        trials = [optimizer.ask(context, at=_inputs.whole_x(space, at, optimizer.position))]
    else:
        same = list(_inputs.by_key(space, dict.fromkeys(arguments.same)))
        trials = optimizer.ask_batch(count, context, time=_inputs.moment(arguments.time), same=same)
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


def status(arguments: Namespace) -> Answer:
    return state_of(_inputs.snapshot(arguments.campaign))


def state_of(
    optimizer: Optimizer, every_limit: bool = False, most_pending: int | None = None
) -> Answer:
    view, result, x = View(optimizer), optimizer.result(), optimizer.position
    space, goals, counts, pending = view.space, view.goals, view.counts, view.pending
    context, latest, margins = measured_context(optimizer, view), view.latest(), view.margins()
    front = optimizer.front(context=context) if goals.is_tradeoff else []
    bests, budget, asked = best_trials(optimizer, view, context), view.budget, view.asks
    why_none = view.why_no_best() if not bests and counts["complete"] else None
    distrusted, remarks = view.distrusted()
    data = {
        "direction": view.direction,
        "objectives": _directions(goals),
        "knobs": knob_names(space),
        "budget": budget,
        "asked": asked,
        "trials": sum(counts.values()),
        **counts,
        "cost": result.cost_sum if view.moves.costed else None,
        "best": trial_data(space, bests[goals.first]) if bests else None,
        "why_no_best": why_none,
        "latest": latest and trial_data(space, latest),
        "limits": [{field: getattr(each, field) for field in MARGIN_FIELDS} for each in margins],
        "distrusted": distrusted,
        "front": [trial.id for trial in front] if goals.is_tradeoff else None,
        "position": None if x is None else x_data(space, x),
        "pending_trials": [trial_data(space, each) for each in pending],
    }
    lines = [
        _purpose(view),
        "trials: {complete} complete, {failed} failed, {pending} pending".format(**counts)
        + f", {counts['discarded']} discarded" * bool(counts["discarded"]),
        *([_spending(asked, budget)] if budget else []),
        *([f"movement cost: {result.cost_sum:.6g}"] if view.moves.costed else []),
        *(best_line(view, *each, context) for each in bests.items()),
        *([] if bests else [f"best measured: {why_none or 'none yet'}"]),
        *([f"front: {many(len(front), 'trial')}"] if data["front"] else []),
        *latest_lines(view),
        *(f"limit: {each}" for each in margins if every_limit),
        *(f"tightest limit: {each}" for each in margins[:1] if not every_limit),
        *(f"warning: {remark}" for remark in remarks),
        *(f"pending: {each.id} {x_words(space, each.x)}" for each in pending[:most_pending]),
    ]
    return Answer(data, lines)


def _spending(asked: int, budget: int) -> str:
    beyond = f", and {asked - budget} more" * (asked > budget)
    return f"budget: {min(asked, budget)} of {budget} asked for{beyond}"


def _directions(goals: Goals) -> dict[str, str]:
    return {name: "minimize" if sign > 0 else "maximize" for name, sign in goals.objectives.items()}


def _purpose(view: View) -> str:
    """As in "maximize charge over 8 knobs, within 2 limits, in safe steps"."""
    goals, options = view.goals, view.options
    aim = " and ".join(f"{word} {name}" for name, word in _directions(goals).items())
    if goals.targets:
        aim = f"minimize the distance from {many(len(goals.targets), 'target')}"
    elif options.objectives is None:
        aim = view.direction
    return (
        f"{aim} over {many(view.space.dim - len(view.space.removed), 'knob')}"
        + f", within {many(len(goals.limits), 'limit')}" * bool(goals.limits)
        + f", from {many(len(options.prior or ()), 'prior')}" * bool(options.prior)
        + ", in safe steps" * bool(options.safe)
        + f", following drift by {options.drift}" * bool(options.drift)
    )
