"""What an optimiser can be asked without changing it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._model import summary
from .._model.summary import Effect, Summary
from .._propose.detour import legal_route
from .._record import reports
from .._record.trial import Trial
from .._util import checks
from .._util.checks import Array
from .answer import make_recommendation
from .campaign import Campaign
from .results import Recommendation, Result, make_result, why_no_best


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

    def best(self, name: str | None = None) -> Trial:
        """The trial with the best measured value, among those that are legal and keep every limit.

        Args:
            name: The objective to go by, which must be given if there are several.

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
            ids = campaign.cache.best_in(goals.first if name is None else name)
            if not len(ids):
                raise ValueError(why_no_best(campaign.cache))
            return campaign.history.trial(int(ids[0]))

    def front(self) -> list[Trial]:
        """The legal trials that keep every limit, and that no other such trial dominates.

        A trial dominates another if it measured no worse in any objective, and better in one. The
        list starts with the best in the first objective, and is empty if no trial qualifies.
        """
        with self._campaign.current() as campaign:
            return [campaign.history.trial(each) for each in campaign.cache.front().tolist()]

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
            if keep is not None and not 0 < (keep := checks.number("keep", keep)) <= 1:
                raise checks.refuse("keep", keep, "a share above 0 and up to 1, such as 0.95")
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
