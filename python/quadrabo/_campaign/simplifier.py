"""Taking changes back while the gain holds, with each step checked by a measurement.

It is backward elimination. The model says what to try, and the measurements say what stands. All is
worked out from the record, so a resumed run goes on where it was.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from .._record.rows import Ids
from .._space.space import Setting, Settings
from .._util.checks import Array
from .answer import changed_knobs
from .campaign import Campaign
from .evidence import Evidence, Measured, key_of
from .ramp import if_legal

SIMPLIFY = "simplify"  # the reason of its trials
LUCK_SDS = 2.0  # by which the best of many settings is taken to look better than it is
DOUBT_SDS, DOUBT_PART = 1.0, 0.5  # kept in hand, of which at most this part of what may be lost
HOPELESS_SDS = 3.0  # by which the model must expect a setting to fall short, for it not to be tried
TURN = 3  # of so many trials, one measures again a setting on which the answer rests


class Simplifier:
    """The state of the elimination at one moment.

    Args:
        share: Of the gain, to keep.
        floor: A loss that the simple setting must also reach.
        checks: The settings that it has asked for in this stretch of the run, by trial.

    Attributes:
        simplest: The measured setting with the fewest changes that keeps the share, or None.
    """

    def __init__(
        self,
        campaign: Campaign,
        context: Array,
        share: float,
        floor: float,
        checks: Mapping[int, Setting],
    ) -> None:
        assert campaign.moves.x0 is not None
        self._campaign, self._context, self._share = campaign, context, share
        self._start = campaign.space.snap(campaign.moves.x0)
        self._start[campaign.space.contexts] = context
        self._checks = checks
        self._evidence = evidence = Evidence(campaign, context, checks)
        self._sound = sorted(
            (m for m in evidence.settings.values() if m.is_feasible and math.isfinite(m.loss)),
            key=lambda each: each.loss + LUCK_SDS * each.sd,
        )
        self.simplest: Measured | None = None
        if (best := self._first_legal(self._sound)) is None:
            return
        top = best.loss + LUCK_SDS * best.sd
        slack = (1 - share) * abs(np.nan_to_num(evidence.loss(self._start) - top))
        self._best, self._bar = best, max(min(top + slack, floor), best.loss)
        spare = DOUBT_PART * max(self._bar - top, 0)
        kept = [m for m in self._sound if m.loss + min(DOUBT_SDS * m.sd, spare) <= self._bar]
        self.simplest = self._first_legal(sorted(kept, key=lambda m: self.changes(m.setting)))

    def changes(self, setting: Setting) -> int:
        return len(changed_knobs(self._campaign.moves, setting))

    def modelled(self, keep: float | None = None, changes: int | None = None) -> Setting:
        """What `recommend` would answer."""
        campaign, time = self._campaign, self._campaign.cache.plan.moment(None)
        if changes is not None:
            changes = min(changes, campaign.history.restrictions.max_changes or changes)
        step = campaign.proposer.destination(campaign.position()[0], self._context, time, changes)
        return step.setting(step.searcher().recommend([], keep))

    def goals(self) -> Iterator[Setting]:
        """What to measure next, the most useful first. It needs a `simplest`."""
        assert self.simplest
        evidence, simplest = self._evidence, self.simplest.setting
        pending = {
            key_of(setting)
            for trial_id, setting in self._checks.items()
            if trial_id in self._campaign.history.pending
        }

        def is_new(setting: Setting) -> bool:
            return not evidence.count(setting) and key_of(setting) not in pending

        if len(self._checks) < 2:  # what the model would answer, and what there is to keep
            firsts = (self.modelled(keep) for keep in [self._share, None][len(self._checks) :])
            yield from filter(is_new, firsts)
        repeats = self._repeats()
        if len(self._checks) % TURN == TURN - 1:
            yield from (x for x in repeats if evidence.count(x) < 2 and key_of(x) not in pending)
        tried = {self._kind(setting) for setting in self._checks.values()}
        hopeless = []
        for setting in self._simpler(simplest):
            if self._kind(setting) in tried or not is_new(setting):
                continue
            if self._has_hope(setting):
                yield setting
            elif self._campaign.cache.expects_feasible(setting):
                hopeless.append(setting)
        if not evidence.noise:  # then one trial settles it, whatever the model says
            yield from hopeless
        if len(self._checks) % TURN == 0 or not evidence.noise or not repeats:
            polished = (self.modelled(changes=max(self.changes(simplest) - k, 0)) for k in (0, 1))
            yield from (x for x in polished if is_new(x) and self._has_hope(x))
        if evidence.noise or pending:
            yield from repeats

    def _simpler(self, setting: Setting) -> Iterator[Setting]:
        """Many changes go back at once where that may hold, and then each alone."""
        if not len(knobs := changed_knobs(self._campaign.moves, setting)):
            return
        if len(self._checks) % TURN == 0:
            advised = self.modelled(self._share)
            yield from [advised] * (self.changes(advised) < len(knobs))
        knobs = knobs[np.argsort(self._losses(setting, self._without(setting, knobs[:, None])))]
        stages = self._without(setting, [knobs[: 1 + last] for last in range(len(knobs))])
        within = self._bar + self._evidence.noise
        count = int(np.cumprod(self._losses(setting, stages) <= within).sum())
        while count > 1:
            yield from self._legal(stages[count - 1])
            count //= 2
        singles = self._without(setting, knobs[:, None])
        yield from self._legal(singles[0])
        yield self.modelled(changes=len(knobs) - 1)  # the other knobs may make up for one
        for single in singles[1:]:
            yield from self._legal(single)

    def _without(self, setting: Setting, groups: Ids | list[Ids]) -> Settings:
        settings = np.tile(setting, (len(groups), 1))
        for row, knobs in zip(settings, groups, strict=True):
            row[knobs] = self._start[knobs]
        return self._campaign.history.restrictions.at_rest(settings)

    def _losses(self, near: Setting, settings: Settings) -> Array:
        """The model's, shifted by its error at a measured setting that is close to them."""
        means = self._evidence.expected(np.vstack([near, settings]))[0]
        return np.asarray(means[1:] - means[0] + self._evidence.loss(near))

    def _has_hope(self, setting: Setting) -> bool:
        """Of keeping the share and the limits."""
        assert self.simplest
        cache, sd = self._campaign.cache, self._evidence.expected(setting[None])[1][0]
        doubt = HOPELESS_SDS * math.hypot(sd, cache.objective().noise)
        loss = self._losses(self.simplest.setting, setting[None])[0]
        return bool(loss - doubt <= self._bar) and cache.expects_feasible(setting)

    def _repeats(self) -> list[Setting]:
        """The settings on which the answer rests, with the least measured first."""
        assert self.simplest
        if self._campaign.cache.spec.noise == 0:
            return []
        count, noise = self.changes(self.simplest.setting), self._evidence.noise
        rivals = [
            each
            for each in self._sound
            if self.changes(each.setting) < count
            and each.loss - HOPELESS_SDS * noise / math.sqrt(len(each.ids)) <= self._bar
        ]
        chosen = sorted([self.simplest, self._best, *rivals[:1]], key=lambda m: len(m.ids))
        return [legal for each in chosen for legal in self._legal(each.setting)]

    def _kind(self, setting: Setting) -> bytes:
        """The same for settings that change the same knobs, and make the same choices."""
        knobs = changed_knobs(self._campaign.moves, setting)
        return knobs.tobytes() + key_of(setting[self._campaign.space.is_choice])

    def _first_legal(self, ranked: list[Measured]) -> Measured | None:
        found = (m._replace(setting=x) for m in ranked for x in self._legal(m.setting))
        return next(found, None)

    def _legal(self, setting: Setting) -> Iterator[Setting]:
        return if_legal(self._campaign, setting, self._context)
