"""An Optuna sampler."""

import threading
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from .._campaign.optimizer import Optimizer
from .._util import checks
from .._util.extras import require
from ._study import StudyModel

__all__ = ["QuadraboSampler"]

_optuna = require("optuna", extra="optuna")
_BaseSampler: Any = _optuna.samplers.BaseSampler


class QuadraboSampler(_BaseSampler):  # type: ignore[misc]
    """Samples jointly every parameter that a finished trial has used. For one to four objectives.

    Args:
        seed: Fixes the run of one process. Without it, every copy of the sampler draws its own.
        threads: How many threads the core may use. The default is one per core.
        x0: The parameters' present values, by name. The first trial that this sampler chooses
            gets them, in a study with earlier trials too, and the next ones start close by.
        safe: Sample only values that the models are confident keep every constraint, and do not
            fail. It needs every parameter in `x0`, and draws none at random. It makes violations
            rare, and is no substitute for an interlock.
        drift: Follow an optimum that moves, at a rate that is learned: per trial with "steps", or
            per second with "time". It is for studies with one direction.
    """

    # The first release's pickles lack these.
    _x0: Mapping[str, Any] = MappingProxyType({})
    _safe = False
    _drift: str | None = None
    _begun: frozenset[str] | None = None  # the studies that have had x0; None in older pickles

    @checks.naming_slips
    def __init__(
        self,
        *,
        seed: int | None = None,
        threads: int | None = None,
        x0: Mapping[str, Any] | None = None,
        safe: bool = False,
        drift: str | None = None,
    ) -> None:
        if not (x0 is None or isinstance(x0, Mapping)):
            raise checks.refuse("x0", x0, "a dict of values by the parameters' names")
        checks.threads(threads)
        if safe is not False or drift is not None:  # refuses now what the model would later
            Optimizer([(0, 1)], x0=[0] if x0 else None, safe=safe, drift=drift)
        self._x0, self._safe, self._drift = dict(x0 or {}), safe, drift
        self._seed, self._threads = None if seed is None else checks.seed(seed), threads
        self._random = _optuna.samplers.RandomSampler(self._seed and self._seed % 2**32)
        self._model: StudyModel | None = None
        self._begun = frozenset()
        self._lock = threading.Lock()

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, Any]:
        """The parameters that finished trials have used. Optuna calls this."""
        with self._lock:
            return self._model_of(study).search_space()

    def sample_relative(
        self, study: Any, trial: Any, search_space: dict[str, Any]
    ) -> dict[str, Any]:
        """Chooses those parameters together. Optuna calls this."""
        with self._lock:
            model = self._model_of(study)
            self._model = None  # so that a half-fed one is not kept after Ctrl-C
            is_first = self._begun is not None and study.study_name not in self._begun
            params = model.sample(trial.number, search_space, is_first and bool(self._x0))
            if self._begun is not None:
                self._begun |= {study.study_name}
            self._model = model
            return params

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        """The value of a parameter that is new, or not modelled, or has several ranges."""
        with self._lock:
            model = self._model
            if model is None or not model.follows(study):
                model = self._model_of(study)
            for value in model.param(trial.number, param_name, param_distribution):
                return value
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def reseed_rng(self) -> None:
        """Threads share one model, which keeps their points apart and so needs no new seed."""
        self._random.reseed_rng()

    def __getstate__(self) -> dict[str, Any]:
        """Without the model, which the study's trials bring back."""
        return {name: item for name, item in vars(self).items() if name not in ("_lock", "_model")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _model=None, _lock=threading.Lock())
        if self._seed is None:  # the copies that workers get must not draw the same points
            self._random = _optuna.samplers.RandomSampler()

    def _model_of(self, study: Any) -> StudyModel:
        model, self._model = self._model, None
        if model is None or not model.follows(study):
            options = {"threads": self._threads, "safe": self._safe, "drift": self._drift}
            model = StudyModel(study, self._seed, self._x0, options)
        model.read()
        self._model = model
        return model
