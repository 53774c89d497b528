"""Plots of the readings: each against its target or limit, and the front of a trade-off."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.rows import Ids
from .._util import checks
from .._util.checks import Array
from ._canvas import (
    AIM,
    FAINT,
    INK,
    LARGEST,
    MAX_MARKS,
    MAX_PANELS,
    WARNING,
    drawable,
    grid,
    label,
    short,
    spans_decades,
    title,
)
from ._measured import Quantity, quantities

MAX_ERROR_BARS = 200
FRONT_SPANS = 1.5  # how far behind the front its plot reaches, in widths of the front


def readings(optimizer: Optimizer, names: Sequence[str] | None = None) -> Any:
    """Each reading and constraint by trial, against its target or limit.

    A target is a green line, and what lies beyond a limit is red. Discarded trials are left out.

    Args:
        optimizer: The campaign.
        names: The readings and constraints to show. By default they are all. Of more than 100,
            the goal's own come first, and then those that broke their limits most often.
    """
    view = View(optimizer)
    shown = _selected(view, names)
    few = len(shown) <= 9
    columns = 2 if len(shown) in (2, 4) else 3 if few else 5
    figure, panels = grid(len(shown), columns, 1.9 if few else 0.9, gap=0.62)
    for panel, quantity in zip(panels, shown, strict=True):
        _series(panel, quantity)
        panel.set_xlim(-0.5 - len(view.rows) / 50, 0.5 + len(view.rows) * 1.02)
        panel.locator_params("x", integer=True)
        title(panel, short(quantity.label, 36 if few else 24))
    figure.supxlabel("trial", fontsize=9, y=0.1 / figure.get_figheight())
    return figure


def _selected(view: View, names: Sequence[str] | None) -> list[Quantity]:
    every = quantities(view)
    if names is None:
        goal = len(view.goals.sources)
        ranked = sorted(range(len(every)), key=lambda i: (i >= goal, -len(every[i].broken)))
        return [every[place] for place in sorted(ranked[:MAX_PANELS])]
    if isinstance(names, str) or not 1 <= len(names) <= MAX_PANELS:
        raise checks.refuse("names", names, f"a list of 1 to {MAX_PANELS} readings")
    known = [quantity.name for quantity in every]
    for name in names:
        if name not in known:
            raise ValueError(f"there is no reading {name!r}{checks.did_you_mean(name, known)}")
    return [quantity for name in names for quantity in every if quantity.name == name]


def _series(panel: Any, quantity: Quantity) -> None:
    numbers, broken = drawable(quantity.numbers), quantity.broken
    kept = np.setdiff1d(quantity.measured, broken)
    dots = {"markersize": 2.5, "rasterized": len(numbers) > MAX_MARKS}
    panel.plot(kept, numbers[kept], "o", color=INK, label="measured", **dots)
    panel.plot(broken, numbers[broken], "o", color=WARNING, label="beyond the limit", **dots)
    if 0 < len(told := np.flatnonzero(quantity.sds > 0)) <= MAX_ERROR_BARS:
        panel.errorbar(told, numbers[told], quantity.sds[told], fmt="none", color=FAINT, zorder=1)
    for end, height, marker in [(math.inf, 0.97, "^"), (-math.inf, 0.03, "v")]:
        if len(ids := np.flatnonzero(numbers == end)):  # a constraint may be infinite
            color, edge = WARNING if ids[0] in broken else INK, panel.get_xaxis_transform()
            panel.plot(ids, [height] * len(ids), marker, color=color, transform=edge, **dots)
    aims = [end for end in quantity.limit if abs(end) < LARGEST]
    if quantity.target is not None:
        panel.axhline(quantity.target, color=AIM, linewidth=1.2, label="target")
        aims.append(quantity.target)
    drawn = np.append(numbers, aims)
    if spans_decades(drawn := drawn[np.isfinite(drawn)]):
        panel.set_yscale("log")
    panel.update_datalim([(0, number) for number in aims], updatex=False)
    panel.margins(y=0.1)
    panel.autoscale_view()
    _fence(panel, "y", quantity.limit)


def _fence(panel: Any, side: str, limit: tuple[float, float]) -> None:
    """Shades what lies beyond a limit, and leaves the panel's "x" or "y" side as it is."""
    ends, way = getattr(panel, f"get_{side}lim")(), "v" if side == "x" else "h"
    for level, edge in zip(limit, ends, strict=True):
        if ends[0] < level < ends[1]:
            getattr(panel, f"ax{way}line")(level, color=WARNING, linewidth=0.8, label="limit")
            getattr(panel, f"ax{way}span")(level, edge, color=WARNING, alpha=0.08, linewidth=0)
    panel.set(**{f"{side}lim": ends})


