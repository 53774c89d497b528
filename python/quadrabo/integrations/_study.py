"""An optimiser that follows an Optuna study, and is fed each finished trial once."""

import math
import statistics
from bisect import bisect_left
from collections import deque
from collections.abc import Mapping
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._record.goals import MAX_OBJECTIVES
from .._record.trial import Trial
from .._util import checks
from .._util.extras import require
from ._conditions import Conditions
from ._constraints import Constraints
from ._parameters import Parameters, Slot, number_in
from ._quiet import quietly

optuna = require("optuna", extra="optuna")

RECENT = 15  # complete trials that a pruned one is compared with


def _is_complete(trial: Any) -> bool:
    return bool(trial.state == optuna.trial.TrialState.COMPLETE)


def _used(slots: dict[str, Slot], trial: Any) -> dict[str, float]:
    """What the trial really ran with, which `enqueue_trial` or a new range may have decided."""
    numbers = {key: slot.to_number(trial) for key, slot in slots.items()}
    return {key: number for key, number in numbers.items() if number is not None}


class StudyModel:
    """A parameter that a trial did not use could have had any value.

    Where another parameter decides that, the optimiser is told so. Elsewhere it keeps the value
    that was suggested, or else gets a random one, so the model learns where it has no effect.
    """

    def __init__(
        self, study: Any, seed: int | None, x0: Mapping[str, Any], options: dict[str, Any]
    ) -> None:
        # The Study that a sampler is handed can be a pruner's view of some of the trials.
        self._storage, self._study_id = study._storage, study._study_id
        self._name = study.study_name
        if (count := len(study.directions)) > MAX_OBJECTIVES:
            raise ValueError(f"the study has {count} directions; the limit is {MAX_OBJECTIVES}")
        self._objectives = {
            f"value {index}": each.name.lower() for index, each in enumerate(study.directions)
        }
        self._seed, self._x0, self._options = checks.seed(seed), x0, options
        if options["drift"]:  # refuses several directions before the first measurement
            Optimizer([(0, 1)], objectives=self._objectives, drift=options["drift"])
        self._parameters, self._constraints = Parameters(), Constraints()
        self._finished: list[Any] = []
        self._unfinished: list[int] = []  # trial numbers below _next
        self._next = 0
        self._slots: dict[str, Slot] = {}  # of the optimiser; empty until there is one
        self._layout = self._constraints.layout()
        self._conditions, self._when = Conditions({}), dict[str, str]()
        self._asked: dict[int, Trial] = {}  # by Optuna's number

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
                self._parameters.note(trial)
                self._constraints.note(trial, _is_complete(trial))
            else:
                self._unfinished.append(number)

    def search_space(self) -> dict[str, Any]:
        """Optuna's has one range for each name. `param` gives the parameters that have several."""
        slots = self._parameters.slots().values()
        return {
            each.name: each.distribution for each in slots if each.distribution and not each.shared
        }

    def sample(self, number: int, space: dict[str, Any], at_x0: bool) -> dict[str, Any]:
        """Chooses all of a trial's parameters, and returns those in `space`."""
        slots = self._parameters.slots()
        if not slots or (self._constraints.is_blind and not (self._options["safe"] or at_x0)):
            return {}
        when = {} if self._options["safe"] else self._conditions_of(slots)
        if (slots, self._constraints.layout(), when) != (self._slots, self._layout, self._when):
            self._when = when
            self._start(number)
        self._feed()
        if number not in self._asked:
            self._asked[number] = self._optimizer.ask(at=self._origin if at_x0 else None)
        x = self._asked[number].x
        return {
            key: slot.to_param(x[key], space[key])
            for key, slot in slots.items()
            if key in space and slot.serves(space[key])
        }

    def param(self, number: int, name: str, distribution: Any) -> list[Any]:
        """What `sample` chose for this range of a parameter, or else x0 gives. Empty if neither."""
        asked = self._asked.get(number)
        chosen = [
            slot.to_param(asked.x[key], distribution)
            for key, slot in self._slots.items()
            if asked and slot.name == name and slot.serves(distribution)
        ]
        is_first = name in self._x0 and name not in self._parameters
        if chosen or not (is_first or self._options["safe"]):
            return chosen
        return [distribution.to_external_repr(self._start_of(name, distribution))]

    def _conditions_of(self, slots: dict[str, Slot]) -> dict[str, str]:
        if slots != self._conditions.slots:
            self._conditions = Conditions(slots)
        for trial in self._finished[self._conditions.count :]:
            self._conditions.note(_used(slots, trial), _is_complete(trial))
        return self._conditions.when()

    def _start_of(self, name: str, distribution: Any) -> float:
        if name not in self._x0:
            hint = checks.did_you_mean(name, self._x0)
            raise ValueError(f"safe=True needs every parameter in x0, which lacks {name!r}{hint}")
        if (number := number_in(self._x0[name], distribution)) is None:
            raise checks.refuse(f"x0 of {name!r}", self._x0[name], f"a value of {distribution}")
        return number

    def _start_point(self) -> dict[str, float]:
        """`x0`. For a knob that it does not settle, what the earliest trials ran with."""
        for name in self._x0:
            if name not in self._parameters:
                checks.warn(f"x0 names {name!r}, which no trial has used so far")
        start = {}
        for key, slot in self._slots.items():
            each = slot.distribution
            if each is not None and self._options["safe"]:
                start[key] = self._start_of(slot.name, each)
                continue
            each = each or optuna.distributions.FloatDistribution(0, 1)
            given = slot.distribution is not None and slot.name in self._x0
            numbers = chain(
                [number_in(self._x0[slot.name], each)] if given else [],
                map(slot.to_number, self._finished),
            )
            legal = (n for n in numbers if n is not None and each._contains(n))
            start[key] = next(legal, getattr(each, "low", 0))
        return start

    def _start(self, number: int) -> None:
        # With the trial's number in the seed, a resumed study or a second worker repeats nothing.
        seed = int(np.random.default_rng([self._seed, number]).integers(2**32))
        self._slots, self._layout = self._parameters.slots(), self._constraints.layout()
        knobs = {key: slot.knob() for key, slot in self._slots.items()}
        self._origin = self._start_point() if self._x0 else None
        options: dict[str, Any] = {"seed": seed, "x0": self._origin, "when": self._when}
        self._optimizer = Optimizer(knobs, objectives=self._objectives, **options, **self._options)
        self._random = optuna.samplers.RandomSampler(seed)
        self._asked = {}
        self._recent: deque[float] = deque(maxlen=RECENT)
        self._fed = 0

    def _feed(self) -> None:
        others = []
        for trial in self._finished[self._fed :]:
            asked, used = self._asked.pop(trial.number, None), _used(self._slots, trial)
            told = {
                "value": dict(zip(self._objectives, self._values(trial), strict=True)),
                "constraints": self._constraints.levels(trial, _is_complete(trial)),
                "time": trial.datetime_complete,
            }
            if not all(map(math.isfinite, used.values())):  # such a value was enqueued
                if asked:
                    with quietly():
                        self._optimizer.discard(asked)
            elif asked and used.items() <= asked.x.items():
                self._optimizer.tell(asked, **told)
            elif asked:
                with quietly():
                    self._optimizer.tell(asked, x=used, **told)
            elif trial.params:
                others.append(told | {"x": self._filled(trial, used)})
        self._fed = len(self._finished)
        if others:
            self._observe(others)
            if self._origin and not self._asked:
                with quietly():
                    self._optimizer.set_position(others[-1]["x"])

    def _observe(self, rows: list[dict[str, Any]]) -> None:
        def columns(part: str) -> dict[str, list[Any]]:
            return {name: [row[part][name] for row in rows] for name in rows[0][part]}

        with quietly():
            self._optimizer.observe(
                columns("x"),
                columns("value"),
                constraints=columns("constraints"),
                time=[row["time"] for row in rows],
            )

    def _values(self, trial: Any) -> list[float]:
        """A pruned trial gets its last report, but no better than a typical complete trial.

        Counting it as failed would starve the model under a pruner that lets few trials through.
        """
        values = trial.values or []
        if len(values) != len(self._objectives) or not all(map(math.isfinite, values)):
            return [math.nan] * len(self._objectives)
        if _is_complete(trial) or len(values) > 1:  # Optuna takes reports for one objective only
            self._recent.append(values[0])
            return list(values)
        worse = max if "minimize" in self._objectives.values() else min
        return [worse(values[0], statistics.median(self._recent or values))]

    def _filled(self, trial: Any, used: dict[str, float]) -> dict[str, float]:
        if self._origin and self._options["safe"]:  # random values would pass for safe ground
            return self._origin | used
        x = dict(used)
        for key, slot in self._slots.items():
            if key not in used:
                each = slot.distribution or optuna.distributions.FloatDistribution(0, 1)
                value = self._random.sample_independent(None, trial, key, each)
                x[key] = each.to_internal_repr(value)
        return x
