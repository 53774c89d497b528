"""A native generator of Xopt. Importing this module registers it by the name "quadrabo"."""

import copy
import re
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from .._util.extras import require

_xopt = require("xopt", extra="xopt")  # first, so that a missing library names this extra

from .._campaign.optimizer import Optimizer  # noqa: E402
from .._campaign.view import View, together  # noqa: E402
from .._record.draft import Draft  # noqa: E402
from .._util import checks  # noqa: E402
from . import _results, _start, _table, _vocs  # noqa: E402
from ._quiet import quietly  # noqa: E402
from ._results import Result  # noqa: E402

__all__ = ["QuadraboGenerator"]

_pandas, _pydantic, _yaml = (require(name, "xopt") for name in ("pandas", "pydantic", "yaml"))
_Generator: Any = _xopt.Generator
_PER_VARIABLE = ("max_step", "move_cost", "move_charge", "x0")
_LISTS = ("rules", "candidates", "prior")


def _option(description: str, default: Any = None) -> Any:
    return _pydantic.Field(default, description=description)


def _flag() -> Any:
    return _pydantic.Field(True, frozen=True, exclude=True)


class QuadraboGenerator(_Generator):  # type: ignore[misc]
    """Bayesian optimisation of many variables on a live, noisy machine.

    It follows its `vocs`, its options and its `data`, each of which may change between steps. The
    variables are taken to stand at the latest row that it was given, and the search starts with
    small steps from there.

    Attributes:
        vocs: The variables, one to four objectives, and the constraints.
        safe: Suggest only points, and straight moves to them, that the models are confident keep
            every constraint. It needs a row that keeps them, or an `x0` that you know to be safe.
            It makes violations rare, and is no substitute for an interlock.
        drift: Follow an optimum that moves, at a rate that is learned: per row with "steps", or
            per second with "time". The time is in the column `timestamp` or `time`.
        max_step: A hard limit on one move: a number for all variables, or a dict by name. 0 holds
            a variable still, and one at least must be free.
        x0: Where the variables stand before there is any row, as a dict by name.
        budget: The number of rows that you plan in all. The search then stops exploring in time.
        noise: The standard deviation of a measurement of the objective. By default it is learned.
        move_cost: The cost of moving by one unit, in units of the objective: a number or a dict.
        move_charge: The cost of moving a variable at all: a number or a dict.
        rules: What every point must keep to, as a list of texts such as "q1 * q2 <= 4".
        when: By variable, a rule that says when it counts.
        candidates: The only points allowed, as a list of dicts.
        max_changes: No point differs from the start in more than this many variables.
        prior: The files of earlier campaigns to learn from.
        seed: Fixes the run. By default a fresh one is drawn.
        threads: How many threads the core may use. The default is one per core.
    """

    name: ClassVar[str] = "quadrabo"
    supports_batch_generation: bool = _flag()
    supports_single_objective: bool = _flag()
    supports_multi_objective: bool = _flag()
    supports_constraints: bool = _flag()
    supports_discrete_variables: bool = _flag()
    supports_contextual_variables: bool = _flag()

    safe: bool = _option("only go where the models are confident that the constraints hold", False)
    # Badger's form shows a union that is written with | as a line of text. Its other widgets would
    # round a step to six decimals, and drop a number where they expect a dict.
    max_step: float | dict[str, float] | None = _option("the longest move: 0.1, or {q1: 0.1}")
    drift: str | None = _option("follow an optimum that moves: steps, or time")
    x0: dict[str, Any] | None = _option("where the variables stand before there is any row")
    budget: int | None = _option("the number of rows that you plan in all")
    noise: float | None = _option("the sd of a measurement of the objective, if you know it")
    move_cost: float | dict[str, float] | None = _option("the cost of moving by one unit")
    move_charge: float | dict[str, float] | None = _option("the cost of moving a variable at all")
    rules: list[str] | None = _option("what every point must keep to: [q1 * q2 <= 4]")
    when: dict[str, str] | None = _option("when a variable counts: {q2: q1 > 0}")
    candidates: list[dict[str, Any]] | None = _option("the only points allowed")
    max_changes: int | None = _option("the most variables that may differ from the start")
    prior: list[str] | None = _option("the files of earlier campaigns to learn from")
    seed: int | None = _option("fixes the run")
    threads: int | None = _option("the most threads to use")

    # The optimiser is a cache, of what `_made_for` and `_taken` hold.
    _optimizer: Optimizer | None = None
    _made_for: Any = None  # the VOCS and the options
    _taken: Any = None  # the relevant part of the data
    _added = 0  # rows that `add_data` has got since
    _context: dict[str, float] = _pydantic.PrivateAttr(default_factory=dict)
    _standing: dict[str, Any] | None = None  # the variables' values, even if that row is removed
    _awaited: frozenset[int] = frozenset()  # the trials that `suggest` gave out last
    _begun = False  # it has generated a point, so `_origin` no longer follows the rows
    _origin: dict[str, Any] | None = None  # where the search started

    @_pydantic.field_validator(*_PER_VARIABLE, *_LISTS, "when", mode="before")  # type: ignore[untyped-decorator]
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        try:  # YAML takes 1e-5 for text, and 1.0e-5 for a number
            return _yaml.safe_load(re.sub(r"(?<=: )(-?\d+)(?=[eE][-+]\d)", r"\1.0", given))
        except _yaml.YAMLError:
            raise checks.refuse("the text", given, "a number, or {name: number, ...}") from None

    @_pydantic.model_validator(mode="before")  # type: ignore[untyped-decorator]
    @classmethod
    def _known_options(cls, given: Any) -> Any:
        checks.known_options(given if isinstance(given, dict) else (), cls.model_fields)
        return given

    def model_post_init(self, context: Any, /) -> None:
        """Refuses at once the options that the optimiser would."""
        self._new_optimizer([], None)  # with data, x0 may lie outside the present domains
        for name in (self._current(self.x0) or {}).keys() - self.vocs.variables.keys():
            hint = checks.did_you_mean(name, self.vocs.variables)
            raise ValueError(f"x0 names {name!r}, which is not a variable{hint}")

    @property
    def optimizer(self) -> Optimizer:
        """An optimiser that knows all the data, for `recommend`, `predict` and other questions."""
        data = _pandas.DataFrame() if self.data is None else self.data
        table = _table.relevant(self.vocs, data)
        described = self.vocs, {name: getattr(self, name) for name in _OPTIONS}
        optimizer, context = self._optimizer, _vocs.contexts(self.vocs)
        new = len(table) - (0 if self._taken is None else len(self._taken))
        grown = self._added in (0, new) and _table.extends(table, self._taken)
        starts_anew = new and not self._begun
        if optimizer is None or not grown or starts_anew or described != self._made_for:
            optimizer, first = None, 0
        elif not new:
            return optimizer
        else:
            first, context = len(self._taken), dict(self._context)

        reader, rows = _table.Reader(self.vocs, self.x0), data.iloc[first:].to_dict("records")
        results, causes = reader.results(rows, first, context)
        if grown and new and not self._added:  # `data` was assigned
            self._standing = rows[-1]
        self._optimizer = None  # so that a half-fed one is not kept after an error or Ctrl-C
        if optimizer is None:
            self._origin = self._choose_origin(results)
            optimizer = self._new_optimizer(results, self._origin)
            self._made_for, self._awaited = copy.deepcopy(described), frozenset()
        self._record(optimizer, results)
        self._place(optimizer, reader, context)
        self._optimizer, self._taken, self._context = optimizer, table, context
        self._added = 0
        if self.drift == "time" and not first and sum(r.time is None for r in results) > 1:
            checks.warn(
                'drift="time" takes rows without a time as measured just now; let the evaluator '
                'return the Unix time as "timestamp"'
            )
        if causes:
            checks.warn(f"{len(causes)} rows are left out of the model, the first as {causes[0]}")
        return optimizer

    def generate(self, n_candidates: int) -> list[dict[str, Any]]:
        """The next points, with the constants and without the contextual variables.

        With a step limit or `safe`, the first move counts from the latest row, and points that were
        generated before and never evaluated are forgotten. Otherwise they count as being evaluated
        still.

        Args:
            n_candidates: How many.
        """
        count, optimizer = checks.integer("n_candidates", n_candidates), self.optimizer
        if self.safe and self._origin is None:
            raise ValueError(_start.NO_SAFE_START)
        if self.max_changes is not None and self._origin is None:
            raise ValueError("max_changes needs a start: evaluate the present setting, or give x0")
        is_careful = count and ((view := View(optimizer)).moves.limited or self.safe)
        if is_careful and self._stands_at_loaded_row():
            raise ValueError(
                f"{'a safe move' if self.safe else 'max_step'} counts from where the variables "
                "stand, but the latest row is loaded data (live = 0); evaluate the present setting "
                "first: in Badger, make it the only initial point, and do not skip those"
            )
        if is_careful and view.pending:
            with quietly():
                for trial in view.pending:
                    optimizer.discard(trial)
                if view.moves.x0 is not None:
                    optimizer.set_position(view.space.listed(view.moves.x0))
            self._place(optimizer, _table.Reader(self.vocs, self.x0), self._context)
        _vocs.check_reach(self.vocs, optimizer)
        trials = optimizer.ask_batch(count, self._context or None)
        self._begun |= bool(trials)
        return [_vocs.point(self.vocs, trial.x) for trial in trials]

    def suggest(self, num_points: int | None = None) -> list[dict[str, Any]]:
        """The next points, as `Xopt.step` asks for them.

        It evaluates them at once. So if those of the last call have no row, the evaluator has
        raised: they count as failed, and the variables as standing at the last of them.

        Args:
            num_points: How many. The default is one.
        """
        count = 1 if num_points is None else checks.integer("num_points", num_points)
        optimizer = self.optimizer
        for trial in View(optimizer).pending:
            if trial.id in self._awaited:
                optimizer.tell(trial, None, reason=_results.LOST)
                self._standing = optimizer.position
        first, points = len(optimizer.trials), self.generate(count)
        self._awaited = frozenset(range(first, first + count))
        return points

    def add_data(self, new_data: Any) -> None:
        """Adds evaluated points to `data`. The variables now stand at the last of them.

        Args:
            new_data: A DataFrame with a column for each variable and output.
        """
        if new_data is not None and len(new_data):
            super().add_data(new_data)
            self._added += len(new_data)
            self._standing = new_data.iloc[-1:].to_dict("records")[0]

    @_pydantic.field_serializer(*_PER_VARIABLE)  # type: ignore[untyped-decorator]
    def _current(self, option: Any) -> Any:
        """Without the entries of former variables. Any other unknown name is a slip, and stays."""
        if not isinstance(option, dict):
            return option
        known = {*self.vocs.constants, *(() if self.data is None else self.data.columns)}
        return {n: each for n, each in option.items() if n in self.vocs.variables or n not in known}

    def _stands_at_loaded_row(self) -> bool:
        """Badger marks the rows of earlier runs, after which the machine may have been reset."""
        if "live" in self.vocs.all_names:
            return False
        standing = self._standing or {}
        for row in [] if self.data is None else self.data.iloc[-1:].to_dict("records"):
            if all(row.get(name) == standing.get(name) for name in self.vocs.variables):
                standing = row  # which may have been marked since it was given
        return bool(standing.get("live") == 0)

    def _choose_origin(self, results: list[Result]) -> dict[str, Any] | None:
        x0, kept = self._current(self.x0), None
        if not results and self._standing is None and x0 is not None:
            return dict(x0)  # the first point, so the optimiser checks it as it is
        if self._begun:
            before = self._made_for[1]
            if x0 is not None and self.x0 != before["x0"]:
                kept = x0
            elif before["safe"] or not self.safe:  # `safe` cannot rely on an unchecked start
                kept = self._origin
            if kept is None and not self.safe and self.max_changes is None:
                return None  # it began with no start, by searching the whole box
        others = _start.candidates(self.vocs, results, x0, self.safe)
        return _start.first_legal(self.vocs, chain([kept], others), self.safe)

    def _new_optimizer(self, results: list[Result], x0: Any) -> Optimizer:
        options = {name: self._current(getattr(self, name)) for name in _OPTIONS}
        options |= {"x0": x0, "safe": self.safe and x0 is not None}
        if x0 is None and self.max_changes is not None:  # it waits for a start, as `safe` does
            checks.integer("max_changes", options.pop("max_changes"), 1)
        if self.seed is not None and results:  # so that a resumed run repeats no point
            mixed = np.random.default_rng([checks.seed(self.seed), len(results)])
            options["seed"] = int(mixed.integers(2**32))
        if self.budget is not None:
            options["budget"] = max(checks.integer("budget", self.budget, 1) - len(results), 1)
        optimizer = Optimizer(_vocs.knobs(self.vocs), **_vocs.goals(self.vocs), **options)
        view = View(optimizer)
        steps = view.moves.max_step[~view.space.is_context & ~view.space.is_fixed]
        if len(steps) and not steps.any():
            raise ValueError(
                f"max_step is {self.max_step!r}, which holds every variable still; Badger's form "
                "may keep only the first character that is typed, so paste the number there"
            )
        return optimizer

    def _record(self, optimizer: Optimizer, results: list[Result]) -> None:
        """Points carry no id, so a row belongs to the pending trial at its place."""
        waiting = {
            trial.id: {name: v for name, v in trial.x.items() if name not in self._context}
            for trial in View(optimizer).pending
        }

        def edit(draft: Draft) -> None:
            others = []
            for result in results:
                own = next((i for i, x in waiting.items() if _results.is_at(result, x)), None)
                if own is None:
                    others.append(result)
                else:
                    _results.tell(draft, own, result)
                    del waiting[own]
            _results.observe(draft, others)

        together(optimizer, edit)

    def _place(self, optimizer: Optimizer, reader: _table.Reader, context: Any) -> None:
        if self._standing is None:
            return
        try:
            x = reader.x(self._standing, context, "the latest row")
        except ValueError as error:
            if self.safe or View(optimizer).moves.limited:
                raise ValueError(
                    f"{'a safe move' if self.safe else 'max_step'} counts from where the variables "
                    f"stand, but {error}; evaluate a point there first"
                ) from None
        else:
            if x != optimizer.position:
                with quietly():
                    optimizer.set_position(x)


_OPTIONS = [name for name in QuadraboGenerator.model_fields if name not in _Generator.model_fields]
require("xopt.generators", extra="xopt").generators[QuadraboGenerator.name] = QuadraboGenerator
