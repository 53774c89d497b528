"""A model of the system that is code, and the rows that are taken from it."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._propose.region import StepRegion
from .._record.goals import Goals
from .._record.rows import READING
from .._space.space import Settings
from .._util import checks
from .._util.checks import Array
from .parts import Parts

ROUNDS = 10
QUIET_SECONDS = 2.0  # before any progress is shown, and between its lines where those stay
HOPELESS_CALLS = 200  # if all of them raise


@dataclass(frozen=True)
class Simulator:
    """A model of your system, as a source for the option `prior`. It may be quite wrong.

    It is sampled once, when the option is given, and only its rows are kept.

    Args:
        model: A function that takes `x` and returns what `tell` takes: a number, or a dict of
            readings, which may leave some out. It may raise or return NaN in places.
        calls: How often it is called at most, from 10 to 5,000.
    """

    model: Callable[[Any], Any]
    calls: int = 2000

    def __post_init__(self) -> None:
        if not callable(self.model):
            raise checks.refuse("the model of a Simulator", self.model, "a function of x")
        checks.integer("calls", self.calls, 10, _core.most_source_rows)


def sample(simulator: Simulator, name: str, parts: Parts) -> tuple[Settings, dict[str, Array]]:
    """Legal settings, whatever the step limits, and the readings there with NaN for none."""
    space, goals = parts.space, parts.history.goals
    settings, results, seen = list[Array](), list[dict[str, float]](), set[bytes]()
    progress, errors = _Progress(name, simulator.calls), list[Exception]()
    for setting in _design(simulator.calls, parts, settings, results):
        if len(errors) == len(results) >= HOPELESS_CALLS:
            break
        if setting.tobytes() in seen:
            continue
        seen.add(setting.tobytes())
        settings.append(setting)
        try:
            reply = simulator.model(space.to_x(setting))
        except Exception as error:
            reply = None
            errors.append(errors[0] if errors else error)
        results.append(_readings(name, goals, reply))
        progress.show(len(results))
    progress.end()
    names = dict.fromkeys(key for result in results for key in result)
    columns = {key: np.array([result.get(key, math.nan) for result in results]) for key in names}
    if not any(np.isfinite(column).any() for column in columns.values()):
        cause = f": it raised {errors[0]!r}" if errors else ""
        raise ValueError(f"the prior {name} gave no result in {len(results)} calls{cause}") from (
            errors[0] if errors else None
        )
    return np.array(settings), columns


def _design(
    calls: int, parts: Parts, settings: list[Array], results: list[dict[str, float]]
) -> Iterator[Array]:
    """Each round goes by the rows so far, to which the caller adds. A short list is taken whole."""
    space, listed = parts.space, parts.history.restrictions.settings
    if 0 < len(listed) <= calls and not space.contexts:
        yield from listed
        return
    contexts = np.array([space.low, space.high])[:, space.contexts]
    region = StepRegion(parts.cache, parts.moves, None, contexts)
    ends = np.delete(np.linspace(0, calls, ROUNDS + 1).astype(int), 1)  # the first is twice as long
    for size in np.diff(ends):
        points = parts.cache.points(np.reshape(settings, (-1, space.dim)))
        ranks, plan = _ranks(parts.history.goals, results), parts.cache.plan.native
        design = _core.simulator_design(plan, region.free, points, ranks, size, parts.options.seed)
        yield from map(region.setting, design)


def _readings(name: str, goals: Goals, reply: Any) -> dict[str, float]:
    named = reply if isinstance(reply, Mapping) else {goals.first: reply}
    return {
        str(key): checks.number(
            f"the reading {key!r} of the prior {name}", item[0] if isinstance(item, tuple) else item
        )
        for key, item in named.items()
        if item is not None and not (key == "note" and isinstance(item, str))
    }


def _ranks(goals: Goals, results: list[dict[str, float]]) -> Array:
    """Lower for a better row. One that breaks a limit comes after all others."""
    values = np.full((len(results), len(goals.objectives)), np.nan)
    broken = np.zeros(len(results), bool)
    for row, result in enumerate(results):
        values[row] = [sign * result.get(name, math.nan) for name, sign in goals.objectives.items()]
        if goals.formula and result.keys() >= {*goals.sources}:
            values[row] = goals.sign * goals.value({(READING, n): v for n, v in result.items()})
        broken[row] = any(
            not low <= result[n] <= high for n, (low, high) in goals.limits.items() if n in result
        )
    ranks = np.where(np.isfinite(values), values.argsort(axis=0).argsort(axis=0), np.nan)
    return np.asarray(np.fmin.reduce(ranks, axis=1) + broken * len(results))


class _Progress:
    """On standard error, once the calls have taken a while."""

    def __init__(self, name: str, total: int) -> None:
        self._name, self._total, self._shown = name, total, False
        self._start = time.monotonic()
        self._next = self._start + QUIET_SECONDS
        self._in_place = sys.stderr is not None and sys.stderr.isatty()

    def show(self, done: int) -> None:
        if (now := time.monotonic()) < self._next or sys.stderr is None:
            return
        whole = (spent := now - self._start) * self._total / done
        line = f"sampling {self._name}: {done} of {self._total} calls, {whole - spent:.0f} s left"
        print(
            f"\r{line}  " if self._in_place else line,
            end="" if self._in_place else "\n",
            file=sys.stderr,
            flush=True,
        )
        self._shown, self._next = (
            True,
            now + (0.2 if self._in_place else max(QUIET_SECONDS, whole / 20)),
        )

    def end(self) -> None:
        if self._shown and self._in_place:
            print(file=sys.stderr)
