"""What makes a setting legal, beyond the bounds, the grids and the linear constraints."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._util import checks
from . import candidates
from .linear import READ_BACK, LinearConstraints
from .moves import Moves
from .rules import Rules
from .space import Point, Setting, Settings

Mask = NDArray[np.bool_]


class Restrictions:
    """The options `rules`, `when`, `candidates` and `max_changes`.

    Attributes:
        columns: The option `candidates` as plain data that any later space can read; or None.
        settings: The candidates that are legal. It is empty without that option.
        knobs: As the core sees them.
        warnings: What the user may not expect of these options.
    """

    def __init__(self, moves: Moves, linear: LinearConstraints, options: Any) -> None:
        self._space = space = moves.space
        self.knobs = [_knob(moves, index) for index in range(space.dim)]
        self._x0 = None if moves.x0 is None else space.snap(moves.x0)
        self.warnings: list[str] = []
        self.rules: Rules | None = None
        if options.rules is not None or options.when is not None:
            self.rules = Rules(space, options.rules, options.when, moves.x0)
        self.max_changes: int | None = None
        if options.max_changes is not None:
            self.max_changes = checks.integer("max_changes", options.max_changes, 1)
            if moves.x0 is None:
                raise ValueError("max_changes needs x0, from which the changes are counted")
        self.columns: Any = None
        self.settings: Settings = np.empty((0, space.dim))
        self.candidates: _core.Candidates | None = None
        if options.candidates is not None:
            self._list(candidates.read(space, options.candidates), linear)
        elif self.rules:
            low, high = space.to_points(np.array(moves.reach(None)))
            for knob, levels in space.unit_levels.items():  # to the last bit, whatever log() does
                low[knob], high[knob] = levels[
                    [np.abs(levels - end[knob]).argmin() for end in (low, high)]
                ]
            whole = _core.Domain(
                lower=low,
                upper=high,
                position=low,
                levels=space.unit_levels,
                periodic=space.periodic,
            )
            self.rules.check_possible(whole, moves.x0)
        if (
            moves.x0 is not None
            and (fault := self.fault(space.snap(moves.x0)))
            and not space.contexts
        ):
            if options.safe:
                raise ValueError(f"a safe run starts at x0, which {fault}")
            self.warnings.append(f"x0 {fault}, so the run starts at the nearest legal setting")

    def __bool__(self) -> bool:
        return bool(self.rules or self.candidates or self.max_changes)

    def at_rest(self, settings: Settings) -> Settings:
        """With each knob that does not count at its resting value."""
        return self.rules.at_rest(settings) if self.rules else settings

    def listed(self, point: Point) -> Setting | None:
        """The candidate at a point, or None. Its contexts mean nothing."""
        row = -1 if self.candidates is None else int(self.candidates.find(point[None])[0])
        return None if row < 0 else self.settings[row].copy()

    def fault(self, setting: Setting) -> str | None:
        """Why a setting may not be suggested, as in "breaks the rule 'a < b'"."""
        cause = next((cause for found, cause in self.flaws(setting[None]) if found[0]), None)
        if not cause and self.max_changes and self._x0 is not None:
            count = ((self.at_rest(setting) != self._x0) & ~self._space.is_context).sum()
            if count > self.max_changes:
                return f"differs from x0 in {count} knobs, and max_changes is {self.max_changes}"
        return cause

    def flaws(self, settings: Settings, asked: Mask | None = None) -> Iterator[tuple[Mask, str]]:
        """Each cause, and the settings that have it. Those that were `asked` may be read back."""
        space = self._space
        if asked is not None:
            settings = np.where(asked, space.wrapped(space.snap(settings)), settings)
        if self.rules:
            broken = self.rules.broken(settings)
            for row in (
                np.flatnonzero((broken >= 0) & asked.all(axis=1)) if asked is not None else ()
            ):
                nudges = np.diag(READ_BACK * space.slopes(settings[row]))[space.steps == 0]
                near = settings[row] + np.vstack([nudges, -nudges])
                broken[row] = -1 if (self.rules.broken(near) < 0).any() else broken[row]
            for number in np.unique(broken[broken >= 0]).tolist():
                yield broken == number, f"breaks {self.rules.name(number)}"
        if self.candidates:
            points = space.to_points(self.at_rest(settings)).clip(-1e3, 1e3)
            unlisted = self.candidates.find(points) < 0
            for row in np.flatnonzero(unlisted & asked.all(axis=1)) if asked is not None else ():
                unlisted[row] = not self._is_near_candidate(self.at_rest(settings[row]))
            yield unlisted, "is not among the candidates"

    def _is_near_candidate(self, setting: Setting) -> bool:
        space, near = self._space, self.settings
        slack = READ_BACK * space.slopes(setting) * (space.steps == 0)
        for knob in np.flatnonzero(~space.is_context & ~space.is_fixed):
            near = near[np.abs(near[:, knob] - setting[knob]) <= slack[knob]]
        return len(near) > 0

    def _list(self, settings: Settings, linear: LinearConstraints) -> None:
        space = self._space
        self.columns = candidates.columns(space, settings)
        if linear.involves[space.contexts].any():
            raise ValueError("with candidates, write a constraint on a Context in rules")
        snapped = space.wrapped(space.snap(settings))
        rounding = np.finfo(np.float32).eps * np.abs(settings)
        slack = np.clip(rounding, 1e-9 * space.steps, 1e-3 * space.steps)
        on_grid = np.abs(space.turned(snapped, settings) - settings) <= slack
        tests = {
            "lie outside the bounds": ((space.low <= settings) & (settings <= space.high)).all(
                axis=1
            ),
            "lie between a knob's legal values": on_grid.all(axis=1),
        }
        if unfit := {cause: kept for cause, kept in tests.items() if not kept.all()}:
            cause, kept = next(iter(unfit.items()))
            self.warnings.append(
                f"{np.count_nonzero(~kept)} of the candidates {cause}, and are left out; the first "
                f"is row {np.argmin(kept)}"
            )
        settings = self.at_rest(snapped)
        tests["break linear_constraints"] = linear.holds(settings, measured=False)
        if self.rules and not self.rules.reads_context:
            tests["break the rules"] = self.rules.broken(settings) < 0
        if self.max_changes:
            changes = np.count_nonzero((settings != self._x0) & ~space.is_context, axis=1)
            tests["differ from x0 in more than max_changes"] = changes <= self.max_changes
        if not (legal := np.all(list(tests.values()), axis=0)).any():
            causes = [
                f"{np.count_nonzero(~k)} {cause}" for cause, k in tests.items() if not k.all()
            ]
            raise ValueError(f"none of the {len(legal)} candidates is legal: {', '.join(causes)}")
        self.settings = settings if legal.all() else settings[legal]
        self.candidates = _core.Candidates(self.knobs, space.to_points(self.settings))


def _knob(moves: Moves, index: int) -> _core.Knob:
    space, axis = moves.space, moves.space.axes[index]
    is_context = bool(space.is_context[index])
    is_free = not (is_context or space.is_fixed[index] or moves.max_step[index] == 0)
    levels = space.unit_levels.get(index, np.empty(0))
    gaps = np.diff(levels) if len(levels) else np.zeros(1)
    few = levels.tolist() if axis.count <= _core.few_values else []
    kind = space.choices[index], is_context, is_free, gaps.min(), gaps.max(), axis.period > 0
    return _core.Knob(axis.label, *kind, few, axis.descriptors)
