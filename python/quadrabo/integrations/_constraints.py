"""The constraints that stand for those of an Optuna study.

Optuna counts a level of 0 as met, and so too a constraint that a trial does not set. Many studies
therefore report nothing but violations. A model of those levels alone would never see a setting
that is clearly allowed, so it gets them with a gap between the met and the broken.
"""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

MAX_MODELLED = 64  # constraints with a model of their own. The rest share one
REST = "the rest"  # Optuna's names get quotes, so none can be this one
GAP = 0.3  # on each side of 0, in typical violations
FIRST = 4  # the violations that decide what is typical
FEW = 3  # trials that may leave out a graded constraint before a level is guessed for them


@dataclass
class _Constraint:
    reports: int = 0  # by complete trials
    touches: bool = False  # it has been exactly 0
    met: float | None = None  # its first finite level below 0
    violations: list[float] = field(default_factory=list)

    def note(self, level: float, complete: bool) -> None:
        self.reports += complete
        self.touches |= level == 0
        if self.met is None and -math.inf < level < 0:
            self.met = level
        if 0 < level < math.inf and len(self.violations) < FIRST:
            self.violations.append(level)

    @property
    def typical(self) -> float:
        return statistics.median(self.violations or [abs(self.met or 1)])

    @property
    def unit(self) -> float:
        """Infinite for a mere flag, whose size says nothing."""
        return self.typical if len(set(self.violations)) > 1 else math.inf

    def graded(self, level: float | None) -> float:
        if level is None or level == -math.inf:
            return self.met or -self.typical
        return level if level < math.inf else self.typical

    def with_gap(self, level: float | None) -> float:
        if level is None or level <= 0:
            return -GAP
        return GAP + math.asinh((level if level < math.inf else self.typical) / self.unit)


class Constraints:
    def __init__(self) -> None:
        self._known: dict[str, _Constraint] = {}
        self._complete = 0
        self._outcomes: list[dict[str, float]] = []  # the first two different ones

    def note(self, trial: Any, complete: bool) -> None:
        self._complete += complete
        for name, level in (told := trial.constraints).items():
            self._known.setdefault(name, _Constraint()).note(level, complete)
        broken = {name: level for name, level in told.items() if not level <= 0}
        if complete and len(self._outcomes) < 2 and broken not in self._outcomes:
            self._outcomes.append(broken)

    @property
    def is_blind(self) -> bool:
        """Whether all trials broke them alike, so that nothing says where they might be met."""
        return self._complete > 1 and len(self._outcomes) == 1 and bool(self._outcomes[0])

    def layout(self) -> dict[str, object]:
        """By each model's name, what decides the levels that it gets, of earlier trials too."""
        layout: dict[str, object] = {}
        for name, each in self._known.items():
            if len(layout) == MAX_MODELLED:
                return layout | {REST: None}
            layout[repr(name)] = (self._guesses(each), self._is_graded(each) or each.unit)
        return layout

    def levels(self, trial: Any, complete: bool) -> dict[str, float]:
        """A trial that ended early may not have got as far as setting them, so has NaN there."""
        told, levels = trial.constraints, dict.fromkeys(self.layout(), math.nan)
        for name, each in self._known.items():
            level = told.get(name)
            if repr(name) not in levels:
                if complete or (level or 0) > 0:
                    levels[REST] = max(each.with_gap(level), levels[REST])  # which drops a NaN
            elif level is not None or (complete and self._guesses(each)):
                levels[repr(name)] = (each.graded if self._is_graded(each) else each.with_gap)(
                    level
                )
        return levels

    def _guesses(self, each: _Constraint) -> bool:
        """A wrong guess blurs a sharp limit, but with none, those trials cannot be the best."""
        return not self._is_graded(each) or self._complete - each.reports > FEW

    def _is_graded(self, each: _Constraint) -> bool:
        """Whether its levels also tell how well it is met."""
        return each.met is not None or (each.reports == self._complete and not each.touches)
