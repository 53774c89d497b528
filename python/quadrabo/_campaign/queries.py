"""What an optimiser can be asked without changing it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._model import summary
from .._model.summary import Effect, Summary
from .._propose.detour import legal_route
from .._record import reports
from .._record.rows import Ids
from .._record.trial import Trial
from .._util import checks
from .._util.checks import Array
from . import display
from .answer import make_recommendation
from .campaign import Campaign
from .results import Recommendation, Result, make_result, why_no_best
from .standing import near_context


class Queries:
    _campaign: Campaign

    @property
    def trials(self) -> Sequence[Trial]:
        """All trials in the order of their ids, the observed and the discarded ones too."""
        with self._campaign.current() as campaign:
            return campaign.history.trials()

    @property
    def position(self) -> Any:
        """Where the knobs stand, as an `x`, or None if that is not known yet.

        It is the last setting that was asked for, or its read-back, unless `set_position` or a new
        `x0` came later. Costs and step limits count from there.
        """
        with self._campaign.current() as campaign:
            setting = campaign.position()[0]
            return None if setting is None else campaign.space.to_x(setting)

    def route(self, x: Any) -> list[Any]:
        """The fewest settings that lead from the position to `x` within the step limits.

        The list leaves out the position and ends with `x`, so it is empty if the knobs are there
        already. Where rules or candidates bar the straight way, it takes a detour, which may not be
        the shortest. This moves nothing and records nothing.
        """
        with self._campaign.current() as campaign:
            space, start = campaign.space, campaign.position()[0]
            goal = space.to_setting(
                space.completed(x, space.low if start is None else start, space.contexts)
            )
            campaign.proposer.check_legal("x", goal)
            steps = (
                [goal]
                if start is None
                else legal_route(campaign.cache, campaign.moves, start, goal)
            )
            return [space.to_x(setting) for setting in steps]

    def best(self, name: str | None = None, *, context: Any = None) -> Trial:
        """The trial with the best measured value, among those that are legal and keep every limit.

        Args:
            name: The objective to go by, which must be given if there are several.
            context: Values of the space's `Context` variables. Only trials at or near them count.

        Raises:
            ValueError: There is no such trial. The message says why.
        """
        with self._campaign.current() as campaign:
            goals = campaign.history.goals
            if name is None and goals.is_tradeoff:
                raise ValueError(
                    f"with several objectives no one trial is the best; name one of "
                    f"{list(goals.objectives)}, or call front()"
                )
            among = _among(campaign, context)
            ids = campaign.cache.best_in(goals.first if name is None else name, among)
            if not len(ids) and among is not None and len(campaign.cache.best()):
                causes = campaign.cache.eligibility.explain(among)[1]
                raise ValueError(
                    f"no trial at or near the context {context} is complete and feasible"
                    + f": {causes}" * bool(causes)
                )
            if not len(ids):
                raise ValueError(why_no_best(campaign.cache))
            return campaign.history.trial(int(ids[0]))

    def front(self, *, context: Any = None) -> list[Trial]:
        """The legal trials that keep every limit, and that no other such trial dominates.

        A trial dominates another if it measured no worse in any objective, and better in one. The
        list starts with the best in the first objective, and is empty if no trial qualifies.

        Args:
            context: As for `best`.
        """
        with self._campaign.current() as campaign:
            ids = campaign.cache.front(_among(campaign, context))
            return [campaign.history.trial(each) for each in ids.tolist()]

    def result(self) -> Result:
        """The best trial, and the objective and movement cost of every step so far."""
        with self._campaign.current() as campaign:
            return make_result(campaign.cache)

    def recommend(
        self,
        context: Any = None,
        *,
        weights: Mapping[str, float] | None = None,
        time: float | None = None,
        changes: int | None = None,
        keep: float | None = None,
    ) -> Recommendation:
        """The setting that the model believes best. With noise, trust it over `best()`.

        The result also says what the setting gains over the start, how closely each knob must be
        held, and what is in doubt. Read its `warnings` before you act on it.

        It is a destination, which may lie several steps away: `route` gives the way there. A knob
        whose `max_step` is 0 stays where it is. A knob is left at `x0` unless moving it is expected
        to pay.

        Args:
            context: The values of the space's `Context` variables to recommend for.
            weights: With several objectives, what one unit of each is worth, by name. The setting
                then has the best weighted sum, and an objective that is left out counts for
                nothing. Without weights, it is a compromise from the middle of the front.
            time: With `drift="time"`, the Unix time to recommend for. The default is now.
            changes: The most knobs that may differ from `x0`.
            keep: A share of the gain, above 0 and up to 1. The setting then has the fewest changes
                from `x0` that keep that share.
        """
        with self._campaign.current() as campaign:
            measured = reports.context(campaign.space, context)
            time = campaign.cache.plan.moment(time)
            if campaign.moves.x0 is None and not (changes is None and keep is None):
                name = "keep" if changes is None else "changes"
                raise ValueError(f"{name} needs x0, from which the changes are counted")
            if changes is not None:
                changes = min(
                    checks.integer("changes", changes),
                    campaign.history.restrictions.max_changes or campaign.space.dim,
                )
            keep = None if keep is None else checks.share("keep", keep)
            step = campaign.proposer.destination(campaign.position()[0], measured, time, changes)
            if not step.model.size:
                raise ValueError("there is no measurement to recommend from yet")
            search, goals = step.searcher(), campaign.history.goals
            worth = [] if weights is None else goals.weights(weights)
            point = search.recommend(worth, keep)
            setting = step.setting(point)
            return make_recommendation(step, setting, worth)

    def predict(self, xs: Any, *, time: float | None = None) -> tuple[Array, Array]:
        """The mean and the standard deviation of the objective, without the noise.

        With several objectives it is the first. With `targets` or a `formula`, it is worked out
        from the readings' models.

        Args:
            xs: One `x`, a list of them, or for named knobs a dict of columns.
            time: With `drift="time"`, the Unix time to predict for. The default is now.
        """
        with self._campaign.current() as campaign:
            cache = campaign.cache
            return cache.predict(campaign.space.to_settings(xs), cache.plan.moment(time))

    @property
    def groups(self) -> list[list[Any]]:
        """Which knobs the model now treats as interacting. A knob that does not is alone."""
        with self._campaign.current() as campaign:
            groups = summary.shown_groups(campaign.cache)
            return [[campaign.space.keys[knob] for knob in group] for group in groups]

    def summary(self) -> Summary:
        """Each group's share of the variation, the noise, and how well the model predicts."""
        with self._campaign.current() as campaign:
            return summary.summarize(campaign.cache)

    def effect(self, knob: Any, at: Any = None) -> Effect:
        """The objective along one knob, while the others are held still.

        Args:
            knob: Its name, or in a listed space its position.
            at: The `x` at which the others are held. By default it is the best trial's.
        """
        with self._campaign.current() as campaign:
            position = campaign.space.position(knob)
            at = self.best(campaign.history.goals.first).x if at is None else at
            setting = campaign.space.to_setting(at, "at")
            return summary.effect(campaign.cache, position, np.array(setting))

    def _repr_html_(self) -> str:
        with self._campaign.current() as campaign:
            return display.of_optimizer(campaign)


def _among(campaign: Campaign, context: Any) -> Ids | None:
    if context is None:
        return None
    return near_context(campaign.history, reports.context(campaign.space, context))
