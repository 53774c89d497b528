"""Plots of what was done: the values measured, and the knobs' moves."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.rows import COMPLETE, FAILED
from .._space.labels import knob_names
from ._canvas import (
    AIM,
    FAINT,
    INK,
    MAX_MARKS,
    WARNING,
    chosen,
    drawable,
    grid,
    label,
    scale,
    short,
    spans_decades,
    title,
    value_name,
)

CLOSE_UP = 0.25  # if most knobs kept to less of their ranges, all are shown without their bounds


def convergence(optimizer: Optimizer) -> Any:
    """Each trial's value, the best feasible one so far, and the failures.

    With several objectives, it shows the first.
    """
    view = View(optimizer)
    ids, good, sign = np.arange(len(view.rows)), view.eligible(), view.sign
    values, states = drawable(view.rows["value"]), view.rows["state"]
    figure, (panel,) = grid(1, 1, 3.0)
    dots = {"markersize": 3, "rasterized": len(ids) > MAX_MARKS}
    if len(good):
        best = sign * np.minimum.accumulate(sign * values[good])
        steps = np.append(good, ids[-1]), np.append(best, best[-1])
        panel.plot(good, values[good], "o", color=FAINT, label="measured", **dots)
        panel.step(*steps, where="post", color=INK, label="best so far")
    if len(barred := np.setdiff1d(ids[states == COMPLETE], good)):
        cause = "infeasible or out of bounds"
        panel.plot(barred, values[barred], "o", color=WARNING, mfc="none", label=cause, **dots)
    if len(failed := ids[states == FAILED]):
        floor = {"transform": panel.get_xaxis_transform(), "color": WARNING}
        panel.plot(failed, np.full(len(failed), 0.02), "x", label="failed", **floor, **dots)
    if spans_decades(values[~np.isnan(values)]):
        panel.set_yscale("log")
    label(panel, "x", "trial")
    label(panel, "y", short(value_name(view), 40))
    panel.locator_params("x", nbins=10, integer=True)
    if panel.lines:
        panel.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, fontsize=8)
    return figure


def traces(optimizer: Optimizer, knobs: Sequence[Any] | None = None, *, at: Any = None) -> Any:
    """Each knob's value by trial, after the cost of each move and their sum, if moves have one.

    Observed trials are no moves, so they show only where nothing has been asked for.

    Args:
        optimizer: The campaign.
        knobs: The knobs to show. By default they are all, or the 100 that matter most.
        at: An `x` to mark with a dashed line, such as the recommended one.
    """
    view, shown = View(optimizer), chosen(optimizer, knobs)
    space, rows = view.space, view.rows
    ids = np.flatnonzero(rows["asked"]) if rows["asked"].any() else np.arange(len(rows))
    ids = ids[:: math.ceil(len(ids) / MAX_MARKS) or 1]
    settings, costs = rows["setting"][ids], rows["cost"]
    curves = {}
    if np.isfinite(costs).any():
        curves = {"cost of each move": costs, "movement cost so far": np.nancumsum(costs)}
    panel_count = len(curves) + len(shown)
    few = panel_count <= 9
    figure, panels = grid(panel_count, 3 if few else 5, 1.7 if few else 0.9, gap=0.62)
    line = {"linewidth": 0.8, "marker": "." if len(ids) <= 100 else "", "markersize": 3}
    for panel, (name, curve) in zip(panels, curves.items(), strict=False):
        panel.plot(ids, curve[ids], color=WARNING, **line)
        title(panel, name)
    names, marked = knob_names(space), None if at is None else space.to_setting(at, "at")
    spans = np.ptp(space.to_unit(settings), axis=0) if len(ids) else np.zeros(space.dim)
    close_up = np.median(spans[shown]) < CLOSE_UP
    for panel, knob in zip(panels[len(curves) :], shown, strict=True):
        axis = space.axes[knob]
        panel.plot(ids, settings[:, knob], color=INK, drawstyle="steps-post", **line)
        if not (close_up and spans[knob]):
            panel.update_datalim([(0, axis.low), (0, axis.high)], updatex=False)
        if marked is not None:
            panel.axhline(marked[knob], color=AIM, linewidth=0.8, linestyle="--")
        scale(panel, "y", axis)
        title(panel, short(names[knob], 36 if few else 24))
    for panel in panels:
        panel.locator_params("x", integer=True)
    figure.supxlabel("trial", fontsize=9, y=0.1 / figure.get_figheight())
    return figure
