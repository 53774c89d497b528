"""What each measured setting is worth: the model's word, unless its measurements say otherwise."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._record.rows import Ids
from .._space.space import Setting
from .._util.checks import Array
from .campaign import Campaign
from .standing import near_context

JUDGED, JUDGED_IN_DRIFT = 400, 40  # the latest trials
AGREEING_SDS = 1.0  # of the mean of a setting's measurements: the model's word stands within them
LEAST_REPEATS = 2  # whose scatter says more of the noise than the model does


class Measured(NamedTuple):
    setting: Setting
    ids: Ids
    loss: float  # the objective, with the sign that makes lower better
    sd: float
    is_feasible: bool  # in every one of its trials


class Evidence:
    """`sent` has the settings of some trials, where those may differ from their read-backs.

    Attributes:
        settings: By their bytes, in this context.
        noise: The standard deviation of one measurement.
    """

    def __init__(self, campaign: Campaign, context: Array, sent: Mapping[int, Setting]) -> None:
        self._cache = cache = campaign.cache
        history, space = campaign.history, campaign.space
        ids = near_context(history, context)
        if cache.plan.drift:
            ids = ids[-JUDGED_IN_DRIFT:]
        else:
            lasting = [*cache.best_in(history.goals.first, ids), *ids[:1]]  # the second may be x0
            ids = np.union1d(ids[-JUDGED:], lasting).astype(np.int64)
        settings = history.rows["setting"][ids]
        errors = cache.sign * history.rows["value"][ids] - self.expected(settings)[0]
        # A wild reading says nothing of its setting, and nor does an old one under drift.
        doubted = np.isin(ids, cache.distrusted())
        errors[doubted | bool(cache.plan.drift)] = np.nan
        is_feasible = np.isin(ids, cache.eligibility.eligible(ids))

        groups: dict[bytes, list[int]] = {}
        for place, trial_id in enumerate(ids.tolist()):
            settings[place] = history.restrictions.at_rest(sent.get(trial_id, settings[place]))
            settings[place, space.contexts] = context
            groups.setdefault(key_of(settings[place]), []).append(place)
        known = {key: errors[at][~np.isnan(errors[at])] for key, at in groups.items()}
        repeated = [each - each.mean() for each in known.values() if len(each) > 1]
        self.noise = float(cache.objective().noise)
        if (repeats := sum(len(each) - 1 for each in repeated)) >= LEAST_REPEATS:
            self.noise = math.sqrt(sum(each @ each for each in repeated) / repeats)

        means, sds = self.expected(settings)
        self.settings: dict[bytes, Measured] = {}
        for key, places in groups.items():
            loss, sd, own = means[places[0]], sds[places[0]], known[key]
            if doubted[places].all() and len(places) > 1:  # they bear each other out
                own = cache.sign * history.rows["value"][ids[places]] - loss
            if len(own):
                own_sd, error = self.noise / math.sqrt(len(own)), float(np.median(own))
                loss += math.copysign(max(abs(error) - AGREEING_SDS * own_sd, 0), error)
                sd = min(sd, own_sd)
            is_sound = is_feasible[places].all() and not (len(places) == 1 and doubted[places[0]])
            self.settings[key] = Measured(
                settings[places[0]], ids[places], float(loss), float(sd), bool(is_sound)
            )

    def expected(self, settings: Array) -> tuple[Array, Array]:
        """The model's loss at these settings, and its sd."""
        means, sds = self._cache.predict(settings)
        return self._cache.sign * means, sds

    def count(self, setting: Setting) -> int:
        """Of the trials there."""
        measured = self.settings.get(key_of(setting))
        return len(measured.ids) if measured else 0

    def loss(self, setting: Setting) -> float:
        measured = self.settings.get(key_of(setting))
        return measured.loss if measured else float(self.expected(setting[None])[0][0])


def key_of(setting: Setting) -> bytes:
    return (setting + 0.0).tobytes()
