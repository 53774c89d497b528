"""Linear constraints on the knobs, in the user's units."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._util import checks
from .._util.checks import Array
from .simplex import least_change
from .space import Point, Setting, Settings, Space

MAX_LINEAR = 500
ROUNDING = 1e-13  # of the sum of a constraint's terms' sizes
READ_BACK = 0.01  # of a range: by this much a measured setting may miss a bound or a constraint
FORM = '(coefficients, "<=" or ">=" or "==", number)'


class LinearConstraints:
    """least <= matrix @ setting <= most. With none, the matrix has no rows."""

    def __init__(self, space: Space, constraints: Any = None) -> None:
        constraints = [] if constraints is None else constraints
        if isinstance(constraints, str) or not isinstance(constraints, Sequence):
            raise checks.refuse("linear_constraints", constraints, f"a list of {FORM}")
        if len(constraints) > MAX_LINEAR:
            raise ValueError(
                f"got {len(constraints)} linear constraints; the limit is {MAX_LINEAR}"
            )
        rows = [_parse(space, f"linear_constraints[{i}]", c) for i, c in enumerate(constraints)]
        table = np.array(rows).reshape(-1, space.dim + 2)
        self.space, self.count = space, len(rows)
        self.matrix, self.least, self.most = table[:, :-2], table[:, -2], table[:, -1]
        self.equal = self.least == self.most
        self.involves = np.asarray(self.matrix.any(axis=0))
        terms = np.abs(self.matrix) * space.width
        self._allowance = READ_BACK * np.where(self.equal, terms.sum(axis=1), terms.max(axis=1))
        self.example: Array | None = None  # a legal setting, once one has been found

    def excess(self, settings: Settings) -> Array:
        """Per constraint: above 0 if the sum is too high, and below if too low."""
        sums = settings @ self.matrix.T
        return np.asarray(sums - np.minimum(np.maximum(sums, self.least), self.most))

    def rounding(self, settings: Settings) -> Array:
        sizes = np.abs(settings) + 1e-20 * self.space.width
        return np.asarray(ROUNDING * (sizes @ np.abs(self.matrix).T))

    def holds(self, settings: Settings, measured: bool = False) -> NDArray[np.bool_]:
        """Whether settings meet them all. If `measured`, they may be rounded or read back."""
        slack = 10 * self.rounding(settings) + measured * self._allowance
        return np.asarray((np.abs(self.excess(settings)) <= slack).all(axis=-1))

    def project(self, target: Setting, low: Setting, high: Setting, prices: Array) -> Array | None:
        """The cheapest change that meets them within a box, whatever the grids; None if none does.

        Where a real knob allows it, the result lies far enough inside an inequality that no order
        of summing can round it out.
        """
        start: Setting = np.minimum(np.maximum(target, low), high)
        if not self.count:
            return start
        roomy = self.matrix[:, (self.space.steps == 0) & (low < high)].any(axis=1) & ~self.equal
        for strict in (roomy, np.zeros_like(roomy)) if roomy.any() else (roomy,):
            setting = start
            for _ in range(5):  # a later round mends the rounding of the one before
                rounding = self.rounding(setting)
                if (np.abs(self.excess(setting)) <= rounding * ~strict).all():
                    return setting
                moved = self._move(setting, low, high, prices, rounding * strict)
                if moved is None:
                    break
                setting = moved
        return None

    def scatter(
        self, setting: Setting, low: Setting, high: Setting, rng: np.random.Generator
    ) -> Array:
        """Takes a random setting in, or nearly, without piling such settings up on the faces."""
        directions = self.matrix * (high - low) ** 2
        lengths = np.maximum((directions * self.matrix).sum(axis=1), 1e-300)
        for _ in range(20 + 5 * self.count):
            excess = self.excess(setting)
            row = int(np.argmax(np.abs(excess) / np.sqrt(lengths)))
            if abs(excess[row]) <= self.rounding(setting)[row]:
                break
            past = 1 if self.equal[row] else 1 + rng.random()
            setting = setting - past * excess[row] * (directions[row] / lengths[row])
            setting = np.clip(low + np.abs(setting - low), low, high)
        return setting

    def penalty(self, stiffness: float, near: Setting) -> _core.Term:
        """Grows with the distance outside, as measured in the unit cube around a setting."""
        space = self.space
        lengths = np.linalg.norm(self.matrix * space.slopes(near), axis=1)

        def evaluate(point: Point, with_gradient: bool) -> Array:
            setting = space.unsnapped(point)
            outside = self.excess(setting) / lengths
            damped = np.arcsinh(outside)  # a log-scaled knob's excess grows exponentially
            value = np.array([stiffness * (damped @ damped)])
            if not with_gradient:
                return value
            pulls = 2 * stiffness * damped / (np.hypot(1, outside) * lengths)
            return np.concatenate([value, pulls @ self.matrix * space.slopes(setting)])

        return _core.Term(evaluate, space.dim)

    def _move(
        self, setting: Setting, low: Setting, high: Setting, prices: Array, inward: Array
    ) -> Array | None:
        width, sums = self.space.width, self.matrix @ setting
        scaled = self.matrix * width
        sizes = np.abs(scaled).max(axis=1)
        least, most = (self.least - sums + inward) / sizes, (self.most - sums - inward) / sizes
        down, up = (setting - low) / width, (high - setting) / width
        slack = self.rounding(setting) / (4 * sizes)
        change = least_change(scaled / sizes[:, None], least, most, down, up, prices * width, slack)
        if change is None:
            return None
        moved = np.clip(setting + change * width, low, high)
        return np.where(change >= up, high, np.where(change <= -down, low, moved))


def _parse(space: Space, name: str, constraint: Any) -> Array:
    """The coefficients, followed by the least and the most that their sum may be."""
    if not isinstance(constraint, tuple | list) or len(constraint) != 3:
        raise checks.refuse(name, constraint, FORM)
    given, relation, bound = constraint
    if not isinstance(relation, str) or relation not in ("<=", ">=", "=="):
        raise checks.refuse(name, constraint, FORM)
    bound = checks.finite(f"the bound of {name}", bound)
    if not isinstance(given, Mapping):
        if space.named or checks.array(name, given).shape != (space.dim,):
            form = "a dict by name" if space.named else f"a list of {space.dim} numbers"
            raise checks.refuse(f"the first part of {name}", given, form)
        given = dict(enumerate(given))
    row = np.zeros(space.dim)
    for key, coefficient in given.items():
        row[space.position(key)] = checks.finite(f"the coefficient {key!r} of {name}", coefficient)
    for knob in np.flatnonzero(space.is_choice & (row != 0))[:1]:
        raise ValueError(f"{name} involves {space.axes[knob].label}, a Choice, which has no size")
    for knob in (each for each in space.periodic if row[each]):
        raise ValueError(f"{name} involves {space.axes[knob].label}, which is periodic; use rules")
    if not row[~space.is_context].any():
        raise ValueError(f"{name} involves no knob")
    row = np.append(row, [-math.inf if relation == "<=" else bound] * 2)
    row[-1] = math.inf if relation == ">=" else bound
    # A power of two changes no rounding, and keeps the products in range.
    return np.ldexp(row, -math.frexp(np.abs(row[:-2]).max())[1])
