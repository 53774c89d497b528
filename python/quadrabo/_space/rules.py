"""The options `rules` and `when`."""

from collections.abc import Mapping
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._util import checks
from .expressions import Expression, Symbols
from .space import Setting, Settings, Space

MAX_RULES = 500


class Rules:
    """A knob that does not count rests at its value in `x0`, or else at its first."""

    def __init__(self, space: Space, rules: Any, when: Any, x0: Setting | None) -> None:
        self._space, symbols = space, Symbols()
        self._rest = (space.low if x0 is None else space.snap(x0)).clip(space.low, space.high)
        listed = _listed(rules)
        self._functions = [rule for rule in listed if callable(rule)]
        self._expressions = [
            Expression(f"rules[{index}]", rule, space, symbols)
            for index, rule in enumerate(listed)
            if not callable(rule)
        ]
        self.conditions = _conditions(space, when, symbols)
        self.reads_context = bool(space.contexts) and (
            bool(self._functions)
            or any(
                e.knobs & {*space.contexts} for e in [*self._expressions, *self.conditions.values()]
            )
        )
        codes = [[symbols.code(choice) for choice in axis.choices] for axis in space.axes]
        rest, rest_point = self._rest.tolist(), space.to_points(self._rest).tolist()
        self.native = _core.Rules(
            [_units(space, knob, codes[knob]) for knob in range(space.dim)],
            codes,
            [expression.nodes for expression in self._expressions],
            [
                (i, each.nodes, rest_point[i], codes[i][int(rest[i])] if codes[i] else rest[i])
                for i, each in self.conditions.items()
            ],
            partial(_keeps, space, self._functions) if self._functions else None,
        )

    def resting(self, settings: Settings) -> NDArray[np.bool_]:
        """Which knobs do not count. Works on one setting or many."""
        return self.native.judge(np.atleast_2d(settings))[1].reshape(settings.shape)

    def at_rest(self, settings: Settings) -> Settings:
        return (
            np.where(self.resting(settings), self._rest, settings) if self.conditions else settings
        )

    def broken(self, settings: Settings, functions: bool = True) -> NDArray[np.int32]:
        """Per setting: the number of the first rule that it breaks, or -1."""
        found = self.native.judge(settings)[0]
        for row in np.flatnonzero(found < 0).tolist() if functions and self._functions else ():
            if not _keeps(self._space, self._functions, self.at_rest(settings[row])):
                found[row] = len(self._expressions)
        return found

    def name(self, number: int) -> str:
        texts = [f"the rule {expression.text!r}" for expression in self._expressions]
        return [*texts, "the function in rules"][number]

    def check_possible(self, whole: _core.Domain, known: Setting | None) -> None:
        """Raises if no setting is found that keeps them all. `known` may be one."""
        if self.native.find_examples(whole) or (
            known is not None and self.broken(known[None])[0] < 0
        ):
            return
        random = np.random.default_rng(0).random((2000, self._space.dim))
        settings = np.array([self._space.from_unit(point) for point in random])
        for expression in self._expressions:
            if (Rules(self._space, [expression.text], None, None).broken(settings) >= 0).all():
                cause = f"none was found that keeps {expression.text!r}"
                if "==" in expression.text and not self._space.steps[[*expression.knobs]].all():
                    cause += "; an equality of Real knobs belongs in linear_constraints"
                break
        else:
            cause = "none was found that keeps them all at once"
        raise ValueError(f"rules leave no legal setting: {cause}")


def _listed(rules: Any) -> list[Any]:
    if isinstance(rules, str) or callable(rules):
        return [rules]
    if not isinstance(rules, list | tuple | None):
        raise checks.refuse("rules", rules, 'a list of rules, such as ["width * height <= 1024"]')
    if len(rules or ()) > MAX_RULES:
        raise ValueError(f"got {len(rules or ())} rules; the limit is {MAX_RULES}")
    return list(rules or ())


def _conditions(space: Space, when: Any, symbols: Symbols) -> dict[int, Expression]:
    """By the knob's position. Each comes after those of the knobs that it reads."""
    if not isinstance(when, Mapping | None):
        raise checks.refuse("when", when, """rules by knob, such as {"level": "codec == 'zstd'"}""")
    found = {}
    for key, text in (when or {}).items():
        if space.is_context[knob := space.position(key)]:
            raise ValueError(f"when names {space.axes[knob].label}, a Context, which always counts")
        found[knob] = Expression(f"when[{key!r}]", text, space, symbols)
    try:
        order = [*TopologicalSorter({i: sorted(e.knobs) for i, e in found.items()}).static_order()]
    except CycleError as error:
        names = list(dict.fromkeys(space.keys[knob] for knob in error.args[1]))
        raise ValueError(
            f"when goes in a circle: whether {names} count depends on themselves"
        ) from None
    return {knob: found[knob] for knob in order if knob in found}


def _units(space: Space, knob: int, codes: list[float]) -> _core.Units:
    axis, levels, values = space.axes[knob], [], []
    if knob in space.levels:
        levels, values = space.unit_levels[knob].tolist(), space.levels[knob].tolist()
    elif space.is_fixed[knob]:
        levels, values = [0.0], [axis.low]
    values = [codes[int(value)] for value in values] if codes else values
    return _core.Units(axis.low, axis.high, axis.log, axis.period > 0, axis.step, levels, values)


def _keeps(space: Space, functions: list[Any], setting: Setting) -> bool:
    for function in functions:
        if not isinstance(verdict := function(space.to_x(setting)), bool | np.bool_):
            raise checks.refuse("the result of a function in rules", verdict, "True or False")
        if not verdict:
            return False
    return True
