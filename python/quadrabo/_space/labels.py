"""Knobs and their values as text, the same in tables, plots and the shell."""

import unicodedata
from typing import Any

import numpy as np

from .axis import Axis
from .space import Space


def knob_names(space: Space) -> list[str]:
    """The knobs of a listed space are x0, x1 and so on."""
    return list(space.keys) if space.named else [f"x{key}" for key in space.keys]


def choice_labels(axis: Axis) -> list[str]:
    """Distinct where that is possible: beside the number 1, the text "1" keeps its quotes."""
    labels = [str(c).lower() if isinstance(c, bool) else str(c) for c in axis.choices]
    return labels if len(set(labels)) == len(labels) else [repr(c) for c in axis.choices]


def other_choices(space: Space, x: Any, key: Any, values: list[Any], most: int = 8) -> list[str]:
    """The labels of these values of a `Choice`, without the one that it has in `x`."""
    knob = space.position(key)
    axis, own = space.axes[knob], int(space.to_setting(x)[knob])
    places = [int(place) for place in axis.to_numbers(values, "a choice") if place != own]
    labels = choice_labels(axis)
    rest = [f"and {len(places) - most:,} more"] * (len(places) > most)
    return [labels[place] or "''" for place in places[:most]] + rest


def value_texts(space: Space, x: Any, digits: int | None = None) -> dict[str, str]:
    """Each knob's value in `x`, by name. Without `digits`, numbers read back exactly."""
    texts = []
    for axis, number in zip(space.axes, space.to_setting(x).tolist(), strict=True):
        if axis.choices:
            label, choice = choice_labels(axis)[int(number)], axis.choices[int(number)]
            texts.append(_decimal(choice) if isinstance(choice, float) else label)
        elif digits is None or axis.step or axis.low == axis.high:
            texts.append(_decimal(axis.to_value(number)))
        else:  # the digits are those of the range, which may be narrow beside the value
            spare = 0 if axis.log else len(f"{abs(number) / (axis.high - axis.low):.0f}") - 1
            texts.append(f"{number:.{min(digits + spare, 17)}g}")
    return dict(zip(knob_names(space), texts, strict=True))


def _decimal(number: float) -> str:
    """Without an exponent: argparse would take -4e-05 for an option, and bc cannot read it."""
    return np.format_float_positional(number, trim="0") if "e" in str(number) else str(number)


def fold(text: str) -> str:
    """Without the differences of case, width and spacing that people take for none."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def printable(text: str) -> str:
    """On one line, with control characters spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
