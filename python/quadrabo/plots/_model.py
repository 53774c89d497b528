"""Plots of what the model has learned."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .._campaign.answer import INTERVAL_SDS
from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._model.summary import EFFECT_POINTS
from .._space.labels import knob_names
from .._space.space import Settings
from .._util import checks
from .._util.checks import Array
from ._canvas import (
    AIM,
    AS_TEXT,
    FAINT,
    INK,
    blank,
    chosen,
    grid,
    label,
    scale,
    short,
    style,
    title,
    value_name,
)

MAX_BARS, MAX_MAPS, MAP_POINTS = 12, 6, 25


def effects(
    optimizer: Optimizer,
    knobs: Sequence[Any] | None = None,
    *,
    at: Any = None,
    reading: str | None = None,
    time: float | None = None,
) -> Any:
    """The model's mean and 95% band along each knob, all on one scale.

    Args:
        optimizer: The campaign.
        knobs: The knobs to show. By default they are all, or the 100 that matter most.
        at: The `x` at which the other knobs are held. By default it is the recommended one.
        reading: A reading that an option names, to show in place of the first objective.
        time: With `drift="time"`, the Unix time to predict for. The default is now.
    """
    view, shown = View(optimizer), chosen(optimizer, knobs)
    space, names = view.space, knob_names(view.space)
    setting = space.to_setting(view.recommendation(time=time).x if at is None else at, "at")
    few = len(shown) <= 9
    figure, panels = grid(len(shown), 3 if few else 5, 2.0 if few else 1.0, gap=0.62)
    for panel, knob in zip(panels, shown, strict=True):
        axis, values = space.axes[knob], space.sweep(knob, EFFECT_POINTS)
        settings = np.tile(setting, (len(values), 1))
        settings[:, knob] = values
        mean, sd = _predicted(optimizer, settings, reading, time)
        band = INTERVAL_SDS * sd
        if axis.choices or len(values) <= 12:
            panel.errorbar(values, mean, band, fmt="o", color=INK, markersize=4)
        else:
            panel.plot(values, mean, color=INK)
            panel.fill_between(values, mean - band, mean + band, fc=INK, alpha=0.2)
        panel.axvline(setting[knob], color=AIM, linewidth=0.8, linestyle="--")
        scale(panel, "x", axis)
        title(panel, short(names[knob], 36 if few else 24))
    # One scale for all, so that a knob that does little looks flat.
    limits = np.array([panel.get_ylim() for panel in panels])
    for panel in panels:
        panel.set_ylim(limits.min(), limits.max())
    label(panels[0], "y", short(reading or value_name(view), 28 if few else 16))
    return figure


def _predicted(
    optimizer: Optimizer, settings: Settings, reading: str | None, time: float | None
) -> tuple[Array, Array]:
    view = View(optimizer)
    if reading is None:
        return optimizer.predict([view.space.to_x(each) for each in settings], time=time)
    expected = view.expected(settings, time)
    if not isinstance(reading, str) or reading not in expected:
        raise ValueError(
            f"the reading {reading!r} has no model{checks.did_you_mean(reading, expected)}; "
            f"expected one of {list(expected)}"
        )
    return expected[reading]


def interactions(optimizer: Optimizer, *, at: Any = None, time: float | None = None) -> Any:
    """Each group's share of the variation, and a map of the objective over interacting pairs.

    Args:
        optimizer: The campaign. With several objectives, this shows the first.
        at: The `x` at which the other knobs are held. By default it is the recommended one.
        time: With `drift="time"`, the Unix time to predict for. The default is now.
    """
    view, summary = View(optimizer), optimizer.summary()
    space, names = view.space, knob_names(view.space)
    setting = space.to_setting(view.recommendation(time=time).x if at is None else at, "at")
    ranked = sorted(summary.shares.items(), key=lambda item: -item[1])
    groups = [[space.position(knob) for knob in group] for group, _ in ranked]
    pairs = list(dict.fromkeys(pair for group in groups for pair in combinations(group, 2)))
    pairs = [pair for pair in pairs if all(space.low[k] < space.high[k] for k in pair)][:MAX_MAPS]

    bars = [
        (short(" & ".join(short(names[k], 30) for k in group), 63), share, len(group) > 1)
        for group, (_, share) in zip(groups[:MAX_BARS], ranked, strict=False)
    ]
    if rest := ranked[MAX_BARS:]:
        bars.append((f"{len(rest)} more", sum(share for _, share in rest), False))
    bars.append(("what no group explains", summary.remainder_share, False))

    heights = [0.22 * len(bars) + 0.6, *[2.7] * math.ceil(len(pairs) / 3)]
    figure = blank(sum(heights), layout="constrained")
    top, *rows = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    _bars(style(top.subplots()), bars)
    for index, pair in enumerate(pairs):
        panel = style(rows[index // 3].add_subplot(1, 3, index % 3 + 1))
        _map(panel, optimizer, pair, setting, time)
    return figure


def _bars(panel: Any, bars: list[tuple[str, float, bool]]) -> None:
    labels, shares, joint = zip(*bars, strict=True)
    colors = [INK if each else FAINT for each in joint]
    drawn = panel.barh(range(len(bars)), 100 * np.array(shares), color=colors)
    panel.bar_label(drawn, fmt="%.1f", fontsize=8, padding=3)
    panel.set_yticks(range(len(bars)), labels, **AS_TEXT)
    panel.set_ylim(len(bars) - 0.4, -0.6)
    panel.set_xlabel("percent of the variation", fontsize=9)


def _map(
    panel: Any, optimizer: Optimizer, pair: tuple[int, int], setting: Array, time: float | None
) -> None:
    view = View(optimizer)
    space, names = view.space, knob_names(view.space)
    across, up = (space.sweep(knob, MAP_POINTS) for knob in pair)
    settings = np.tile(setting, (len(up), len(across), 1))
    settings[..., pair[0]], settings[..., pair[1]] = np.meshgrid(across, up)
    mean, _ = _predicted(optimizer, settings.reshape(-1, space.dim), None, time)
    colors = "viridis_r" if view.sign > 0 else "viridis"  # the best is brightest
    mesh = panel.pcolormesh(across, up, mean.reshape(len(up), -1), cmap=colors, rasterized=True)
    panel.plot(*setting[list(pair)], "o", color="white", markeredgecolor="black", clip_on=False)
    panel.figure.colorbar(mesh, ax=panel).ax.tick_params(labelsize=8)
    for side, knob, values in zip("xy", pair, (across, up), strict=True):
        if not space.steps[knob] or space.axes[knob].log:
            panel.set(**{f"{side}lim": (values[0], values[-1])})
        scale(panel, side, space.axes[knob])
        label(panel, side, short(names[knob]))


def predictions(optimizer: Optimizer) -> Any:
    """The latest measurements, against what the model foresaw for each before it was told."""
    summary = optimizer.summary()
    figure, (panel,) = grid(1, 1, 3.6)
    panel.plot(summary.measured, summary.predicted, "o", color=INK, markersize=4, alpha=0.6)
    if len(both := np.concatenate([summary.measured, summary.predicted])):
        panel.plot(*[[both.min(), both.max()]] * 2, color=FAINT, linewidth=0.8, zorder=1)
    panel.set(xlabel="measured", ylabel="predicted", box_aspect=1)
    if math.isfinite(summary.r2):
        title(panel, f"R² = {summary.r2:.2f}; {summary.coverage:.0%} fell in the 95% band")
    else:
        title(panel, "too few distinct measurements to judge the model")
    return figure
