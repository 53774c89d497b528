"""An optimiser that follows an Optuna study, and is fed each finished trial once."""

import math
import statistics
import sys
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._record.trial import Trial
from .._space.axis import make_axis
from .._space.knobs import Choice, Integer, Knob, Real
from .._util.extras import require

optuna = require("optuna", extra="optuna")

# A new range means a new model. A parameter whose range keeps changing is left to chance.
MAX_RANGES = 4
RECENT = 15  # complete trials that a pruned one is compared with


@dataclass(frozen=True)
class Parameter:
    distribution: Any
    since: int  # the number of the trial that brought this distribution
    ranges: int  # how many it has had
    modelled: bool


def is_categorical(distribution: Any) -> bool:
    return isinstance(distribution, optuna.distributions.CategoricalDistribution)


def to_knob(distribution: Any) -> Knob:
    """Its values are those of Optuna's internal form, in which a category is an index."""
    if is_categorical(distribution):
        return Choice(range(len(distribution.choices)))
    kind = Integer if isinstance(distribution, optuna.distributions.IntDistribution) else Real
    return kind(distribution.low, distribution.high, log=distribution.log, step=distribution.step)


def can_model(distribution: Any) -> bool:
    try:
        make_axis(to_knob(distribution), "")
    except ValueError:  # past a limit, such as a 64-bit seed
        return False
    return not distribution.single()


class StudyModel:
    """The space is the union of the trials' parameters, so conditional ones are modelled too.

    A parameter that a trial did not use could have had any value. It keeps the one that was
    suggested, or else gets a random one, so the model learns where it has no effect.
    """

    def __init__(self, study: Any, seed: int, threads: int | None) -> None:
        # The Study that a sampler is handed can be a pruner's view of some of the trials.
        self._storage, self._study_id = study._storage, study._study_id
        self._name, self._direction = study.study_name, study.direction.name.lower()
        self._seed, self._threads = seed, threads
        self._parameters: dict[str, Parameter] = {}
        self._finished: list[Any] = []
        self._unfinished: list[int] = []  # trial numbers below _next
        self._next = 0
        self._space: dict[str, Any] = {}  # of the optimiser; empty until there is one

    def follows(self, study: Any) -> bool:
        same = (study._study_id, study.study_name) == (self._study_id, self._name)
        return same and study._storage is self._storage

    def read(self) -> None:
        """Looks only at the trials that were not finished at the last call."""
        trials = self._storage.get_all_trials(self._study_id, deepcopy=False)
        end = trials[-1].number + 1 if trials else 0
        numbers = [*self._unfinished, *range(self._next, end)]
        self._unfinished, self._next = [], end
        for number in numbers:
            # A number is no index while another process is still creating an earlier trial.
            trial = trials[bisect_left(trials, number, key=attrgetter("number"))]
            if trial.number == number and trial.state.is_finished():
                self._finished.append(trial)
                self._note_parameters(trial)
            else:
                self._unfinished.append(number)

    def search_space(self) -> dict[str, Any]:
        known = sorted(self._parameters.items())
        return {name: each.distribution for name, each in known if each.modelled}

    def sample(self, number: int, space: dict[str, Any]) -> dict[str, Any]:
        if space != self._space:
            self._start(number, space)
        self._feed()
        asked = self._asked[number] = self._optimizer.ask()
        return {name: each.to_external_repr(asked.x[name]) for name, each in space.items()}

    def _note_parameters(self, trial: Any) -> None:
        for name, distribution in trial.distributions.items():
            old = self._parameters.get(name)
            if old is None or (trial.number > old.since and distribution != old.distribution):
                ranges = old.ranges + 1 if old else 1
                modelled = ranges <= MAX_RANGES and can_model(distribution)
                self._parameters[name] = Parameter(distribution, trial.number, ranges, modelled)

    def _start(self, number: int, space: dict[str, Any]) -> None:
        # With the trial's number in the seed, a resumed study or a second worker repeats nothing.
        seed = int(np.random.default_rng([self._seed, number]).integers(2**32))
        knobs = {name: to_knob(distribution) for name, distribution in space.items()}
        self._optimizer = Optimizer(
            knobs, direction=self._direction, seed=seed, threads=self._threads
        )
        self._random = optuna.samplers.RandomSampler(seed)
        self._space = dict(space)
        self._asked: dict[int, Trial] = {}  # by Optuna's number
        self._constraints: dict[str, float] = {}  # every name so far, as not measured
        self._recent: deque[float] = deque(maxlen=RECENT)
        self._fed = 0

    def _feed(self) -> None:
        others, values = [], []
        for trial in self._finished[self._fed :]:
            self._constraints |= dict.fromkeys(trial.constraints, math.nan)
            value = self._value(trial)
            if asked := self._asked.pop(trial.number, None):
                self._optimizer.tell(
                    asked, value, x=self._used(trial), constraints=self._levels(trial)
                )
            elif trial.params:
                others.append(trial)
                values.append(value)
        self._fed = len(self._finished)
        if others:
            levels = [self._levels(trial) for trial in others]
            self._optimizer.observe(
                [self._filled(trial) for trial in others],
                values,
                constraints={name: [row[name] for row in levels] for name in self._constraints},
            )

    def _value(self, trial: Any) -> float:
        """A pruned trial gets its last report, but no better than a typical complete trial.

        Counting it as failed would starve the model under a pruner that lets few trials through.
        """
        if trial.value is None or not math.isfinite(trial.value):
            return math.nan
        if trial.state == optuna.trial.TrialState.COMPLETE:
            self._recent.append(trial.value)
            return float(trial.value)
        worse = max if self._direction == "minimize" else min
        return float(worse(trial.value, statistics.median(self._recent or [trial.value])))

    def _used(self, trial: Any) -> dict[str, float]:
        """What the trial really ran with, which `enqueue_trial` or a new range may have decided."""
        return {
            name: distribution.to_internal_repr(trial.params[name])
            for name, distribution in self._space.items()
            if name in trial.params
        }

    def _filled(self, trial: Any) -> dict[str, float]:
        return self._used(trial) | {
            name: each.to_internal_repr(self._random.sample_independent(None, trial, name, each))
            for name, each in self._space.items()
            if name not in trial.params
        }

    def _levels(self, trial: Any) -> dict[str, float]:
        most = sys.float_info.max  # an infinite level is a violation, and not a missing one
        measured = {name: min(max(c, -most), most) for name, c in trial.constraints.items()}
        return self._constraints | measured
