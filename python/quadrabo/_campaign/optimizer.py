"""The ask-and-tell interface."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

from .._numerics.features import FourierFeatures
from .._numerics.kernels import Kernel
from .._propose.policy import Policy
from .._record import reports
from .._record.draft import Draft
from .._record.told import formula_fault
from .._record.trial import Trial
from .._space.space import Space, SpaceLike
from .._storage.store import Store
from .._util import checks
from . import changes, corrections, old_pickles, opening
from .campaign import Campaign
from .options import MINIMIZE, NAMES
from .queries import Queries

MAX_BATCH = 1000
Readings = float | Mapping[str, Any] | None
PerReading = float | Mapping[str, float | None] | None


class Optimizer(Queries):
    """Suggests settings of some knobs, and learns from their measurements.

    Call `ask` for a trial, set the knobs to its `x`, measure, and `tell` the result. All values,
    costs and steps are in your own units. Bad input raises `ValueError` and changes nothing. Any
    thread may call any method, and an optimiser can be pickled and copied.

    Args:
        space: The knobs. A dict by name makes each `x` a dict, and a list makes it an array. A knob
            is its bounds `(low, high)`, or a `Real`, `Integer`, `Levels`, `Choice` or `Context`.
        direction: Whether to "minimize" or "maximize" the measured value.
        seed: Fixes the run, on one machine and release. By default a fresh one is drawn.
        policy: How points are chosen: "auto", "thompson", "ucb", "greedy_search",
            "alternating_search", or an object from `quadrabo.policies`. The default is "auto".
        budget: The number of measurements that you plan. The search then stops exploring in time.
        kernel: Fixes the lengthscales and the smoothness of the model's groups, and their variance
            if it has one. By default they are learned.
        groups: Fixes which knobs interact, as a list of lists of knobs. By default that is learned.
        initial_groups: Knobs that you know to interact. More groups may be learned.
        noise: The standard deviation of a measurement of the objective. By default it is learned.
            With 0, no setting of a discrete space is measured twice.
        remainder: Whether to model what the groups miss. It is on unless `groups` is given.
        features: Takes the place of `kernel` and `groups`. With `noise` as well, nothing is
            learned, and the model is exactly that of Mutný and Krause.
        memory: Use only about this many of the latest measurements, and forget the others.
        x0: Where the knobs stand now. It is measured first. The next steps start close to it,
            unless there is a `prior`, or every knob is coarse; `max_step` always keeps them close.
            A value that misses a bound by up to 1% of the range counts as that bound.
        move_cost: The cost of moving, in units of the objective: a number per unit moved, for all
            knobs or for each; a function `(new, old)`; or "observed", if `tell` will report it.
            The goal is then the lowest sum of values and costs over the whole run.
        move_charge: The cost of moving a knob at all, for all knobs or for each.
        max_step: A hard limit on one move, for all knobs or for each. 0 holds a knob still.
        linear_constraints: A list of `(coefficients, relation, number)`, where the relation is
            "<=", ">=" or "==". Every suggestion meets them.
        storage: The path of a file that records every trial before the call returns. If it holds
            a campaign already, that is resumed.
        threads: How many threads the core may use. The default is one per core.
        objectives: Names the reading to optimise, as in `{"charge": "maximize"}`. It takes the
            place of `direction`. Without it, that reading is called "value". Two to four
            objectives make a trade-off, whose answer is `front()`.
        limits: What readings must keep to, as in `{"loss": (None, 80)}`. The ends are included,
            and None leaves a side open. Only a trial that keeps every limit can be the best.
            A limit on one of several objectives also bounds the part of the front that is searched.
        targets: Values that readings should take, as in `{"x": 0.3, "size": (0, 2.0)}`. A pair is
            a target and its weight, which is otherwise 1. The objective is then the sum of
            weight * abs(reading - target), and each reading has its own model.
        formula: Makes the objective from readings, as in `lambda r: r["a"] / r["b"]`. It gets a
            dict of arrays, and returns an array as long. Each reading has its own model. Give it
            again when you reopen a campaign.
        readings: The names of the readings that `formula` takes.
        safe: Suggest only settings, and straight moves to them, that the models are confident keep
            every limit and constraint, and do not fail. It needs an `x0` that you know to be safe.
            It makes violations rare, and is no substitute for an interlock.
        drift: Follow an optimum that moves, at a rate that is learned: per measurement with
            "steps", or per second with "time".
        refit: Where the model's hyperparameters are fitted, which now and then takes a hundred
            times as long as a step. With "inline", the default, `tell` waits for that. With
            "background", another thread fits while the steps go on with the last fit and all the
            measurements. A seed then no longer fixes the run.
        rules: What every setting must keep to, as in `["width * height <= 1024"]`. A rule is a
            Python expression of knobs, contexts and literals, which is parsed and never executed.
            It may also be a function that takes `x` and returns True or False; give that again
            when you reopen a campaign.
        when: By knob, a rule that says when it counts, as in `{"level": "codec == 'zstd'"}`.
            Otherwise such a knob stays at its `x0` or its first value, and no model sees it.
        candidates: The only settings allowed, up to 1,000,000: a list of them, an array, a data
            frame or a dict of columns. They leave out any `Context`.
        max_changes: No suggestion differs from `x0` in more than this many knobs.
        prior: What is known beforehand: a campaign's file, an `Optimizer`, a `Simulator`, a bare
            function of `x` or a data frame; or a list of up to 32 of them. Knobs and readings
            match by name. Their rows are never trials, and how far to trust them is learned.
    """

    @checks.naming_slips
    def __init__(
        self,
        space: SpaceLike,
        *,
        direction: str = MINIMIZE,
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
        objectives: Mapping[str, str] | None = None,
        limits: Mapping[str, tuple[float | None, float | None]] | None = None,
        targets: Mapping[str, float | tuple[float, float]] | None = None,
        formula: Callable[[dict[str, Any]], Any] | None = None,
        readings: Sequence[str] | None = None,
        safe: bool | None = None,
        drift: str | None = None,
        refit: str | None = None,
        rules: Sequence[str | Callable[[Any], bool]] | None = None,
        when: Mapping[Any, str] | None = None,
        candidates: Any = None,
        max_changes: int | None = None,
        prior: Any = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name in NAMES}
        self._campaign = opening.opened(Space(space), given, storage, checks.threads(threads))

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, threads: int | None = None, **options: Any
    ) -> Self:
        """Reopens the campaign that `storage=path` recorded.

        Args:
            path: The campaign's file.
            threads: How many threads the core may use.
            **options: An option that was code, such as a `move_cost` function, must be given
                again. Any other replaces the stored one from the next write on, and None removes
                it. An `x0` that differs from the stored one is the new position.
        """
        optimizer = cls.__new__(cls)
        optimizer._campaign = opening.loaded(Store(path), options, checks.threads(threads))
        return optimizer

    def close(self) -> None:
        """Lets go of the storage, to which all is written already. What is known stays readable.

        A fit that is running in the background is dropped.
        """
        self._campaign.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ask(self, context: Any = None, *, at: Any = None, time: float | None = None) -> Trial:
        """The next trial. The knobs are taken to move to its `x`.

        Args:
            context: The present values of the space's `Context` variables.
            at: A setting of your own choice, in place of a suggestion. It must keep to the bounds
                and the step limits. `safe` does not check it.
            time: With `drift="time"`, the Unix time at which you will measure. The default is now.

        Raises:
            SpaceExhausted: With `noise=0`, every setting of a discrete space has been tried.
            ValueError: With `safe`, `x0` was measured as unsafe, and no trial is known to be safe.
        """
        campaign = self._campaign
        if at is None:
            return self.ask_batch(1, context, time=time)[0]
        return self._asked(
            lambda draft: campaign.proposer.accept(draft, at, context, *campaign.position())
        )[0]

    def ask_batch(
        self,
        count: int,
        context: Any = None,
        *,
        time: float | None = None,
        same: Sequence[Any] | None = None,
    ) -> list[Trial]:
        """Several distinct trials, in an order that moves the knobs little.

        Args:
            count: How many, up to 1,000.
            context: The present values of the space's `Context` variables.
            time: As for `ask`.
            same: Knobs that have one value in the whole batch, such as a plate's temperature. The
                optimiser chooses that value.
        """
        campaign, count = self._campaign, checks.integer("count", count, 0, MAX_BATCH)

        def propose(draft: Draft) -> None:
            measured = reports.context(campaign.space, context)
            keys = [same] if isinstance(same, str | int) else () if same is None else same
            if not isinstance(keys, Iterable):
                raise checks.refuse("same", same, "a list of knobs")
            shared = [campaign.space.position(key) for key in keys]
            moment = campaign.cache.plan.moment(time)
            campaign.proposer.propose(draft, count, measured, moment, *campaign.position(), shared)

        return self._asked(propose)

    def tell(
        self,
        trial: Trial | int,
        value: Readings,
        *,
        x: Any = None,
        cost: float | None = None,
        pivot_cost: float | None = None,
        constraints: Mapping[str, float | None] | None = None,
        sd: PerReading = None,
        note: str | None = None,
        time: float | None = None,
        reason: str | None = None,
    ) -> None:
        """Ends a trial with what was measured, and fills in the `Trial` that `ask` returned.

        Args:
            trial: The trial, or its id.
            value: The objective, or a dict of readings by name. None, NaN or infinity makes the
                trial a failed one. A dict must have every reading that an option names, with None
                for one that was not measured; other readings are only recorded. In a dict, a pair
                is a reading and its sd, and text under "note" is the note.
            x: Where the knobs really went. A dict may leave out those that went where asked.
            cost: What the move cost, if `move_cost` is "observed".
            pivot_cost: Under Alternating Search, the observed cost between `x` and `trial.pivot`.
            constraints: Measured levels by name, each of which is met at 0 or below. Once one has
                been told, every complete trial must report it.
            sd: The standard deviation of the objective's reading, or a dict of them by name. It is
                a floor: noise beyond it is still learned.
            note: Your own words, which are kept with the trial.
            time: The Unix time of the measurement. The default is now.
            reason: Why the trial failed, or for one that did not, why it was chosen.

        Raises:
            ValueError: The input is bad, and nothing has changed. Or the `formula` has no value for
                these readings: they are then recorded all the same, and the trial has no `value`.
        """
        self._measured(
            lambda draft: draft.tell(
                trial, value, x=x, cost=cost, pivot_cost=pivot_cost, constraints=constraints,
                sd=sd, note=note, time=time, reason=reason,
            ),
        )  # fmt: skip

    def observe(
        self,
        xs: Any,
        values: Any,
        *,
        constraints: Any = None,
        sd: Any = None,
        note: Any = None,
        time: Any = None,
        reason: Any = None,
    ) -> None:
        """Records measurements that were made elsewhere. The position stays as it is.

        Rows that cannot be the best, as when they lie outside the bounds, are kept with a warning.

        Args:
            xs: One `x`, a list of them, or for named knobs a dict of columns.
            values: The objective for each, or a dict with a column per reading.
            constraints: A dict with a column per constraint.
            sd: As for `tell`, with one number for all rows or a column.
            note: As for `tell`, for all rows or for each.
            time: As for `tell`, for all rows or for each.
            reason: As for `tell`, for all rows or for each.
        """
        told = {"constraints": constraints, "sd": sd, "note": note, "time": time, "reason": reason}
        self._measured(lambda draft: draft.observe(xs, values, **told))

    def amend(
        self,
        trial: Trial | int,
        value: Any = ...,
        *,
        x: Any = None,
        cost: float | None = None,
        pivot_cost: float | None = None,
        constraints: Mapping[str, float | None] | None = None,
        sd: PerReading = None,
        note: str | None = None,
        time: float | None = None,
        reason: str | None = None,
    ) -> None:
        """Corrects a trial. It takes what `tell` takes, replaces what is given, and keeps the rest.

        What it replaces stays in the record, and the models are fitted again. It also brings a
        discarded trial back.

        Args:
            trial: The trial, or its id.
            value: The objective, or a dict of just those readings that were wrong. None makes the
                trial a failed one. Leave it out to keep all readings.
            x: Where the knobs really were. For the latest trial, this moves the position too.
            cost: As for `tell`.
            pivot_cost: As for `tell`.
            constraints: Just those levels that were wrong.
            sd: As for `tell`. None in a dict removes that sd.
            note: As for `tell`. An empty one removes the note.
            time: As for `tell`.
            reason: As for `tell`.
        """
        told = {"x": x, "cost": cost, "pivot_cost": pivot_cost, "constraints": constraints}
        told |= {"sd": sd, "note": note, "time": time, "reason": reason}
        self._measured(lambda draft: draft.amend(trial, value, **told), trial, value is not ...)

    def discard(self, trial: Trial | int, *, note: str | None = None) -> None:
        """Sets a trial aside, or cancels a pending one. `amend` brings it back.

        No model uses it any longer, it is never the best, and its place in the budget is free.

        Args:
            trial: The trial, or its id.
            note: Your own words on why, in place of the trial's note.
        """
        corrections.record(self._campaign, lambda draft: draft.discard(trial, note), trial)

    def set_position(self, x: Any) -> None:
        """Says where the knobs stand, as after one was moved by hand.

        Args:
            x: Their values. A dict may leave out the knobs that have not moved.
        """
        corrections.set_position(self._campaign, x)

    def change(self, space: SpaceLike | None = None, fill: Any = None, **options: Any) -> None:
        """Changes the space or any option, and keeps every trial.

        The model goes on using old trials, those outside the new bounds too, but only a legal one
        can be the best.

        Args:
            space: The whole new space. It may have other bounds, choices and knobs. A knob that
                it leaves out is fixed at its position, and stays in each trial's `x`.
            fill: For each added knob, the value that it has had so far.
            **options: Any option of the optimiser but `storage`. None removes one. A new `x0`
                replaces the position too.
        """
        changes.change(self._campaign, space, fill, options)
        if options.keys() & {"formula", "readings"}:
            with self._campaign.lock:
                history = self._campaign.history
                fault = formula_fault(history, history.told)
            if fault:
                checks.warn(str(fault))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_campaign": opening.to_data(self._campaign)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        data = state["_campaign"] if "_campaign" in state else old_pickles.to_data(state)
        own = {name: item for name, item in state.items() if name not in old_pickles.PARTS}
        vars(self).update(own, _campaign=opening.from_data(data))

    def _measured(self, edit: Callable[[Draft], None], held: Any = None, new: bool = True) -> None:
        """Records readings, and then raises if they are `new` and the formula fails on them."""
        if self._campaign.options.formula is None or not new:
            return corrections.record(self._campaign, edit, held)
        changed: list[Any] = []

        def noting(draft: Draft) -> None:
            edit(draft)
            changed.append((draft.history, draft.change().ids))

        corrections.record(self._campaign, noting, held)
        with self._campaign.lock:
            if fault := formula_fault(*changed[-1]):
                raise fault

    def _asked(self, propose: Any) -> list[Trial]:
        campaign: Campaign = self._campaign
        with campaign.lock:
            draft, _ = campaign.record(propose)
            return [campaign.history.pending[trial_id] for trial_id in draft.rows]
