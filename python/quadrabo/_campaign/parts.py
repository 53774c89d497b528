"""The parts of an optimiser, made from its space and options."""

import json
import os
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from .._model.cache import ModelCache
from .._model.plan import make_plan
from .._model.refit import in_background
from .._model.sources import Source
from .._model.spec import make_spec
from .._propose.proposer import Proposer
from .._record.goals import Goals
from .._record.history import Change, History
from .._space.linear import LinearConstraints
from .._space.moves import Moves
from .._space.repair import repair
from .._space.restrictions import Restrictions
from .._space.space import Space
from .._storage import encoding
from .._util import checks
from ..policies._greedy import MAX_KNOBS_OBSERVED, GreedySearch
from ..policies._names import make_policy
from .options import Options


def _is_empty(option: Any) -> bool:
    return isinstance(option, list | tuple | dict) and not option


class Parts:
    """All that follows from a space and options. A change of either makes them anew."""

    def __init__(self, space: Space, options: Options, threads: int, owner: str = "") -> None:
        empty = {n: None for n in ("rules", "when") if _is_empty(getattr(options, n))}
        options = options.updated(empty | {"seed": checks.seed(options.seed)})
        self.space, self.options = space, options
        goals = Goals(options)
        self.moves = Moves(
            space, options.x0, options.move_cost, options.move_charge, options.max_step
        )
        linear = LinearConstraints(space, options.linear_constraints)
        if linear.count:
            middle = space.from_unit(np.full(space.dim, 0.5))
            linear.example = repair(linear, middle, self.moves.reach(None), None)
        restrictions = Restrictions(self.moves, linear, options)
        self.options = replace(self.options, candidates=restrictions.columns)
        self.history = History(
            space, goals, linear, restrictions, self.moves.x0, owner or os.urandom(16).hex()
        )
        spec = make_spec(space, self.moves.has_cost, options)
        plan, background = (
            make_plan(self.moves, restrictions, goals, spec, options),
            in_background(options.refit),
        )
        sources = [Source(rows, self.history, plan.native, threads) for rows in options.prior or ()]
        self.cache = ModelCache(self.history, spec, plan, threads, background, sources)
        budget = None if options.budget is None else checks.integer("budget", options.budget, 1)
        policy = make_policy(options.policy)
        if (
            isinstance(policy, GreedySearch)
            and self.moves.observed
            and space.dim > MAX_KNOBS_OBSERVED
        ):
            raise ValueError(
                f"Greedy Search with an observed cost takes up to {MAX_KNOBS_OBSERVED} knobs, and "
                f"the space has {space.dim}"
            )
        self.proposer = Proposer(self.cache, self.moves, policy, self.options.seed, budget)
        self._salt: int | None = None

    @property
    def salt(self) -> int:
        """In the snapshots' checksums, so that the models of other options are ignored."""
        if self._salt is None:
            goals = self.history.goals
            spec, local = vars(self.cache.spec), self.cache.plan.native.local
            described = [spec, goals.objectives, goals.limits, *local]
            described += ["discrete"] * self.cache.plan.native.is_discrete
            if prior := self.options.prior:
                described.append(json.dumps(encoding.encode_options({"prior": prior}, self.space)))
            self._salt = zlib.crc32(json.dumps(encoding.encode(described)).encode())
        return self._salt

    def described(self) -> dict[str, Any]:
        """The entries of a file's `campaign` table."""
        return {
            "id": self.history.owner,
            "space": encoding.encode_space(self.space),
            "past": encoding.encode_past(self.space),
            "direction": self.history.goals.direction,
            "options": encoding.encode_options(self.options.given(), self.space),
        }

    def fill(self, whole: Change, pending: dict[int, Any]) -> None:
        """Gives an empty history all its trials. `pending` are those that users hold, by id."""
        self.history.goals.fill_values(whole.rows, whole.keys)
        self.history.pending = dict(pending)
        self.history.apply(whole)
