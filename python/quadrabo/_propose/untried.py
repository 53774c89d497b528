"""Where only finitely many settings are legal: finding one that has not been used."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, tee

import numpy as np

from .. import _core
from .._record.history import History
from .._record.rows import DISCARDED
from .._space.repair import Box, legal_settings
from .._space.space import Point, Setting, Settings
from .._util.checks import Array
from .detour import legal_route
from .region import StepRegion
from .step import Step

SHORTLIST = 24  # unused settings near the policy's choice, among which the model picks
EXHAUSTED = "every legal setting has been tried, and with noise=0 none is repeated"
NEARBY = 72  # settings that are looked through for those


class SpaceExhausted(ValueError):
    """With noise=0, too few settings are left that have not been tried."""


def _keys(settings: Settings) -> list[bytes]:
    rows = np.ascontiguousarray(settings + 0.0)
    return list(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist())


class Tried:
    """The settings of the trials that have ended."""

    def __init__(self, history: History) -> None:
        self._history, self._read = history, 0
        self._generation = history.generation
        self._keys: set[bytes] = set()

    def keys(self) -> set[bytes]:
        history, space = self._history, self._history.space
        if self._generation != history.generation:
            self._keys, self._read, self._generation = set(), 0, history.generation
        ids = history.told[self._read :]
        ids = ids[history.rows["state"][ids] != DISCARDED]
        settings = history.restrictions.at_rest(history.rows["setting"][ids])
        as_asked = history.as_asked(ids)
        snapped = space.snap(settings)
        # A read-back stands for the grid value that is nearest; an observation, only if it is that.
        near = np.abs(settings - snapped) <= space.steps * np.where(as_asked, 0.5, 1e-6)
        fixed = as_asked & space.is_fixed
        self._keys.update(
            _keys(np.where(fixed, space.low, np.where(near, space.wrapped(snapped), settings)))
        )
        self._read = len(history.told)
        return self._keys


def count_new(settings: Settings, tried: Tried | None) -> int:
    return len(set(_keys(settings)) - (tried.keys() if tried else set()))


class Unused:
    """Avoids the settings that are in flight. It bars those in `tried` if `strict`.

    Otherwise the core has weighed a repeat, and only the search near a wish prefers new settings.
    """

    def __init__(self, step: Step, in_flight: Settings, tried: Tried | None, strict: bool) -> None:
        self._step, self._strict = step, strict
        self._in_flight = Counter(_keys(in_flight))
        self._tried = tried.keys() if tried else set()

    def __contains__(self, setting: Setting) -> bool:
        flying = (setting + 0.0).tobytes() in self._in_flight
        return not flying and (not self._strict or self._is_new(setting))

    def _is_new(self, setting: Setting) -> bool:
        return (setting + 0.0).tobytes() not in self._tried

    def near(self, wish: Setting, modelled: bool) -> Array:
        step = self._step
        if step.region.restrictions or step.space.periodic:
            return self._found_by_core(wish)
        count = SHORTLIST if modelled and not step.moves.has_cost else 1
        nearby, spare = tee(islice(self._within(wish, (step.region.low, step.region.high)), NEARBY))
        if found := list(islice(filter(self._is_new, nearby), count)) or list(islice(spare, count)):
            points = step.cache.points(np.array(found))
            terms = [_core.lower_confidence_bound(step.model, 1.0, 1.0), *step.penalties]
            return found[int(np.argmin(sum(term.evaluate(points) for term in terms)))]
        if self._strict:
            return self._on_the_way()
        # Measuring again tells something when there is noise, so share the repeats out evenly.
        settings = legal_settings(step.region.linear, wish, (step.region.low, step.region.high))
        return min(settings, key=lambda setting: self._in_flight[(setting + 0.0).tobytes()])

    def _found_by_core(self, wish: Setting) -> Array:
        step, point = self._step, self._step.cache.points(wish)

        def first(search: Step, is_open: Callable[[Setting], bool]) -> Point | None:
            return search.searcher().unused(point, lambda x: not is_open(search.setting(x)))

        def is_fresh(setting: Setting) -> bool:
            return setting in self and self._is_new(setting)

        if (found := first(step, is_fresh)) is not None:
            return step.setting(found)
        if not self._strict:
            found = first(step, self.__contains__) if self._tried else None
            return wish if found is None else step.setting(found)
        if step.position is not None and step.moves.limited:
            box = tuple(self._without_step_limits())
            region = StepRegion(
                step.cache, step.moves, None, step.region.low[step.space.contexts], box
            )
            if (found := first(replace(step, region=region), is_fresh)) is not None:
                with suppress(ValueError):
                    return legal_route(
                        step.cache, step.moves, step.position, region.setting(found)
                    )[0]
        raise SpaceExhausted(EXHAUSTED)

    def _without_step_limits(self) -> Array:
        step = self._step
        held = (step.moves.max_step == 0) | step.space.is_context
        return np.where(held, [step.region.low, step.region.high], step.moves.reach(None))

    def _within(self, wish: Setting, box: Box) -> Iterator[Array]:
        return filter(self.__contains__, legal_settings(self._step.region.linear, wish, box))

    def _on_the_way(self) -> Array:
        """When max_step hides all untried settings, a repeat that leads toward the nearest."""
        step = self._step
        if step.position is not None and step.moves.limited:
            low, high = self._without_step_limits()
            here = step.setting(step.here)
            for goal in self._within(here, (low, high)):
                setting = step.setting(step.cache.points(goal))
                if not np.array_equal(setting, here):
                    return setting
        raise SpaceExhausted(EXHAUSTED)
