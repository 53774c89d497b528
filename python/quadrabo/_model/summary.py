"""What the model has learned, in the user's terms."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._util.checks import Array
from .cache import ModelCache

EFFECT_POINTS = 61


@dataclass(frozen=True)
class Summary:
    """What the model has learned, and how well it predicts. `Optimizer.summary` returns it.

    The model is judged by the latest 100 measurements, each of which it predicted before it was
    told. `r2` and `coverage` are NaN until there are enough of those.

    Attributes:
        shares: For each group of interacting knobs, its share of the fitted function's variance.
        remainder_share: The share that no group explains. All shares add up to 1.
        noise: The standard deviation of one measurement.
        r2: 1 less the predictions' mean squared error over the variance of the campaign's values.
            It is near 1 for a model that predicts well, and 0 or below for one that does not.
        coverage: The part of the measurements that fell within the model's 95% intervals.
        predicted: The predictions.
        measured: The measurements, in the same order.
        trust: For each source in `prior`, in that order: how far the measurements bear it out,
            from 0 to 1. It is 0.5 until there are three of them.
    """

    shares: dict[tuple[Any, ...], float]
    remainder_share: float
    noise: float
    r2: float
    coverage: float
    predicted: Array = field(repr=False)
    measured: Array = field(repr=False)
    trust: list[float] = field(default_factory=list)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"trust": []} | state)


@dataclass(frozen=True)
class Effect:
    """The objective along one knob, with the others held still. `Optimizer.effect` returns it.

    Attributes:
        values: Values of the knob, across its range.
        mean: The predicted objective at each.
        sd: The standard deviation of each prediction, without the noise.
    """

    values: list[Any]
    mean: Array
    sd: Array


def shown_groups(cache: ModelCache) -> list[list[int]]:
    """The model's groups, less the single knobs that a learned or seeded group includes."""
    groups = [group.knobs for group in cache.objective().groups]
    if cache.spec.features or not cache.spec.find_pairs:
        return groups
    joined = {knob for group in groups if len(group) > 1 for knob in group}
    return sorted(group for group in groups if len(group) > 1 or group[0] not in joined)


def summarize(cache: ModelCache) -> Summary:
    model, keys = cache.objective(), cache.history.space.keys
    shown = [tuple(group) for group in shown_groups(cache)]
    shares = dict.fromkeys(shown, 0.0)
    *parts, remainder = model.shares()
    for group, share in zip(model.groups, parts, strict=True):
        knobs = tuple(group.knobs)
        owners = [knobs] if knobs in shares else [each for each in shares if knobs[0] in each]
        for owner in owners:
            shares[owner] += share / len(owners)
    named = {tuple(keys[knob] for knob in group): share for group, share in shares.items()}
    r2, coverage, *pairs = model.forecasts()
    predicted, measured = (cache.sign * each for each in pairs)
    return Summary(
        named, remainder, model.noise, r2, coverage, predicted, measured, cache.models().trust()
    )


def effect(cache: ModelCache, knob: int, at: Array) -> Effect:
    space = cache.history.space
    values = space.sweep(knob, EFFECT_POINTS)
    settings = np.tile(at, (len(values), 1))
    settings[:, knob] = values
    mean, sd = cache.predict(settings)
    return Effect([space.axes[knob].to_value(v) for v in values.tolist()], mean, sd)
