"""What `recommend` says of its setting: the core's assessment, in the user's units and words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._model.cache import ModelCache
from .._propose.region import StepRegion
from .._propose.step import Step
from .._record.rows import Ids
from .._space.moves import Moves
from .._space.space import Setting, Space
from .._util.checks import Array
from .results import Recommendation

INTERVAL_SDS = 1.96  # of a 95% interval
JUDGED_ROWS = 5000  # the latest ones
LEAST_SKILL = 0.5  # the part of the variance that a model must foresee
LEAST_CHANCE = 0.8  # of keeping the limits
MOST_FAILURES = 0.4  # the chance that a trial at the setting fails
MOST_TRIALS = 20  # in one sentence
MOST_NAMED = 5  # knobs or limits in one sentence


def start_of(cache: ModelCache, setting: Setting) -> tuple[Setting, str]:
    """The setting that the gain counts from, in the contexts of `setting`, and its name."""
    history = cache.history
    if history.x0 is not None:
        start, name = history.x0, "x0"
    else:
        ids = np.flatnonzero(~np.isnan(history.rows["value"]))
        usable = cache.usable(ids[:1])[0]
        first = int((usable if len(usable) else cache.usable(ids)[0])[0])
        start, name = history.rows["setting"][first], f"trial {first}"
    return np.where(history.space.is_context, setting, start), name


def make_recommendation(step: Step, setting: Setting, weights: Sequence[float]) -> Recommendation:
    cache, region, time, space = step.cache, step.region, step.time, step.space
    start, start_name = start_of(cache, setting)
    point = cache.points(setting)
    domain = region.domain(point)
    points, values, *_ = cache.measurements(_judged(cache))
    answer = _core.Answer(
        cache.models(), point, cache.points(start), domain, weights, time, points, values,
        cache.threads,
    )  # fmt: skip

    mean, sd = cache.predict(setting[None], time)
    predicted = cache.predict_readings(setting[None], time)
    tolerances = _tolerances(space, setting, region, np.reshape(answer.tolerances, (-1, 2)))
    moved = not np.array_equal(point, cache.points(start))
    distrusted = cache.distrusted()
    warnings = [
        *step.obstacles(),
        *_about_limits(cache, answer),
        *_about_gain(cache, answer, weights, start_name, moved),
        *_about_model(cache, answer),
        *_about_bounds(space, setting, _pressed(step, setting, answer)),
        *about_distrusted(distrusted),
    ]
    return Recommendation(
        x=space.to_x(setting),
        mean=float(mean[0]),
        sd=float(sd[0]),
        readings={name: float(means[0]) for name, (means, _) in predicted.items()},
        feasible=math.prod(answer.chances, start=1.0),
        gain=answer.gains[0].mean,
        gain_sd=answer.gains[0].sd,
        tolerances=(
            dict(zip(space.keys, tolerances.tolist(), strict=True)) if space.named else tolerances
        ),
        warnings=warnings,
        distrusted=distrusted,
        changed=[space.keys[knob] for knob in changed_knobs(step.moves, setting)],
        alternatives={
            space.keys[knob]: _alternatives(step, setting, knob, answer.alternatives[knob])
            for knob in np.flatnonzero(space.is_choice).tolist()
        },
        potential=potential(step, setting),
    )


def potential(step: Step, setting: Setting) -> float:
    """Over all legal settings, whatever number of changes this step has been limited to."""
    if step.region.max_changes != step.region.restrictions.max_changes:
        box, context = (step.region.low, step.region.high), step.region.low[step.space.contexts]
        step = replace(step, region=StepRegion(step.cache, step.moves, None, context, box))
    return step.searcher().potential(step.cache.points(setting))


def changed_knobs(moves: Moves, setting: Setting) -> Ids:
    """Those that differ from x0; none if there is no x0."""
    if moves.x0 is None:
        return np.empty(0, np.int64)
    return np.flatnonzero(moves.distances(setting, moves.x0) > 1e-9 * moves.space.steps)


def _alternatives(step: Step, setting: Setting, knob: int, levels: list[float]) -> list[Any]:
    axis, restrictions = step.space.axes[knob], step.region.restrictions
    if restrictions.rules and restrictions.rules.resting(setting)[knob]:
        return list(axis.choices[: int(axis.high) + 1])
    settings = np.tile(setting, (len(levels), 1))
    settings[:, knob] = np.round(np.multiply(levels, len(axis.choices) - 1))
    for illegal, _ in restrictions.flaws(settings.copy()):
        settings[illegal, knob] = setting[knob]
    return [axis.to_value(number) for number in np.unique([*settings[:, knob], setting[knob]])]


def about_distrusted(ids: list[int]) -> Iterator[str]:
    if ids:
        earlier = len(ids) - len(latest := ids[-MOST_TRIALS:])
        named = ", ".join(map(str, latest)) + f" and {earlier} earlier ones" * (earlier > 0)
        yield (
            f"The models distrust trial{'s' * (len(ids) > 1)} {named}, which the other "
            "measurements contradict. Discard any that you know to be wrong."
        )


def _judged(cache: ModelCache) -> Ids:
    """The latest trials with a value, after the best one if that is older."""
    told = cache.history.told
    latest = told[~np.isnan(cache.history.rows["value"][told])][-JUDGED_ROWS:]
    return np.concatenate([np.setdiff1d(cache.best(), latest), latest])


def _tolerances(space: Space, setting: Setting, region: StepRegion, reaches: Array) -> Array:
    """From how far each knob may go down and up in the unit cube, which is (dim, 2)."""
    point, limited = space.to_unit(setting), np.isfinite(reaches.T)
    steps = np.where(limited, reaches.T, 0) * [[-1], [1]]
    moves = np.abs([space.unsnapped(point + step) - space.unsnapped(point) for step in steps])
    farthest = np.maximum(setting - region.low, region.high - setting)
    farthest[space.periodic] = space.width[space.periodic] / 2
    if rules := region.restrictions.rules:
        limited = limited & ~(rules.resting(setting) & ~space.is_choice)
    return np.asarray(np.where(limited, moves, farthest).min(axis=0))


def _about_limits(cache: ModelCache, answer: _core.Answer) -> Iterator[str]:
    history = cache.history
    if not len(cache.best()):
        causes = cache.eligibility.explain(history.told)[1]
        yield (f"Nothing feasible was seen, so the setting is only the model's guess: {causes}.")
    if (chance := math.prod(answer.chances)) < LEAST_CHANCE:
        yield (
            f"The chance that the setting keeps every limit is only {chance:.0%}. "
            f"It is most likely to break {cache.limit_name(int(np.argmin(answer.chances)))}."
        )
    if answer.failure > MOST_FAILURES:
        yield f"Trials at or near the setting often fail: the chance is about {answer.failure:.0%}."


def _about_gain(
    cache: ModelCache, answer: _core.Answer, weights: Sequence[float], start: str, moved: bool
) -> Iterator[str]:
    gains = [gain for j, gain in enumerate(answer.gains) if not weights or weights[j]]
    if any(gain.mean > INTERVAL_SDS * gain.sd for gain in gains):
        return
    gain, margin = gains[0].mean, INTERVAL_SDS * gains[0].sd
    if not moved:
        yield f"No gain stands out from the noise, so the start ({start}) itself is recommended."
    elif len(answer.gains) > 1:
        yield f"In no objective is there a gain over the start ({start}) that exceeds the noise."
    elif gain < -margin:
        yield (
            f"The setting is worse than the start ({start}), by {-gain:.3g} ± {margin:.2g}. "
            "That is expected only if the start breaks a limit, a constraint or a bound."
        )
    elif math.isnan(gain):
        forgot = cache.spec.memory and not cache.history.goals.formula
        cause = "memory holds no measurement" if forgot else "the formula has no value"
        yield f"The gain is not known, because {cause} at the start ({start})."
    else:
        yield (
            f"The gain over the start ({start}) is within the noise: it is {gain:.3g} ± "
            f"{margin:.2g}, so the setting may be no better. More measurements would tell."
        )


def _about_model(cache: ModelCache, answer: _core.Answer) -> Iterator[str]:
    if math.isnan(answer.skill):
        yield "There are too few measurements to check whether the model predicts well."
    elif answer.skill < LEAST_SKILL:
        yield (
            f"The model predicts poorly: it foresaw {answer.skill:.0%} of the variation in the "
            "latest measurements. Noise, or something that is not among the knobs, makes the rest."
        )
    if answer.remote:
        yield (
            "The setting is far from all the data, so the model is extrapolating. "
            "Measure there before you rely on it."
        )
    if answer.drift:
        goals = cache.history.goals
        option = "memory" if goals.is_tradeoff else "drift"
        yield (
            "The system seems to drift: for the same settings, later measurements are "
            f"{'worse' if answer.drift > 0 else 'better'} than earlier ones. So the gain may not "
            f"be the knobs' doing. The {option}= option follows a system that changes."
        )


def _pressed(step: Step, setting: Setting, answer: _core.Answer) -> list[int]:
    """The knobs that a bound holds back. One that does not count only rests there."""
    rules = step.region.restrictions.rules
    return [knob for knob in answer.pressed if not (rules and rules.resting(setting)[knob])]


def _about_bounds(space: Space, setting: Setting, pressed: list[int]) -> Iterator[str]:
    places = []
    for knob in pressed[:MOST_NAMED]:
        axis = space.axes[knob]
        is_low = setting[knob] - axis.low < axis.high - setting[knob]
        side, bound = ("lower", axis.low) if is_low else ("upper", axis.high)
        places.append(f"{axis.label} is at its {side} bound of {bound:g}")
    if more := len(pressed) - len(places):
        places.append(f"{more} more are at theirs")
    if places:
        yield (
            f"The optimum sits on a bound: {', '.join(places)}. "
            "If the system allows it, a wider range may gain more."
        )
