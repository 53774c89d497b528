"""The ask-and-tell interface."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from .._model import summary
from .._model.summary import Effect, Summary
from .._numerics.features import FourierFeatures
from .._numerics.kernels import Kernel
from .._propose.policy import Policy
from .._record import reports
from .._record.history import COMPLETE, FAILED, Change, Row
from .._record.trial import Trial
from .._space.space import Space, SpaceLike
from .._storage.store import Store
from .._util import checks
from .._util.checks import Array
from . import old_pickles
from .campaign import Campaign, from_data, stored_campaign
from .options import NAMES, Options
from .results import Recommendation, Result, make_result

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
        given = {name: value for name, value in locals().items() if name in NAMES}
        given = {name: v for name, v in given.items() if v is not None or name == "direction"}
        parsed, cores = Space(space), checks.threads(threads)
        if storage is None:
            self._campaign = Campaign(parsed, Options().updated(given), cores)
        else:
            store = Store(storage)
            self._campaign = stored_campaign(store, store.description(), parsed, given, cores)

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
        options.setdefault("direction", stored["direction"])
        space, optimizer = Space(store.space(stored)), cls.__new__(cls)
        optimizer._campaign = stored_campaign(
            store, stored, space, options, checks.threads(threads)
        )
        return optimizer

    def close(self) -> None:
        """Lets go of the storage, to which all is written already. What is known stays readable."""
        with self._campaign.lock:
            if self._campaign.store:
                self._campaign.store.closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ask(self, context: Any = None) -> Trial:
        """The next trial. `context` gives the present values of the space's Context variables."""
        return self.ask_batch(1, context)[0]

    def ask_batch(self, count: int, context: Any = None) -> list[Trial]:
        """Distinct trials, in an order that moves the knobs little."""
        campaign = self._campaign
        count = checks.integer("count", count, 0, MAX_BATCH)
        measured = reports.context(campaign.space, context)
        with campaign.lock:
            change = campaign.record(lambda: campaign.proposer.propose(count, measured))
            return list(map(campaign.history.trial, change.ids.tolist()))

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
        campaign = self._campaign

        def closing() -> Change:
            trial_id = self._pending_id(trial)
            row = campaign.history.row(trial_id)
            number = reports.value(value)
            setting = reports.read_back(campaign.space, x, row.setting)
            levels = reports.constraints(campaign.history, constraints, math.isnan(number))
            paid, to_pivot = reports.costs(campaign.moves, cost, pivot_cost)
            if not campaign.moves.observed:
                paid = row.cost
                if x is not None:
                    paid = campaign.moves.cost(setting, campaign.proposer.origin(row.origin))
            state = FAILED if math.isnan(number) else COMPLETE
            row = Row(setting, number, paid, to_pivot, row.origin, row.pivot, state)
            return campaign.history.edit(trial_id, [row], levels)

        with campaign.lock:
            campaign.record(closing)
            campaign.beliefs.models()

    def observe(self, xs: Any, values: Any, *, constraints: Any = None) -> None:
        """Records measurements that were made elsewhere. The knobs' position stays as it is."""
        campaign = self._campaign
        settings = campaign.space.to_settings(xs)
        numbers = reports.values(values, len(settings))

        def observation() -> Change:
            levels = reports.constraint_columns(campaign.history, constraints, len(settings))
            return campaign.history.observation(settings, numbers, levels)

        with campaign.lock:
            campaign.record(observation)
            campaign.beliefs.models()
            if campaign.store and len(settings) >= BULK:
                with suppress(OSError):  # the rows are safe, and the models can be fitted again
                    campaign.record(lambda: campaign.history.edit(0, [], {}))

    @property
    def trials(self) -> Sequence[Trial]:
        with self._campaign.current():
            return self._campaign.history.trials()

    def best(self) -> Trial:
        """The feasible trial within the bounds that has the best measured value."""
        with self._campaign.current() as campaign:
            ids = campaign.beliefs.best()
            if not len(ids):
                raise ValueError("no trial is complete, feasible and within the bounds yet")
            return campaign.history.trial(int(ids[0]))

    def result(self) -> Result:
        """The best trial, and the objective and movement cost of every step so far."""
        with self._campaign.current():
            return make_result(self._campaign.beliefs)

    def recommend(self, context: Any = None) -> Recommendation:
        """The setting that the model believes best. With noise, trust it over `best()`."""
        with self._campaign.current() as campaign:
            step = campaign.proposer.step(None, reports.context(campaign.space, context))
            if not step.model.size:
                raise ValueError("there is no measurement to recommend from yet")
            setting = step.setting(step.searcher().recommend())
            mean, sd = campaign.beliefs.predict(setting[None])
            return Recommendation(campaign.space.to_x(setting), float(mean[0]), float(sd[0]))

    def predict(self, xs: Any) -> tuple[Array, Array]:
        """The mean and sd of the objective, without the noise, at one `x` or many."""
        settings = self._campaign.space.to_settings(xs)
        with self._campaign.current():
            return self._campaign.beliefs.predict(settings)

    @property
    def groups(self) -> list[list[Any]]:
        """Which knobs the model now treats as interacting. A knob that does not is alone."""
        with self._campaign.current() as campaign:
            groups = summary.shown_groups(campaign.beliefs)
        return [[campaign.space.keys[knob] for knob in group] for group in groups]

    def summary(self) -> Summary:
        """Each group's share of the variation, the noise, and how well the model predicts."""
        with self._campaign.current():
            return summary.summarize(self._campaign.beliefs)

    def effect(self, knob: Any, at: Any = None) -> Effect:
        """The objective along one knob, through the `x` given as `at`, or else the best trial's."""
        campaign = self._campaign
        position = campaign.space.position(knob)
        with campaign.current():
            setting = campaign.space.to_setting(self.best().x if at is None else at, "at")
            return summary.effect(campaign.beliefs, position, setting)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_campaign": self._campaign.to_data()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        data = state["_campaign"] if "_campaign" in state else old_pickles.to_data(state)
        own = {name: item for name, item in state.items() if name not in old_pickles.PARTS}
        vars(self).update(own, _campaign=from_data(data))

    def _pending_id(self, trial: Trial | int) -> int:
        trial_id = checks.integer("the trial's id", trial.id if isinstance(trial, Trial) else trial)
        if trial_id in self._campaign.history.pending:
            return trial_id
        if trial_id >= len(self._campaign.history.rows):
            raise ValueError(f"there is no trial {trial_id}; tell takes a trial that ask returned")
        raise ValueError(f"trial {trial_id} has already been told")
