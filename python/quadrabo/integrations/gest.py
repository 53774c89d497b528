"""A generator of the gest-api standard, which Xopt, libEnsemble and optimas accept."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.view import View, together
from .._record.draft import Draft
from .._record.rows import READING
from .._util import checks
from .._util.extras import require
from . import _first_release, _results, _start, _vocs
from ._quiet import quietly
from ._results import Result

__all__ = ["QuadraboGenerator"]

_Generator: Any = require("gest_api.generator", extra="gest").Generator


class QuadraboGenerator(_Generator):  # type: ignore[misc]
    """Optimises the objectives of `vocs` within its constraints.

    Args:
        vocs: The variables, objectives and constraints. It may be changed between calls.
        **options: Those of `Optimizer`, by variable name, except for the ones that `vocs` decides
            and an observed cost. With `safe=True` and no `x0`, the search starts from the latest
            ingested point that keeps every constraint.

    Attributes:
        optimizer: It is there for `recommend`, `predict` and the other questions.
    """

    returns_id = True
    # The first release's pickles lack these.
    _followed: Any = None  # a copy of `vocs`, as the optimiser has it
    _in_turns = False  # the caller is Xopt, which evaluates a batch before it asks for the next
    _latest_batch = 0  # its first id
    _lost: frozenset[int] = frozenset()  # suggestions that were failed for want of a result
    _awaits_safe_start = False

    def __init__(self, vocs: Any, **options: Any) -> None:
        super().__init__(vocs)
        if isinstance(options.get("move_cost"), str):
            raise checks.refuse("move_cost", options["move_cost"], "numbers, or a function")
        for name in options.keys() & {"direction", "objectives", "limits"}:
            raise ValueError(f"vocs decides the option {name}, so leave it out")
        self.vocs, self._context = vocs, _vocs.contexts(vocs)
        if options.get("safe") in (True,) and options.get("x0") is None:
            self._awaits_safe_start = options.pop("safe")
        if stored := _first_release.reopened(vocs, options):
            self.optimizer = stored
        else:
            self.optimizer = Optimizer(_vocs.knobs(vocs), **_vocs.goals(vocs), **options)
            self._followed = copy.deepcopy(vocs)
        # With storage=, an earlier run may have left some.
        self._suggested = {trial.id for trial in View(self.optimizer).pending}

    def _validate_vocs(self, vocs: Any) -> None:
        _vocs.goals(vocs)

    def suggest(self, num_points: int | None = None) -> list[dict[str, Any]]:
        """Points for the latest context that was ingested, without the contextual variables.

        Args:
            num_points: How many. The default is one.
        """
        count = 1 if num_points is None else checks.integer("num_points", num_points)
        self._follow_vocs()
        if self._awaits_safe_start:
            self._start_safely()
        _vocs.check_reach(self.vocs, self.optimizer)
        if self._in_turns and count:
            self._give_up(before=len(self.optimizer.trials))
        trials = self.optimizer.ask_batch(count, self._context or None)
        self._suggested.update(trial.id for trial in trials)
        self._latest_batch = trials[0].id if trials else self._latest_batch
        return [_vocs.point(self.vocs, trial.x) | {"_id": trial.id} for trial in trials]

    def ingest(self, results: Iterable[Mapping[str, Any]]) -> None:
        """Takes all the rows or none. If the last has no `_id`, the knobs now stand there.

        Args:
            results: For each evaluated point, a dict of its variables and outputs.
        """
        self._take(list(results), earlier=False)

    def add_data(self, data: Any) -> None:
        """Takes an earlier run's rows. They tell where the knobs stand only if nothing else has.

        Args:
            data: A DataFrame, as `Xopt(data=...)` hands it over.
        """
        if data is not None:
            self._take(data.drop(columns="_id", errors="ignore").to_dict("records"), earlier=True)

    def _start_safely(self) -> None:
        optimizer, view = self.optimizer, View(self.optimizer)
        if view.moves.x0 is None:
            kept = (optimizer.trials[i].x for i in view.eligible()[::-1].tolist())
            if (x0 := _start.first_legal(self.vocs, kept, safe=True)) is None:
                raise ValueError(_start.NO_SAFE_START)
            position = optimizer.position
            optimizer.change(x0=x0, safe=True)
            if position is not None:
                with quietly():
                    optimizer.set_position(position)
        elif not view.options.safe:  # a stored campaign has its start
            optimizer.change(safe=True)
        self._awaits_safe_start = False

    def _take(self, rows: list[Mapping[str, Any]], earlier: bool) -> None:
        self._follow_vocs()
        if not (results := self._parse(rows)):
            return
        pending = {trial.id for trial in View(self.optimizer).pending}
        ids = [
            self._own_id(index, *each) for index, each in enumerate(zip(rows, results, strict=True))
        ]
        waiting, told, others = pending | self._lost, {}, []
        for trial_id, result in zip(ids, results, strict=True):
            if trial_id is not None and trial_id in waiting and trial_id not in told:
                told[trial_id] = result
            else:  # from elsewhere, or one more measurement of a suggestion
                others.append(result)

        def edit(draft: Draft) -> None:
            for trial_id, result in told.items():
                _results.tell(draft, trial_id, result, again=trial_id not in pending)
            _results.observe(draft, others)

        together(self.optimizer, edit)
        self._lost -= told.keys()
        marked = [not _results.is_missing(row.get("_id")) for row in rows]
        earlier |= any(mark and own is None for mark, own in zip(marked, ids, strict=True))
        if self.optimizer.position is None or not earlier:
            self._context = {name: results[-1].x[name] for name in self._context}
            if ids[-1] is None:
                with quietly():
                    self.optimizer.set_position(results[-1].x)
        if told and _results.is_from_xopt(rows[-1]):
            self._in_turns = True
            self._give_up(before=self._latest_batch)

    def _parse(self, rows: list[Mapping[str, Any]]) -> list[Result]:
        results, context, space = [], self._context, View(self.optimizer).space
        for index, row in enumerate(rows):
            if not isinstance(row, Mapping):
                raise checks.refuse(f"result {index}", row, "a dict")
            read = {name: row[name] for name in context if not _results.is_missing(row.get(name))}
            context = context | read
            x = {n: row[n] for n in space.keys if n in row and n not in space.removed}
            result = _results.parse(self.vocs, row, x, f"result {index}")
            # A failed evaluation may not have got as far as reading the context.
            x |= context if _results.has_failed(self.vocs, result) else read
            space.to_setting(x, f"result {index}")
            results.append(result)
        return results

    def _own_id(self, index: int, row: Mapping[str, Any], result: Result) -> int | None:
        """Xopt's `add_data` passes on an earlier run's ids, so its rows must match in place too."""
        trial_id: Any = row.get("_id")
        if _results.is_missing(trial_id):
            return None
        known = trial_id in self._suggested
        if known and _results.is_from_xopt(row):
            x = self.optimizer.trials[int(trial_id)].x
            known = _results.is_at(
                result, {n: x[n] for n in self.vocs.variables.keys() - self._context}
            )
        if not known and not _results.is_from_xopt(row):
            raise ValueError(
                f"result {index} has the _id {trial_id!r}, which this generator did not give out; "
                "leave _id out of points from elsewhere"
            )
        return int(trial_id) if known else None

    def _give_up(self, before: int) -> None:
        """When its evaluator raises, Xopt tells the generator nothing."""
        for trial in View(self.optimizer).pending:
            if trial.id < before and trial.id in self._suggested:
                self.optimizer.tell(trial, None, reason=_results.LOST)
                self._lost |= {trial.id}

    def _follow_vocs(self) -> None:
        if (vocs := self.vocs) == self._followed:
            return
        goals, knobs, space = _vocs.goals(vocs), _vocs.knobs(vocs), View(self.optimizer).space
        for name in vocs.constants.keys() & space.keys:
            knobs.setdefault(name, _vocs.held_knob(vocs.constants[name].value))
        fill = {name: self._value_so_far(name) for name in knobs if name not in space.keys}
        with quietly():
            self._introduce([*goals["objectives"], *goals["limits"]])
            if self._followed is None and View(self.optimizer).options.objectives is None:
                _first_release.name_readings(vocs, self.optimizer)
        self.optimizer.change(knobs, fill, **goals)
        self._followed = copy.deepcopy(vocs)
        self._context = {n: self._context.get(n, c) for n, c in _vocs.contexts(vocs).items()}

    def _value_so_far(self, name: str) -> Any:
        """Of a variable that has been added."""
        if self._followed is not None and name in self._followed.constants:
            return self._followed.constants[name].value
        if (value := self.vocs.variables[name].default_value) is None:
            raise ValueError(
                f"variable {name!r} is new; give it a default_value, the one that it has had so far"
            )
        return value

    def _introduce(self, names: list[str]) -> None:
        """`change` takes a new name that is like a recorded one for a slip, unless both count."""
        view = View(self.optimizer)
        recorded = view.numbers(READING)
        new = [name for name in names if name not in recorded and name not in view.goals.named]
        if alike := [name for name in recorded if checks.closest(name, new)]:
            unlimited = dict.fromkeys([*new, *alike], (None, None))
            self.optimizer.change(limits=unlimited | view.goals.limits)
