"""The look and layout that the plots share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._space.axis import Axis
from .._space.labels import choice_labels, printable
from .._util.checks import Array, refuse
from .._util.extras import require

INK, FAINT, WARNING, AIM = "#1f5fa8", "#9aa3ad", "#c8402f", "#1b8a5a"
AS_TEXT = {"parse_math": False, "usetex": False}  # for every label that holds a user's words
MAX_PANELS = 100
MAX_MARKS = 2000  # more are drawn as pixels, or thinned
LARGEST, LARGEST_LOG = 1e300, 1e100  # on a linear axis, and on a logarithmic one
WIDTH, GAP, LEFT = 10.0, 0.72, 0.85  # inches


def blank(height: float, **options: Any) -> Any:
    return require("matplotlib.figure", "plot").Figure(figsize=(WIDTH, height), **options)


def grid(count: int, columns: int, height: float, *, gap: float = GAP) -> tuple[Any, list[Any]]:
    """A figure with `count` panels. Matplotlib's own layouts take seconds for dozens of them."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    total = rows * (height + gap) + 0.3
    width = (WIDTH - LEFT - 0.25 - (columns - 1) * gap) / columns
    figure = blank(total, layout="none")
    panels = []
    for row, column in (divmod(index, columns) for index in range(count)):
        left, top = LEFT + column * (width + gap), total - 0.35 - row * (height + gap)
        box = (left / WIDTH, (top - height) / total, width / WIDTH, height / total)
        panels.append(style(figure.add_axes(box)))
    return figure, panels


def style(panel: Any) -> Any:
    panel.spines[["top", "right"]].set_visible(False)
    panel.tick_params(labelsize=8)
    panel.locator_params(nbins=4)
    return panel


def short(text: str, length: int = 24) -> str:
    """Shortened in the middle, since names often differ only at their ends."""
    text, half = printable(text), length // 2
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"


def title(panel: Any, text: str) -> None:
    panel.set_title(text, fontsize=8.5, y=1, **AS_TEXT)


def label(panel: Any, side: str, text: str) -> None:
    getattr(panel, f"set_{side}label")(text, fontsize=9, **AS_TEXT)


def value_name(view: View) -> str:
    """What a trial's `value` is called."""
    return "distance from the targets" if view.goals.targets else view.goals.first


def drawable(numbers: Any) -> Array:
    """An instrument may report the largest float, whose axis Matplotlib cannot work out."""
    return np.asarray(np.where(np.isinf(numbers), numbers, np.clip(numbers, -LARGEST, LARGEST)))


def spans_decades(numbers: Array) -> bool:
    """Whether they are better shown on a logarithmic scale. One near 0 does not decide that."""
    if not len(numbers):
        return False
    low, quartile, high = np.percentile(numbers, [0, 25, 100], method="lower")
    return bool(0 < low < high / 1000 and high < LARGEST_LOG and quartile < high / 30)


def scale(panel: Any, side: str, axis: Axis) -> None:
    """Makes the panel's "x" or "y" side that of a knob."""
    ticker, ruler = require("matplotlib.ticker", "plot"), getattr(panel, f"{side}axis")
    if axis.choices:
        labels = choice_labels(axis)
        ticks = range(0, len(labels), math.ceil(len(labels) / 8))
        slant = {"rotation": 25, "ha": "right"} if side == "x" and len("".join(labels)) > 20 else {}
        ruler.set_ticks(ticks, [short(labels[tick], 10) for tick in ticks], **AS_TEXT, **slant)
        panel.set(**{f"{side}lim": (-0.5, len(labels) - 0.5)})
    elif axis.log and axis.high >= 10 * axis.low:
        panel.set(**{f"{side}scale": "log"})
        ruler.set_minor_formatter(ticker.NullFormatter())
    elif axis.step and axis.step % 1 == 0:
        ruler.set_major_locator(ticker.MaxNLocator(4, integer=True))


def chosen(optimizer: Optimizer, knobs: Sequence[Any] | None) -> list[int]:
    """The positions of `knobs`. By default all, or as many as fit of those that matter most."""
    space = View(optimizer).space
    if knobs is not None:
        if isinstance(knobs, str) or not 1 <= len(knobs) <= MAX_PANELS:
            raise refuse("knobs", knobs, f"a list of 1 to {MAX_PANELS} knobs")
        return [space.position(knob) for knob in knobs]
    if space.dim <= MAX_PANELS:
        return list(range(space.dim))
    weights = [0.0] * space.dim
    for group, share in optimizer.summary().shares.items():
        for knob in group:
            weights[space.position(knob)] += share
    return sorted(sorted(range(space.dim), key=lambda knob: -weights[knob])[:MAX_PANELS])
