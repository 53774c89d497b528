"""What an optimiser reports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._model.cache import ModelCache
from .._record.rows import COMPLETE, FAILED
from .._record.trial import Trial, Trials
from .._util.checks import Array
from . import display
from .confirmation import Confirmation


@dataclass(frozen=True)
class Recommendation:
    """The setting that the model believes best, and how far that can be trusted.

    The start is `x0`, or without one, the first trial that has a value. With several objectives,
    `mean`, `sd`, `gain` and `gain_sd` are the first one's.

    Attributes:
        x: The setting.
        mean: The objective that the model expects there.
        sd: The standard deviation of that, without the noise of a measurement.
        readings: The predicted mean of each reading that an option names.
        feasible: The chance that the setting keeps every limit and constraint, from 0 to 1.
        gain: How much better the objective is there than at the start. Positive is better, in
            either direction.
        gain_sd: The standard deviation of the gain. It allows for having picked the best of many
            settings, and `gain` plus or minus 1.96 `gain_sd` is a 95% interval.
        tolerances: For each knob, how far it alone may move either way, in its own units, before
            a tenth of the gain is lost. It is a dict by name or an array, as `x` is. A knob that
            may be anywhere within its bounds has the distance to the farther one. A `Choice`, a
            `Context` and a knob that is held still have 0.
        warnings: Reasons for doubt, as plain sentences. It is empty if none was found.
        distrusted: The ids of the trials with a measurement that the models do not believe.
        changed: The knobs that differ from `x0`, by name or position. It is empty without an `x0`.
        alternatives: For each `Choice`, the values that lose under a tenth of the gain while the
            other knobs stay as they are. Its own value is among them.
        potential: How much more there may be to gain, as a 90% upper bound in the objective's
            units. It cannot see a better optimum where the model has no reason to suspect one. It
            is infinite while there are few measurements, and NaN with several objectives.
    """

    x: Any
    mean: float
    sd: float
    readings: dict[str, float] = field(default_factory=dict, hash=False)
    feasible: float = 1.0
    gain: float = math.nan
    gain_sd: float = math.nan
    tolerances: Any = field(default_factory=dict, hash=False)
    warnings: list[str] = field(default_factory=list, hash=False)
    distrusted: list[int] = field(default_factory=list, hash=False)
    changed: list[Any] = field(default_factory=list, hash=False)
    alternatives: dict[Any, list[Any]] = field(default_factory=dict, hash=False)
    potential: float = field(default=math.nan, compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release's had only `x`, `mean` and `sd`."""
        vars(self).update(vars(Recommendation(None, math.nan, math.nan)) | state)

    def _repr_html_(self) -> str:
        return display.of_recommendation(self)


@dataclass(frozen=True)
class Result:
    """The outcome of a run, which `minimize`, `maximize` and `Optimizer.result` return.

    The arrays have one entry for each trial that was asked for and has ended. With several
    objectives, all but `front` go by the first.

    Attributes:
        x: The best trial's setting, or None if no trial is complete and feasible.
        value: Its measured objective, or None likewise.
        trials: All trials, in the order of their ids.
        objectives: The measured objective of each step, with NaN for a failed trial.
        costs: The cost of each step's move, failed trials included.
        front: The feasible trials that no other dominates. With several objectives, this is the
            answer.
        confirmation: The outcome of the option `confirm` of `minimize`, or else None.
        recommendation: The answer of a whole run, which `confirm` and `move` go by. With noise,
            trust it over `x`. It is None if no trial is feasible, and from `Optimizer.result`.
        stopped: Why a whole run ended, in a sentence. It is empty from `Optimizer.result`.
    """

    x: Any
    value: float | None
    trials: Sequence[Trial]
    objectives: Array = field(repr=False)
    costs: Array = field(repr=False)
    _sign: float = field(repr=False)
    front: Sequence[Trial] = field(default=(), repr=False)
    confirmation: Confirmation | None = field(default=None, repr=False)
    recommendation: Recommendation | None = field(default=None, repr=False)
    stopped: str = field(default="", repr=False)

    def _repr_html_(self) -> str:
        return display.of_result(self)

    @property
    def totals(self) -> Array:
        """Each step's objective plus its cost, or when maximising, minus its cost."""
        return self.objectives + self._sign * self.costs

    @property
    def objective_sum(self) -> float:
        """The sum of `objectives`, without the failed trials."""
        return float(np.nansum(self.objectives))

    @property
    def cost_sum(self) -> float:
        """The sum of `costs`."""
        return float(self.costs.sum())

    @property
    def total(self) -> float:
        """`objective_sum` plus `cost_sum`, or when maximising, minus it."""
        return self.objective_sum + self._sign * self.cost_sum


def make_result(cache: ModelCache) -> Result:
    history, front = cache.history, cache.front().tolist()
    rows = history.rows
    ended = rows["asked"] & np.isin(rows["state"], (COMPLETE, FAILED))
    best = history.trial(front[0]) if front else Trial(-1, None)
    costs = np.nan_to_num(rows["cost"][ended])
    shown = Trials(lambda place: history.trial(front[place]), len(front))
    values = rows["value"][ended]
    return Result(best.x, best.value, history.trials(), values, costs, cache.sign, shown)


def why_no_best(cache: ModelCache) -> str:
    count, causes = cache.eligibility.explain(cache.history.told)
    start = "no trial is complete, feasible and within the bounds yet"
    return f"{start}; of the {count} complete ones, {causes}" if count else start