def front(optimizer: Optimizer, *, at: Mapping[str, float] | None = None) -> Any:
    """The trade-off between each pair of objectives, with the trials of `front()` in blue.

    Each panel shows the front and its surroundings, so much worse trials may lie outside it.

    Args:
        optimizer: A campaign with several objectives.
        at: A value of each objective, by name, to mark with a star. By default they are the
            `readings` of the recommendation.

    Raises:
        ValueError: The campaign has one objective.
    """
    best = np.array([trial.id for trial in optimizer.front()], int)
    view = View(optimizer)
    if not view.goals.is_tradeoff:
        raise ValueError("a front is for several objectives, and this campaign has one")
    objectives = quantities(view)[: len(view.goals.objectives)]
    if at is None:
        at = view.recommendation().readings if view.has_best() else {}
    for name in view.goals.objectives if at else ():
        checks.finite(f"at[{name!r}]", at.get(name))
    eligible = view.eligible()
    barred = np.setdiff1d(objectives[0].measured, eligible)
    kinds: list[tuple[str, Ids, dict[str, Any]]] = [
        ("dominated", np.setdiff1d(eligible, best), {"color": FAINT}),
        ("infeasible or out of bounds", barred, {"color": WARNING, "mfc": "none"}),
        ("front", best, {"color": INK, "markersize": 4.5}),
    ]
    pairs = list(combinations(objectives, 2))
    figure, panels = grid(len(pairs), 3, 4.2 if len(pairs) == 1 else 2.4, gap=0.8)
    for panel, pair in zip(panels, pairs, strict=True):
        for name, ids, look in kinds:
            if len(ids):
                dots = {"markersize": 3, "rasterized": len(ids) > MAX_MARKS, "label": name}
                panel.plot(*(drawable(each.numbers[ids]) for each in pair), "o", **dots | look)
        if at:
            star = {"color": AIM, "markersize": 14, "mec": "white", "label": "recommended"}
            panel.plot(*(at[each.name] for each in pair), "*", **star)
        for side, each in zip("xy", pair, strict=True):
            sign = view.goals.objectives[each.name]
            _close_in(panel, side, np.append(each.numbers[best], at.get(each.name, [])), sign)
            name = short(each.name, 40 if len(pairs) == 1 else 16)
            label(panel, side, f"{name} ({'lower' if sign > 0 else 'higher'} is better)")
    if panels[0].lines:
        options = {"ncols": 4, "frameon": False, "fontsize": 8}
        panels[0].legend(loc="lower left", bbox_to_anchor=(0, 1), **options)
    for panel, pair in zip(panels, pairs, strict=True):
        for side, each in zip("xy", pair, strict=True):
            _fence(panel, side, each.limit)
    return figure


def _close_in(panel: Any, side: str, numbers: Array, sign: float) -> None:
    """Cuts off what lies far behind these numbers, which would otherwise crowd in a corner."""
    if len(numbers) < 3 or not (span := np.ptp(numbers)):
        return
    below, above = (0.2, FRONT_SPANS) if sign > 0 else (FRONT_SPANS, 0.2)
    low, high = getattr(panel, f"get_{side}lim")()
    ends = max(low, numbers.min() - below * span), min(high, numbers.max() + above * span)
    panel.set(**{f"{side}lim": ends})
