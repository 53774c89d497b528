"""One HTML page that needs no other file, no network and no script."""

import time as clock
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._util import checks
from .._util.extras import require
from .._util.files import PathLike, replacing
from . import _journal, _tables
from ._canvas import MAX_PANELS
from ._html import figure, heading, lines, moment, number, page, paragraph
from ._measured import OPEN, quantities
from ._model import effects, interactions, predictions
from ._progress import convergence, traces
from ._readings import front, readings
from ._verdict import Advice, advise, opening


def report(
    optimizer: Optimizer,
    path: PathLike,
    *,
    title: str = "Campaign",
    context: Any = None,
    weights: Mapping[str, float] | None = None,
    time: float | None = None,
) -> None:
    """Writes the answer, the readings, the moves, the notes and the model as one HTML page.

    Args:
        optimizer: The campaign.
        path: The file to write. It is replaced only once the page is complete.
        title: The page's heading.
        context: The contexts' values to recommend for. By default they are the last trial's.
        weights: With several objectives, what one unit of each is worth, as for `recommend`.
        time: With `drift="time"`, the Unix time to recommend for. The default is now.
    """
    require("matplotlib", "plot")
    view = View(optimizer)
    if weights is not None:
        view.goals.weights(weights)
    if view.options.drift == "time":
        time = clock.time() if time is None else checks.finite("time", time)
    elif time is not None:
        checks.warn('time is ignored here, because drift is not "time"')
        time = None
    with replacing(path, "utf-8") as stream:
        advice = advise(view, context, weights, time)
        stream.write(page(title, _sections(optimizer, view, advice)))


def live_page(
    optimizer: Optimizer,
    path: PathLike,
    title: str,
    state: list[str],
    advice: Advice | None,
    refresh: int,
) -> None:
    """The report under the lines of `state`. A browser reloads it every `refresh` seconds."""
    view = View(optimizer)
    sections = _sections(optimizer, view, advice, is_live=True)
    text = page(title, [lines(state), *sections], refresh)
    with replacing(path, "utf-8") as stream:
        stream.write(text)


def _sections(
    optimizer: Optimizer, view: View, advice: Advice | None, is_live: bool = False
) -> Iterator[str]:
    """Someone who watches a run wants its measurements first."""
    yield paragraph(_tally(optimizer, view))
    if is_live:
        yield from _measurements(optimizer, view, advice)
        yield from [heading("The answer so far")] * bool(advice)
    if advice or not is_live:
        yield from opening(optimizer, view, advice)
    yield from _tables.changes(view, advice)
    yield from _tables.knobs(optimizer, view, advice)
    if not is_live:
        yield from _measurements(optimizer, view, advice)
    if len(view.rows):
        marked = " The dashed line is the recommended value." * bool(advice)
        yield heading("Knobs over time")
        yield figure(
            "Each knob by trial",
            f"Where each knob has been sent.{marked}{_part(view)}",
            traces(optimizer, at=advice.answer.x if advice else None),
        )
    yield from _tables.sources(optimizer, view)
    yield from _journal.notes(view)
    yield from _journal.failures(view)
    yield from _journal.corrections(optimizer, view)
    if advice:
        yield from _model(optimizer, view, advice)


def _tally(optimizer: Optimizer, view: View) -> str:
    counts = view.counts
    states = [state for state in ("complete", "failed", "pending", "discarded") if counts[state]]
    tally = f"Trials: {', '.join(f'{counts[state]:,} {state}' for state in states) or 'none'}."
    if len(times := view.rows["time"][~np.isnan(view.rows["time"])]):
        tally += f" From {moment(times.min())} to {moment(times.max())}."
    if view.moves.costed:
        tally += f" Moves cost {number(optimizer.result().cost_sum, 6)} in all."
    return tally


def _part(view: View) -> str:
    dim = view.space.dim
    return f" These are the {MAX_PANELS} of {dim} knobs that matter most." * (dim > MAX_PANELS)


def _measurements(optimizer: Optimizer, view: View, advice: Advice | None) -> Iterator[str]:
    every, goals = quantities(view), view.goals
    is_measured = any(len(each.measured) for each in every)
    if goals.is_tradeoff and all(len(each.measured) for each in every[: len(goals.sources)]):
        yield heading("The front")
        yield figure(
            "The trade-off between each pair of objectives",
            "A feasible trial is on the front if no other is as good in every objective and better "
            "in one. The star is what the model expects of the recommended setting. Trials that "
            "are far behind the front are not shown.",
            front(optimizer, at=advice.answer.readings if advice and view.has_best() else {}),
        )
        yield from _tables.front(optimizer, view, every)
    yield heading("Readings")
    yield _tables.readings(view, every, advice)
    if is_measured and (len(every) > 1 or goals.formula or every[0].limit != OPEN):
        caption = [
            "Each reading by trial.",
            "A green line is a target." * bool(goals.targets),
            "Red is beyond the limit as it stands now." * any(q.limit != OPEN for q in every),
            f"These are {MAX_PANELS} of the {len(every)} readings." * (len(every) > MAX_PANELS),
        ]
        yield figure("Each reading by trial", " ".join(filter(None, caption)), readings(optimizer))
    if (
        not goals.is_tradeoff
        and is_measured
        and not (goals.formula and np.isnan(view.rows["value"]).all())
    ):
        yield heading("Convergence")
        yield figure(
            "The value by trial", "Each trial's value, and the best so far.", convergence(optimizer)
        )


def _model(optimizer: Optimizer, view: View, advice: Advice) -> Iterator[str]:
    goals, where = view.goals, {"at": advice.answer.x, "time": advice.time}
    names = [name for name in goals.objectives if name in advice.expected]
    for name in names if goals.is_tradeoff else [None]:
        yield heading(f"Effect of each knob on “{name}”" if name else "Effect of each knob")
        yield figure(
            "The model along each knob",
            "The model's mean and 95% band as one knob moves and the others stay as recommended. "
            f"The dashed line is the recommended value.{_part(view)}",
            effects(optimizer, reading=name, **where),
        )
    if goals.formula:  # what follows is about one model, and each reading has its own
        return
    of_first = f", for “{goals.first}”" * goals.is_tradeoff
    joint = any(len(group) > 1 for group in optimizer.groups)
    yield heading(f"Interactions{of_first}")
    yield figure(
        "Each group's share of the variation",
        "Knobs that interact are in blue. In their maps, brighter is better, and the dot is the "
        "recommended setting."
        if joint
        else "The model treats no pair of knobs as interacting.",
        interactions(optimizer, **where),
    )
    yield heading(f"Predicted against measured{of_first}")
    yield figure(
        "Predictions against measurements",
        "Each prediction was made before its measurement. Points near the line mean that the "
        "model can be trusted.",
        predictions(optimizer),
    )
