"""The report's opening: the answer in a few sentences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._campaign.answer import INTERVAL_SDS, LEAST_CHANCE
from .._campaign.optimizer import Optimizer
from .._campaign.results import Recommendation
from .._campaign.view import View
from .._space.space import Setting
from .._util.checks import Array
from ._html import beside, counted, moment, number, paragraph


@dataclass(frozen=True)
class Advice:
    """A recommendation, what it was asked for, and the start that it is compared with."""

    answer: Recommendation
    weights: Any
    time: float | None
    setting: Setting
    start: Setting
    start_name: str
    expected: dict[str, Array]  # each reading at the start and at the setting


def advise(view: View, context: Any, weights: Any, time: float | None) -> Advice | None:
    """None if there is nothing to go by."""
    if not (view.counts["complete"] and view.is_modelled()):
        return None
    answer = view.recommendation(context, weights=weights, time=time)
    setting = view.space.to_setting(answer.x)
    start, name = view.start(setting)
    expected = view.expected(np.array([start, setting]), time)
    return Advice(
        answer, weights, time, setting, start, name, {n: e[0] for n, e in expected.items()}
    )


def opening(optimizer: Optimizer, view: View, advice: Advice | None) -> Iterator[str]:
    if advice is None:
        yield paragraph("There is no recommendation yet.", "verdict")
        yield paragraph(_why_none(view), "answer")
        return
    yield paragraph(_verdict(optimizer, view, advice), "verdict")
    sentences = [
        *(_of_tradeoff(view, advice) if view.goals.is_tradeoff else _of_gain(view, advice)),
        *_of_potential(advice.answer),
        *_of_limits(view, advice.answer),
        *_of_route(optimizer, view, advice.answer),
    ]
    if advice.time is not None:
        sentences.append(f"The system drifts, and this answer is for {moment(advice.time)}.")
    yield paragraph(" ".join(sentences), "answer")
    yield from (paragraph(warning, "warning") for warning in advice.answer.warnings)


def _why_none(view: View) -> str:
    if view.counts["complete"]:
        cause = view.why_no_best()
        return f"{cause[0].upper()}{cause[1:]}."
    if view.counts["failed"]:
        return "Every trial that was measured has failed."
    return (
        "Every trial is pending or discarded." if len(view.rows) else "Nothing has been measured."
    )


def _verdict(optimizer: Optimizer, view: View, advice: Advice) -> str:
    answer = advice.answer
    margin = INTERVAL_SDS * answer.gain_sd
    if not view.has_best():
        return "No trial so far is feasible, so the setting below is only a guess."
    if view.goals.is_tradeoff:
        kind = "a compromise" if advice.weights is None else "the best for the given weights"
        size = counted(len(optimizer.front()), "trial")
        return f"The front holds {size}, and the recommended setting is {kind}."
    if np.array_equal(advice.start, advice.setting):
        return "Nothing has been found that beats the start."
    if answer.gain < -margin:
        return "The recommended setting is worse than the start."
    if not answer.gain > margin:
        return "There is no evidence yet that the recommended setting is better than the start."
    if answer.feasible < LEAST_CHANCE:
        return "The recommended setting is better than the start, but it may break a limit."
    if answer.warnings:
        return "The recommended setting seems better than the start, but there is reason for doubt."
    return "The recommended setting is better than the start."


def _of_gain(view: View, advice: Advice) -> Iterator[str]:
    answer, goals = advice.answer, view.goals
    name = "the weighted distance from the targets" if goals.targets else f"“{goals.first}”"
    if math.isnan(answer.gain) or np.array_equal(advice.start, advice.setting):
        value, margin = beside(answer.mean, answer.sd), number(INTERVAL_SDS * answer.sd, 2)
        yield f"The model expects {name} to be {value} ± {margin} there."
    else:
        before, scale = answer.mean + view.sign * answer.gain, _resolution(answer)
        yield (
            f"The model expects {name} to go from {beside(before, scale)} at the start "
            f"({advice.start_name}) to {beside(answer.mean, scale)}."
        )
        yield f"That is a gain of {_gain(answer)}."


def _of_tradeoff(view: View, advice: Advice) -> Iterator[str]:
    changes = []
    for name in view.goals.objectives:
        if name in advice.expected:
            before, after = advice.expected[name]
            scale = abs(after - before)
            changes.append(f"“{name}” from {beside(before, scale, 3)} to {beside(after, scale, 3)}")
    yield (
        f"Compared with the start ({advice.start_name}), the model expects it to take "
        f"{', and '.join(changes)}."
    )
    yield f"The gain in “{view.goals.first}” is {_gain(advice.answer)}."
    if advice.weights is not None:
        given = (f"{number(weight, 6)} for “{name}”" for name, weight in advice.weights.items())
        yield f"The weights are {', and '.join(given)}."


def _resolution(answer: Recommendation) -> float:
    """The gain's margin, unless that is too fine to be worth reading."""
    return max(INTERVAL_SDS * answer.gain_sd, 1e-3 * abs(answer.gain))


def _gain(answer: Recommendation) -> str:
    margin, scale = INTERVAL_SDS * answer.gain_sd, _resolution(answer)
    gain, low, high = (beside(answer.gain + side * margin, scale) for side in (0, -1, 1))
    return f"{gain}, with a 95% interval of {low} to {high}"


def _of_potential(answer: Recommendation) -> Iterator[str]:
    if math.isfinite(answer.potential):
        yield (
            f"The potential is {number(answer.potential, 2)}: the model is 90% sure that there is "
            "no more than that left to gain, unless at an optimum that it has no sign of."
        )


def _of_limits(view: View, answer: Recommendation) -> Iterator[str]:
    if view.goals.limits or view.constraint_names:
        percent = math.floor(100 * answer.feasible)
        chance = "above 99%" if percent >= 99 else f"{percent}%" if percent else "below 1%"
        yield f"The chance that it keeps every limit is {chance}."


def _of_route(optimizer: Optimizer, view: View, answer: Recommendation) -> Iterator[str]:
    if not view.moves.limited or optimizer.position is None:
        return
    try:
        steps = len(optimizer.route(answer.x))
    except ValueError as error:
        yield f"No route leads there from where the knobs stand: {error}."
        return
    way = f"Within the step limits, it is {counted(steps, 'step')} from where the knobs stand."
    yield way if steps else "The knobs stand there now."
