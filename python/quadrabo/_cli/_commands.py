"""All commands but `run`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from .. import plots, tables
from .._campaign.optimizer import MAX_BATCH, Optimizer
from .._campaign.view import View
from .._space.labels import knob_names
from .._util import checks
from . import _campaign, _inputs
from ._output import Answer, Exit, Stop, trial_data, x_data, x_words


def init(arguments: Namespace) -> Answer:
    path = Path(arguments.campaign)
    if path.exists() and path.stat().st_size:
        raise FileExistsError(f"{path} exists already; name a new file with -c")
    try:
        space, options = _campaign.read(arguments.description)
        Optimizer(space, storage=path, **options).close()
    except ValueError as error:
        raise ValueError(f"{arguments.description}: {error}") from None
    direction = options.get("direction", "minimize")
    data = {"campaign": str(path), "direction": direction, "knobs": list(space)}
    return Answer(data, [f"created {path}, to {direction} over {_many(len(space), 'knob')}"])


def ask(arguments: Namespace) -> Answer:
    optimizer, batch = _inputs.load(arguments.campaign), arguments.count is not None
    space = View(optimizer).space
    count = checks.integer("--count", arguments.count, 1, MAX_BATCH) if batch else 1
    trials = optimizer.ask_batch(count, _inputs.context(space, arguments.context, {}))
    data = [trial_data(space, trial) for trial in trials]
    return Answer(data if batch else data[0], [f"{t.id} {x_words(space, t.x)}" for t in trials])


def tell(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    space, trials = View(optimizer).space, optimizer.trials
    if not 0 <= arguments.id < len(trials):
        raise ValueError(f"there is no trial {arguments.id}; quadrabo status lists pending ones")
    levels = _inputs.pairs("--constraint", arguments.constraint)
    moved = _inputs.knob_values(space, "--x", arguments.x)
    optimizer.tell(
        arguments.id,
        _inputs.measurement("the value", arguments.value),
        x=_inputs.read_back(space, trials[arguments.id].x, moved),
        cost=arguments.cost,
        pivot_cost=arguments.pivot_cost,
        constraints={n: _inputs.measurement(f"constraint {n!r}", t) for n, t in levels.items()},
    )
    trial = trials[arguments.id]
    outcome = "failed" if trial.value is None else f"has the value {trial.value}"
    return Answer(trial_data(space, trial), [f"trial {trial.id} {outcome}"])


def best(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    space = View(optimizer).space
    try:
        trial = optimizer.best()
    except ValueError as error:
        raise Stop(str(error), Exit.NO_RESULT) from None
    context = _inputs.context(space, arguments.context, View(optimizer).latest_context())
    advice = optimizer.recommend(context)
    recommended = {"x": x_data(space, advice.x), "mean": advice.mean, "sd": advice.sd}
    lines = [
        f"best measured: {trial.value} in trial {trial.id}",
        f"  {x_words(space, trial.x)}",
        f"recommended: {advice.mean:.6g} expected, with sd {advice.sd:.2g}",
        f"  {x_words(space, advice.x)}",
    ]
    return Answer(trial_data(space, trial) | {"recommended": recommended}, lines)


def status(arguments: Namespace) -> Answer:
    return describe(_inputs.load(arguments.campaign))


def describe(optimizer: Optimizer) -> Answer:
    view, result = View(optimizer), optimizer.result()
    space, counts, pending = view.space, view.counts, view.pending
    trial = None if result.value is None else optimizer.best()
    budget, asked = view.budget, view.asks
    data = {
        "direction": view.direction,
        "knobs": knob_names(space),
        "budget": budget,
        "asked": asked,
        "trials": sum(counts.values()),
        **counts,
        "cost": result.cost_sum if view.moves.costed else None,
        "best": trial and trial_data(space, trial),
        "pending_trials": [trial_data(space, each) for each in pending],
    }
    lines = [
        f"{data['direction']} over {_many(space.dim, 'knob')}",
        "trials: {complete} complete, {failed} failed, {pending} pending".format(**counts),
        *([f"budget: {asked} of {budget} asked for"] if budget else []),
        *([f"movement cost: {result.cost_sum:.6g}"] if view.moves.costed else []),
        f"best measured: {trial.value} in trial {trial.id}" if trial else "best measured: none yet",
        *(f"pending: {each.id} {x_words(space, each.x)}" for each in pending),
    ]
    return Answer(data, lines)


def import_table(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    imported = tables.import_csv(
        optimizer,
        arguments.file,
        value=arguments.value,
        columns=_inputs.by_key(
            View(optimizer).space, _inputs.pairs("--columns", arguments.columns)
        ),
        constraints=_inputs.pairs("--constraints", arguments.constraints),
        decimal=arguments.decimal,
        encoding=arguments.encoding,
    )
    line = (
        f"imported {imported.complete} complete and {_many(imported.failed, 'failed trial')}, "
        f"with values from column {imported.value_column!r}"
    )
    if imported.skipped:
        line += f"; skipped {_many(imported.skipped, 'unfinished row')}"
    return Answer(asdict(imported), [line])


def export_table(arguments: Namespace) -> Answer:
    count = tables.export_csv(_inputs.load(arguments.campaign), arguments.file)
    data = {"file": arguments.file, "trials": count}
    return Answer(data, [f"wrote {_many(count, 'trial')} to {arguments.file}"])


def report(arguments: Namespace) -> Answer:
    optimizer, context = _inputs.load(arguments.campaign), None
    if arguments.context:
        latest = View(optimizer).latest_context()
        context = _inputs.context(View(optimizer).space, arguments.context, latest)
    title = arguments.title or Path(arguments.campaign).name
    plots.report(optimizer, arguments.file, title=title, context=context)
    return Answer({"file": arguments.file}, [f"wrote {arguments.file}"])


def _many(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
