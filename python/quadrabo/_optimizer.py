"""The ask-and-tell interface."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _checks, _core, _reports, _summary
from ._beliefs import Beliefs
from ._checks import Array
from ._features import FourierFeatures
from ._history import PENDING, History, Trial, Trials
from ._kernels import Kernel
from ._moves import Moves
from ._proposer import Proposer
from ._results import Recommendation, Result
from ._space import Space, SpaceLike
from ._summary import Effect, Summary
from ._surrogate import make_spec
from .policies._names import make_policy
from .policies._policy import Policy

MAX_BATCH = 1000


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
        policy: str | Policy = "auto",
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
        threads: int | None = None,
    ) -> None:
        if direction not in ("minimize", "maximize"):
            raise _checks.refuse("direction", direction, '"minimize" or "maximize"')
        self._space = Space(space)
        self._history = History(self._space)
        self._moves = Moves(self._space, x0, move_cost, move_charge, max_step)
        # A cost is weighed against the objective in the user's units, which a warp would bend.
        warp = not self._moves.has_cost
        spec = make_spec(
            self._space, kernel, groups, initial_groups, noise, remainder, features, memory, warp
        )
        sign = 1.0 if direction == "minimize" else -1.0
        self._beliefs = Beliefs(self._history, spec, sign, _checks.threads(threads))
        self._proposer = Proposer(
            self._beliefs,
            self._moves,
            make_policy(policy),
            _checks.seed(seed),
            None if budget is None else _checks.integer("budget", budget, 1),
        )
        self._lock = threading.RLock()

    def ask(self, context: Any = None) -> Trial:
        """The next trial. `context` gives the present values of the space's Context variables."""
        return self.ask_batch(1, context)[0]

    def ask_batch(self, count: int, context: Any = None) -> list[Trial]:
        """Distinct trials, in an order that moves the knobs little."""
        count = _checks.integer("count", count, 0, MAX_BATCH)
        measured = _reports.context(self._space, context)
        with self._lock:
            proposals = self._proposer.propose(count, measured) if count else []
            origins = [self._proposer.position(), *(setting for setting, _ in proposals)]
            costs = [self._moves.cost(new, origins[i]) for i, (new, _) in enumerate(proposals)]
            return [
                self._history.open(setting, cost, pivot)
                for (setting, pivot), cost in zip(proposals, costs, strict=True)
            ]

    def tell(
        self,
        trial: Trial | int,
        value: float | None,
        *,
        x: Any = None,
        cost: float | None = None,
        pivot_cost: float | None = None,
        constraints: Mapping[str, float] | None = None,
    ) -> None:
        """Ends a trial. A value that is None, NaN or infinite makes it a failed one.

        `x` is where the knobs really went, and `cost` what the move there cost, if that is
        observed. A constraint is met at 0 or below.
        """
        with self._lock:
            trial_id = self._pending_id(trial)
            row = self._history.rows[trial_id]
            number = _reports.value(value)
            setting = _reports.read_back(self._space, x, row["setting"])
            levels = _reports.constraints(self._history, constraints, math.isnan(number))
            paid, to_pivot = _reports.costs(self._moves, cost, pivot_cost)
            if not self._moves.observed:
                origin = self._proposer.origin(row["origin"])
                paid = row["cost"] if x is None else self._moves.cost(setting, origin)
            self._history.close(trial_id, setting, number, paid, to_pivot, levels)
            self._beliefs.update()

    def observe(self, xs: Any, values: Any, *, constraints: Any = None) -> None:
        """Records measurements that were made elsewhere. The knobs' position stays as it is."""
        settings = self._space.to_settings(xs)
        numbers = _reports.values(values, len(settings))
        with self._lock:
            levels = _reports.constraint_columns(constraints, len(settings))
            self._history.observe(settings, numbers, levels)
            self._beliefs.update()

    @property
    def trials(self) -> Sequence[Trial]:
        with self._lock:
            return Trials(self._history)

    def best(self) -> Trial:
        """The feasible trial within the bounds that has the best measured value."""
        with self._lock:
            ids = self._beliefs.best()
            if not len(ids):
                raise ValueError("no trial is complete, feasible and within the bounds yet")
            return self._history.trial(int(ids[0]))

    def result(self) -> Result:
        """The best trial, and the objective and movement cost of every step so far."""
        with self._lock:
            rows = self._history.rows
            ended = rows["asked"] & (rows["state"] != PENDING)
            best = self.best() if len(self._beliefs.best()) else Trial(-1, None)
            costs = np.nan_to_num(rows["cost"][ended])
            sign = self._beliefs.sign
            return Result(best.x, best.value, self.trials, rows["value"][ended], costs, sign)

    def recommend(self, context: Any = None) -> Recommendation:
        """The setting that the model believes best. With noise, trust it over `best()`."""
        with self._lock:
            setting = self._recommended(context)
            mean, sd = self._predict(setting[None])
            return Recommendation(self._space.to_x(setting), float(mean[0]), float(sd[0]))

    def predict(self, xs: Any) -> tuple[Array, Array]:
        """The mean and sd of the objective, without the noise, at one `x` or many."""
        settings = self._space.to_settings(xs)
        with self._lock:
            return self._predict(settings)

    @property
    def groups(self) -> list[list[Any]]:
        """Which knobs the model now treats as interacting. A knob that does not is alone."""
        with self._lock:
            groups = _summary.shown_groups(self._beliefs)
        return [[self._space.keys[knob] for knob in group] for group in groups]

    def summary(self) -> Summary:
        """Each group's share of the variation, the noise, and how well the model predicts."""
        with self._lock:
            return _summary.summarize(self._beliefs)

    def effect(self, knob: Any, at: Any = None) -> Effect:
        """The objective along one knob, through the `x` given as `at`, or else the best trial's."""
        position = self._space.position(knob)
        with self._lock:
            setting = self._space.to_setting(self.best().x if at is None else at, "at")
            return _summary.effect(self._beliefs, position, setting)

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _pending_id(self, trial: Trial | int) -> int:
        trial_id = _checks.integer(
            "the trial's id", trial.id if isinstance(trial, Trial) else trial
        )
        if trial_id >= len(self._history.rows):
            raise ValueError(f"there is no trial {trial_id}; tell takes a trial that ask returned")
        if trial_id not in self._history.pending:
            raise ValueError(f"trial {trial_id} has already been told")
        return trial_id

    def _predict(self, settings: Array) -> tuple[Array, Array]:
        points = np.clip(self._space.to_unit(settings), -1e4, 1e4)
        mean, sd = self._beliefs.objective().predict(points, self._beliefs.threads)
        return self._beliefs.sign * mean, sd

    def _recommended(self, context: Any) -> Array:
        step = self._proposer.step(None, _reports.context(self._space, context))
        if not step.model.size:
            raise ValueError("there is no measurement to recommend from yet")
        # One sd of caution keeps it from a minimum that the model only extrapolates.
        bound = _core.lower_confidence_bound(step.model, -1.0, 1.0)
        starts = np.vstack([step.starts(4), step.thompson(0.0)])
        return step.setting(step.search([bound], starts=starts))
