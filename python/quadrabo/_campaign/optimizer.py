"""The ask-and-tell interface."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np

from .. import _core
from .._model import summary
from .._model.summary import Effect, Summary
from .._numerics.features import FourierFeatures
from .._numerics.kernels import Kernel
from .._propose.policy import Policy
from .._record import reports
from .._record.history import COMPLETE, FAILED, Change, Edit, Row
from .._record.trial import Trial
from .._space.space import Space, SpaceLike
from .._storage.store import Made, Store
from .._util import checks
from .._util.checks import Array
from .results import Recommendation, Result, make_result
from .setup import assemble

MAX_BATCH = 1000
BULK = 100  # observed rows whose fit is worth a write of its own


class Optimizer:
    """Suggests settings of the knobs in `space`, and learns from their measurements.

    A list of bounds makes `x` an array, and a dict of them makes it a dict. Values, costs and steps
    are in the user's units. docs/api.md describes the options. Any thread may call any method.
    """

    def __init__(
        self,
        space: SpaceLike,
        *,
        direction: str = "minimize",
        seed: int | None = None,
        policy: str | Policy | None = None,
        budget: int | None = None,
        kernel: Kernel | Sequence[Kernel] | None = None,
        groups: Sequence[Sequence[Any]] | None = None,
        initial_groups: Sequence[Sequence[Any]] | None = None,
        noise: float | None = None,
        remainder: bool | None = None,
        features: FourierFeatures | None = None,
        memory: int | None = None,
        x0: Any = None,
        move_cost: Any = None,
        move_charge: Any = None,
        max_step: Any = None,
        linear_constraints: Sequence[tuple[Any, str, float]] | None = None,
        storage: str | os.PathLike[str] | None = None,
        threads: int | None = None,
    ) -> None:
        options = {
            "seed": seed, "policy": policy, "budget": budget, "kernel": kernel, "groups": groups,
            "initial_groups": initial_groups, "noise": noise, "remainder": remainder,
            "features": features, "memory": memory, "x0": x0, "move_cost": move_cost,
            "move_charge": move_charge, "max_step": max_step,
            "linear_constraints": linear_constraints,
        }  # fmt: skip
        given = {name: value for name, value in options.items() if value is not None}
        store = None if storage is None else Store(storage)
        stored = store.description() if store else None
        self._open(Space(space), direction, given, threads, store, stored)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, threads: int | None = None, **options: Any
    ) -> Self:
        """Reopens the campaign that `storage=path` recorded.

        A `move_cost` or `policy` that was code must be given again. Any other option that is given
        replaces the stored one, and None removes it.
        """
        store = Store(path)
        if (stored := store.description()) is None:
            if not store.path.exists():
                raise FileNotFoundError(f"{store.path} does not exist")
            raise ValueError(f"{store.path} is empty; it holds no campaign")
        if options.get("seed") is None:
            options.pop("seed", None)
        direction = options.pop("direction", stored["direction"])
        optimizer = cls.__new__(cls)
        optimizer._open(Space(store.space(stored)), direction, options, threads, store, stored)
        return optimizer

    def close(self) -> None:
        """Lets go of the storage, to which all is written already. What is known stays readable."""
        with self._lock:
            if self._store:
                self._store.closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ask(self, context: Any = None) -> Trial:
        """The next trial. `context` gives the present values of the space's Context variables."""
        return self.ask_batch(1, context)[0]

    def ask_batch(self, count: int, context: Any = None) -> list[Trial]:
        """Distinct trials, in an order that moves the knobs little."""
        count = checks.integer("count", count, 0, MAX_BATCH)
        measured = reports.context(self._space, context)
        with self._lock:
            edit = self._record(lambda: self._proposer.propose(count, measured))
            return list(map(self._history.trial, edit.rows))

    def tell(
        self,
        trial: Trial | int,
        value: float | None,
        *,
        x: Any = None,
        cost: float | None = None,
        pivot_cost: float | None = None,
        constraints: Mapping[str, float | None] | None = None,
    ) -> None:
        """Ends a trial. A value that is None, NaN or infinite makes it a failed one.

        `x` is where the knobs really went, and `cost` what the move there cost, if that is
        observed. A constraint is met at 0 or below.
        """

        def closing() -> Edit:
            trial_id = self._pending_id(trial)
            row = self._history.row(trial_id)
            number = reports.value(value)
            setting = reports.read_back(self._space, x, row.setting)
            levels = reports.constraints(self._history, constraints, math.isnan(number))
            paid, to_pivot = reports.costs(self._moves, cost, pivot_cost)
            if not self._moves.observed:
                paid = row.cost
                if x is not None:
                    paid = self._moves.cost(setting, self._proposer.origin(row.origin))
            state = FAILED if math.isnan(number) else COMPLETE
            row = Row(setting, number, paid, to_pivot, row.origin, row.pivot, state)
            return Edit({trial_id: row}, levels)

        with self._lock:
            self._record(closing)
            self._beliefs.update()

    def observe(self, xs: Any, values: Any, *, constraints: Any = None) -> None:
        """Records measurements that were made elsewhere. The knobs' position stays as it is."""
        settings = self._space.to_settings(xs)
        numbers = reports.values(values, len(settings))

        def observation() -> Change:
            levels = reports.constraint_columns(self._history, constraints, len(settings))
            return self._history.observation(settings, numbers, levels)

        with self._lock:
            self._record(observation)
            self._beliefs.update()
            if self._store and len(settings) >= BULK:
                with suppress(OSError):  # the rows are safe, and the models can be fitted again
                    self._record(lambda: self._history.observation(settings[:0], numbers[:0], {}))

    @property
    def trials(self) -> Sequence[Trial]:
        with self._current():
            return self._history.trials()

    def best(self) -> Trial:
        """The feasible trial within the bounds that has the best measured value."""
        with self._current():
            ids = self._beliefs.best()
            if not len(ids):
                raise ValueError("no trial is complete, feasible and within the bounds yet")
            return self._history.trial(int(ids[0]))

    def result(self) -> Result:
        """The best trial, and the objective and movement cost of every step so far."""
        with self._current():
            return make_result(self._beliefs)

    def recommend(self, context: Any = None) -> Recommendation:
        """The setting that the model believes best. With noise, trust it over `best()`."""
        with self._current():
            setting = self._recommended(context)
            mean, sd = self._predict(setting[None])
            return Recommendation(self._space.to_x(setting), float(mean[0]), float(sd[0]))

    def predict(self, xs: Any) -> tuple[Array, Array]:
        """The mean and sd of the objective, without the noise, at one `x` or many."""
        settings = self._space.to_settings(xs)
        with self._current():
            return self._predict(settings)

    @property
    def groups(self) -> list[list[Any]]:
        """Which knobs the model now treats as interacting. A knob that does not is alone."""
        with self._current():
            groups = summary.shown_groups(self._beliefs)
        return [[self._space.keys[knob] for knob in group] for group in groups]

    def summary(self) -> Summary:
        """Each group's share of the variation, the noise, and how well the model predicts."""
        with self._current():
            return summary.summarize(self._beliefs)

    def effect(self, knob: Any, at: Any = None) -> Effect:
        """The objective along one knob, through the `x` given as `at`, or else the best trial's."""
        position = self._space.position(knob)
        with self._current():
            setting = self._space.to_setting(self.best().x if at is None else at, "at")
            return summary.effect(self._beliefs, position, setting)

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _open(
        self,
        space: Space,
        direction: str,
        given: dict[str, Any],
        threads: int | None,
        store: Store | None,
        stored: dict[str, Any] | None,
    ) -> None:
        self._proposer = assemble(space, direction, given, checks.threads(threads), store, stored)
        self._beliefs, self._moves = self._proposer.beliefs, self._proposer.moves
        self._history, self._space = self._beliefs.history, self._moves.space
        self._store, self._lock = store, threading.RLock()

    @contextmanager
    def _current(self) -> Iterator[None]:
        """Holds the lock, with all that other processes have written taken in."""
        with self._lock:
            if self._store:
                self._store.read(self._beliefs)
            yield

    def _record(self, make: Callable[[], Made]) -> Made:
        change = self._store.write(self._beliefs, make) if self._store else make()
        self._history.apply(change)
        return change

    def _pending_id(self, trial: Trial | int) -> int:
        trial_id = checks.integer("the trial's id", trial.id if isinstance(trial, Trial) else trial)
        if trial_id in self._history.pending:
            return trial_id
        if trial_id >= len(self._history.rows):
            raise ValueError(f"there is no trial {trial_id}; tell takes a trial that ask returned")
        raise ValueError(f"trial {trial_id} has already been told")

    def _predict(self, settings: Array) -> tuple[Array, Array]:
        points = np.clip(self._space.to_unit(settings), -1e4, 1e4) * ~self._space.is_fixed
        mean, sd = self._beliefs.objective().predict(points, self._beliefs.threads)
        return self._beliefs.sign * mean, sd

    def _recommended(self, context: Any) -> Array:
        step = self._proposer.step(None, reports.context(self._space, context))
        if not step.model.size:
            raise ValueError("there is no measurement to recommend from yet")
        # One sd of caution keeps it from a minimum that the model only extrapolates.
        bound = _core.lower_confidence_bound(step.model, -1.0, 1.0)
        starts = np.vstack([step.starts(4), step.thompson(0.0)])
        return step.setting(step.search([bound], starts=starts))
