"""What measuring the start and the recommendation in turns has shown."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._record.goals import Goals
from .._record.trial import Trial

LEVEL = 0.95  # of the interval
GRID = 20_001  # nodes of the integral for Student's t


@dataclass(frozen=True)
class Confirmation:
    """The recommendation against the start, by fresh measurements alone and with no model.

    With several objectives, `gain`, `gain_sd` and `interval` are the first one's, and `verdict`
    gives each.

    Attributes:
        x: The recommended setting that was measured.
        start: The setting that it is compared with: `x0`, or else the first trial's.
        confirmed: Whether the whole interval of the gain is above 0, and `x` kept every limit and
            never failed. With several objectives, a gain in one of them is enough, or in their
            weighted sum if the command was given weights.
        verdict: The outcome in plain sentences, with the cause if measuring was cut short.
        gain: How much better the mean at `x` was than that at the start. Positive is better, in
            either direction. It is NaN if either has fewer than two values.
        gain_sd: The standard deviation of the gain, from the scatter of these measurements.
        interval: The 95% interval of the gain, by Welch's t-test.
        at_x: The trials at `x`.
        at_start: The trials at the start.
    """

    x: Any
    start: Any
    confirmed: bool
    verdict: str
    gain: float = math.nan
    gain_sd: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)
    at_x: Sequence[Trial] = field(default=(), repr=False)
    at_start: Sequence[Trial] = field(default=(), repr=False)


class Gain(NamedTuple):
    mean: float
    sd: float
    low: float
    high: float


def judge(
    goals: Goals,
    x: Any,
    start: Any,
    visits: Sequence[Sequence[Trial]],
    faults: list[str],
    cut: str,
    weights: Mapping[str, float] | None = None,
) -> Confirmation:
    """`visits` are the trials at `x` and at the start, and `faults` what went wrong at `x`.

    `cut` says why there are fewer than were asked for, or is empty. With `weights` for several
    objectives, their weighted sum decides.
    """
    gains = {}
    for name, sign in goals.objectives.items():
        values = [
            [t.readings.get(name) if goals.is_tradeoff else t.value for t in v] for v in visits
        ]
        new, old = ([sign * value for value in each if value is not None] for each in values)
        if min(len(new), len(old)) > 1:
            gains[name] = difference(old, new)
    shown = [(f" in {name}" * goals.is_tradeoff, gain) for name, gain in gains.items()]
    deciding = list(gains.values())
    if weights:
        new, old = (_weighted_sums(goals, weights, trials) for trials in visits)
        deciding = [difference(old, new)] if min(len(new), len(old)) > 1 else []
        shown = [(" in the weighted sum", gain) for gain in deciding] + shown
    better = any(gain.low > 0 for gain in deciding)
    if not deciding:
        sentences = ["Not confirmed: that takes two values at each setting."]
    elif faults or better:
        sentences = ["Not confirmed." if faults else "Confirmed."]
    elif all(gain.high < 0 for gain in deciding):
        sentences = ["Not confirmed: the recommendation measured worse than the start."]
    else:
        sentences = ["Not confirmed: the gain is within the noise."]
    sentences += [
        f"The measured gain{label} is {gain.mean:.4g}, with a 95% "
        f"interval of {gain.low:.4g} to {gain.high:.4g}."
        for label, gain in shown
    ]
    if faults:
        sentences.append(
            f"Of {len(visits[0])} trials at the recommendation, {len(faults)} went wrong: "
            f"{faults[0]}."
        )
    sentences += [f"Measuring stopped early: {cut}."] * bool(cut)
    first = gains.get(goals.first, Gain(*[math.nan] * 4))
    return Confirmation(
        x, start, better and not faults, " ".join(sentences), first.mean, first.sd,
        (first.low, first.high), list(visits[0]), list(visits[1]),
    )  # fmt: skip


def _weighted_sums(
    goals: Goals, weights: Mapping[str, float], trials: Sequence[Trial]
) -> list[float]:
    """Lower is better. A trial that lacks one of the readings is left out."""
    factors = {name: goals.objectives[name] * weight for name, weight in weights.items() if weight}
    return [
        sum(factor * trial.readings[name] for name, factor in factors.items())
        for trial in trials
        if trial.state == "complete" and all(trial.readings.get(n) is not None for n in factors)
    ]


def difference(first: list[float], second: list[float]) -> Gain:
    """Of the means, by Welch's method.

    The values are not paired, so a steady drift widens the interval by more than it shifts it.
    """
    mean = statistics.mean(first) - statistics.mean(second)
    sds = [
        2 * statistics.stdev(v / 2 for v in each) / math.sqrt(len(each)) for each in (first, second)
    ]
    if not 0 < (sd := math.hypot(*sds)) < math.inf:
        return Gain(mean, sd, mean - sd, mean + sd)
    freedom = 1 / ((sds[0] / sd) ** 4 / (len(first) - 1) + (sds[1] / sd) ** 4 / (len(second) - 1))
    margin = student(freedom) * sd
    return Gain(mean, sd, mean - margin, mean + margin)


def student(freedom: float) -> float:
    """With t = sqrt(freedom) tan(a), the angle's density goes as cos(a) ** (freedom - 1)."""
    angles = np.linspace(0, math.pi / 2, GRID)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** max(freedom - 1, 0)
    mass = np.concatenate([[0], np.cumsum(density)])
    return math.sqrt(freedom) * math.tan(np.interp(LEVEL * mass[-1], mass, angles))
