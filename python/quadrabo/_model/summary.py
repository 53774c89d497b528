"""What the model has learned, in the user's terms."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._util.checks import Array
from .beliefs import Beliefs

EFFECT_POINTS = 61


@dataclass(frozen=True)
class Summary:
    """`shares` and `remainder_share` split the variance of the fitted function, and add up to 1.

    `noise` is the sd of one measurement. The rest judges the model by the latest measurements, each
    `predicted` before it was `measured`: `r2` is 1 less their mean squared error over the variance
    of the campaign's values, and `coverage` is the part of them that fell in the model's 95%
    intervals. Both are NaN until there are enough.
    """

    shares: dict[tuple[Any, ...], float]
    remainder_share: float
    noise: float
    r2: float
    coverage: float
    predicted: Array = field(repr=False)
    measured: Array = field(repr=False)


@dataclass(frozen=True)
class Effect:
    """The objective's mean and sd at some values of one knob, with the others held still."""

    values: list[Any]
    mean: Array
    sd: Array


def shown_groups(beliefs: Beliefs) -> list[list[int]]:
    """The model's groups, less the single knobs that a learned or seeded group includes."""
    groups = [group.knobs for group in beliefs.objective().groups]
    if beliefs.spec.features or not beliefs.spec.find_pairs:
        return groups
    joined = {knob for group in groups if len(group) > 1 for knob in group}
    return sorted(group for group in groups if len(group) > 1 or group[0] not in joined)


def summarize(beliefs: Beliefs) -> Summary:
    model, keys = beliefs.objective(), beliefs.history.space.keys
    shown = [tuple(group) for group in shown_groups(beliefs)]
    shares = dict.fromkeys(shown, 0.0)
    *parts, remainder = model.shares()
    for group, share in zip(model.groups, parts, strict=True):
        knobs = tuple(group.knobs)
        owners = [knobs] if knobs in shares else [each for each in shares if knobs[0] in each]
        for owner in owners:
            shares[owner] += share / len(owners)
    named = {tuple(keys[knob] for knob in group): share for group, share in shares.items()}
    r2, coverage, *pairs = model.forecasts()
    return Summary(named, remainder, model.noise, r2, coverage, *(beliefs.sign * p for p in pairs))


def effect(beliefs: Beliefs, knob: int, at: Array) -> Effect:
    space = beliefs.history.space
    values = space.sweep(knob, EFFECT_POINTS)
    settings = np.tile(at, (len(values), 1))
    settings[:, knob] = values
    mean, sd = beliefs.predict(settings)
    return Effect([space.axes[knob].to_value(v) for v in values.tolist()], mean, sd)
