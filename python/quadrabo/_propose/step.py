"""The situation in which a policy chooses one point, and the searches that it can run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import _core
from .._model.cache import ModelCache
from .._space.space import Point, Points, Setting
from .region import StepRegion


@dataclass
class Step:
    """Searches return points, and weigh costs against values in the objective model's units."""

    cache: ModelCache
    region: StepRegion
    run_seed: int
    budget: int | None
    number: int  # of this ask, from 1
    pending: int  # points that are asked for and not yet measured
    reasons: list[str | None]  # of the latest trials
    time: float  # at which the point is wanted, if the system drifts by time
    attempt: int = 0
    last_pivot: int = -1  # that of the step before
    pivot: int = -1  # a policy may name the trial that costs are to be measured against

    def __post_init__(self) -> None:
        region = self.region
        self.moves, self.space, self.position = region.moves, region.moves.space, region.position
        self.lower, self.upper, self.here = region.lower, region.upper, region.here
        self.setting = region.setting
        self.models = self.cache.models()
        self.model = self.models.objective
        self.situation = _core.Situation(
            self.run_seed,
            self.number,
            self.cache.history.discarded_asks,
            self.budget or 0,
            self.pending,
            self.attempt,
            self.time,
            self.reasons,
        )
        self._free: _core.Search | None = None
        self.seed = self.situation.step_seed

    @cached_property
    def rng(self) -> "np.random.Generator":
        return np.random.default_rng(self.seed)

    @property
    def penalties(self) -> list[_core.Term]:
        """What the searches add to their terms."""
        return [self.searcher().penalty()]

    def searcher(self, priced: bool = False, origin: Setting | None = None) -> _core.Search:
        """The core's searches. If `priced`, they know the cost from `origin`, or the position."""
        if not priced and self._free:
            return self._free
        region = self.region.priced(origin) if priced else self.region.free
        search = _core.Search(
            self.cache.plan.native, self.models, region, self.situation, self.cache.threads
        )
        self._free = self._free if priced else search
        return search

    def obstacles(self) -> Iterator[str]:
        """A sentence, if a safe run is stuck."""
        if self.cache.plan.safe and (column := self.searcher().obstacle()) is not None:
            risk = f"keep {self.cache.limit_name(column - 1)}" if column else "not fail"
            yield (
                f"The run is stuck at one setting, because the models cannot be sure that any step "
                f"from there would {risk}. Start from a setting with more room, measure with less "
                "noise, or allow more."
            )

    def starts(self, count: int) -> Points:
        """Up to `count` of the best trials, and the position where it matters."""
        return self.searcher().starts(count)

    def thompson(self, scale: float, cost_weight: float = 0.0) -> Point:
        """Minimises a draw plus `cost_weight` times the cost of the move."""
        return self.searcher(cost_weight > 0).draw(scale, cost_weight)

    def bound(
        self,
        beta: float,
        cost_weight: float = 0.0,
        origin: Setting | None = None,
        terms: Sequence[_core.Term] = (),
    ) -> Point:
        """Minimises mean - beta * sd, plus the terms and the weighted cost from `origin`."""
        return self.searcher(cost_weight > 0, origin).bound(beta, cost_weight, terms)

    def search(
        self,
        terms: Sequence[_core.Term],
        cost_weight: float = 0.0,
        origin: Setting | None = None,
        starts: Points | None = None,
    ) -> Point:
        """Minimises the terms plus the weighted cost from `origin`."""
        starts = self.starts(4) if starts is None else starts
        return self.searcher(cost_weight > 0, origin).minimize(terms, cost_weight, starts)
