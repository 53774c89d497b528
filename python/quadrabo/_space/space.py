"""The three forms that the knobs' values take, and the ways between them.

x        as the user sees them: a dict by name, or an array
Setting  (dim,): one number per knob, in the user's units; for a choice, its index
Point    (dim,): the same in the unit cube, where the core works

Settings and Points are (n, dim), or where a function says so, one or many.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .._util import checks
from .._util.checks import Array
from .axis import MAX_LEVELS, Axis, make_axis
from .knobs import Context

MAX_KNOBS = 500
Setting = Array
Settings = Array
Point = Array
Points = Array
SpaceLike = Mapping[str, Any] | Sequence[Any] | Array


class Past(NamedTuple):
    """What is remembered of a knob that has been changed."""

    since: int = 0  # the first trial that was asked for after the change
    removed: bool = False  # it is then fixed, and an `x` may leave it out
    retired: tuple[Any, ...] = ()  # values that it has had, and that are no longer choices
    ranged: tuple[float, float] | None = None  # all that its bounds used to cover
    log: bool = False  # whether it used to be log-scaled


class Space:
    def __init__(self, knobs: SpaceLike, past: Mapping[Any, Past] | None = None) -> None:
        if isinstance(knobs, str) or not isinstance(knobs, Mapping | Sequence | np.ndarray):
            raise checks.refuse("the space", knobs, "a list of bounds, or a dict of them by name")
        if not 1 <= len(knobs) <= MAX_KNOBS:
            raise ValueError(f"the space has {len(knobs)} knobs; expected 1 to {MAX_KNOBS}")
        self.named = isinstance(knobs, Mapping)
        items = list(knobs.items() if isinstance(knobs, Mapping) else enumerate(knobs))
        self.keys: list[Any] = [key for key, _ in items]
        if self.named and not all(isinstance(key, str) for key in self.keys):
            raise checks.refuse("the list of the knobs' names", self.keys, "strings")
        self.past = {key: Past(*each) for key, each in (past or {}).items()}
        pasts = [self.past.get(key, Past()) for key in self.keys]
        self.axes = [
            make_axis(knob, f"knob {key!r}", before.retired)
            for (key, knob), before in zip(items, pasts, strict=True)
        ]
        self.dim = len(self.axes)
        self._positions = {key: index for index, key in enumerate(self.keys)}

        self.low = np.array([axis.low for axis in self.axes], dtype=float)
        self.high = np.array([axis.high for axis in self.axes], dtype=float)
        self.steps = np.array([axis.step for axis in self.axes], dtype=float)
        self.choices = [len(axis.choices) for axis in self.axes]
        self.is_choice = np.array(self.choices) > 0
        self.is_context = np.array([isinstance(axis.knob, Context) for axis in self.axes])
        self.is_fixed = self.low == self.high
        self.contexts: list[int] = np.flatnonzero(self.is_context).tolist()
        self.periodic = [i for i, axis in enumerate(self.axes) if axis.period]
        self.since = np.array([before.since for before in pasts])
        self.removed = {
            key: axis.to_value(axis.low)
            for key, axis, before in zip(self.keys, self.axes, pasts, strict=True)
            if before.removed
        }
        self.plain = not self.named and not self.is_choice.any()  # an x is its setting
        numeric = all(_is_number(choice) for axis in self.axes for choice in axis.choices)
        self._dtype = float if numeric else object

        # The unit cube spans the bounds, and also retired choices and a fixed knob's former range.
        frames = [_frame(axis, before) for axis, before in zip(self.axes, pasts, strict=True)]
        self.base, top, logs = np.array(frames, dtype=float).T.copy()
        self.is_blank = self.base == top  # it has only ever been fixed, so the models ignore it
        self.has_blank = bool(self.is_blank.any())
        self._logs = np.flatnonzero(logs * ~self.is_blank).tolist()
        self.growth = np.zeros(self.dim)  # log(top / base) of a log-scaled knob
        self.growth[self._logs] = np.log(top[self._logs] / self.base[self._logs])
        # A blank knob gets a sliver, so that any other value of it lies far outside the cube.
        self.width = np.where(self.is_blank, 1e-6 * np.maximum(np.abs(top), 1), top - self.base)
        # All that the bounds have ever covered.
        former = np.array([before.ranged or (np.inf, -np.inf) for before in pasts]).T
        self.ever = np.minimum(self.low, former[0]), np.maximum(self.high, former[1])

        self.grids = [i for i, axis in enumerate(self.axes) if axis.step and axis.low < axis.high]
        self.levels: dict[int, Array] = {}  # the legal values of discrete knobs
        self.unit_levels: dict[int, Array] = {}
        for i in self.grids:
            if self.axes[i].count <= MAX_LEVELS:
                count, more = self.axes[i].count, bool(self.axes[i].period)  # a turn each way
                self.levels[i] = self.axes[i].level(
                    np.arange(-more * count, (1 + more) * count + more, dtype=float)
                )
                self.unit_levels[i] = self._column_to_unit(i, self.levels[i])

    def knobs(self) -> SpaceLike:
        knobs = [axis.knob for axis in self.axes]
        return dict(zip(self.keys, knobs, strict=True)) if self.named else knobs

    def position(self, key: Any) -> int:
        """Of a knob: by name in a named space, and by index in a listed one."""
        if isinstance(key, str | int | np.integer) and key in self._positions:
            return self._positions[key]
        known = f"one of {self.keys}" if self.named else f"0 to {self.dim - 1}"
        raise ValueError(
            f"there is no knob {key!r}{checks.did_you_mean(key, self.keys)}; expected {known}"
        )

    def to_setting(self, x: Any, name: str = "x") -> Setting:
        values = self._values(x, name)
        numbers = [axis.to_number(v) for axis, v in zip(self.axes, values, strict=True)]
        return self.wrapped(np.array(numbers, float))

    def to_settings(self, xs: Any, name: str = "xs") -> Settings:
        """(n, dim), from one x, from a list of them, or from columns by name."""
        return self.wrapped(self._settings(xs, name))

    def wrapped(self, settings: Settings) -> Settings:
        """With each periodic knob within its bounds. Works on one setting or many."""
        settings = settings.copy() if self.periodic else settings
        for i in self.periodic:
            settings[..., i] = self.axes[i].wrapped(settings[..., i])
        return settings

    def turned(self, settings: Settings, near: Setting) -> Settings:
        """With each periodic knob within half a turn of another setting, whatever the bounds."""
        settings = settings.copy() if self.periodic else settings
        for i in self.periodic:
            period = self.axes[i].period
            settings[..., i] -= period * np.round((settings[..., i] - near[..., i]) / period)
        return settings

    def length(self, first: Setting, second: Setting) -> float:
        """Of a move, in the unit cube."""
        return math.dist(self.to_unit(first), self.to_unit(self.turned(second, first)))

    def to_x(self, setting: Setting) -> Any:
        if self.plain:
            return setting.copy()
        x = self.listed(setting)
        return x if self.named else np.fromiter(x, dtype=self._dtype)

    def remembered(self, x: Any, others: Setting) -> Setting:
        """For an `x` from before a change. A knob that it cannot give is as in `others`."""
        setting = others.copy()
        by_key = self.named or (isinstance(x, dict) and not self.axes[0].offers(x))
        for key, value in dict(x).items() if by_key else enumerate(x if _is_list(x) else [x]):
            with suppress(ValueError):
                setting[self.position(key)] = self.axes[self.position(key)].to_number(value)
        return setting

    def listed(self, setting: Setting) -> Any:
        """An `x` as plain data: a dict, or a list."""
        values = [axis.to_value(n) for axis, n in zip(self.axes, setting.tolist(), strict=True)]
        return dict(zip(self.keys, values, strict=True)) if self.named else values

    def completed(self, x: Any, known: Setting | None, knobs: Iterable[int]) -> Any:
        """A dict `x`, with those of these knobs that it leaves out as they are in `known`."""
        if known is None or not (self.named and hasattr(x, "keys")):
            return x
        return {self.keys[i]: self.axes[i].to_value(float(known[i])) for i in knobs} | dict(x)

    def to_unit(self, settings: Settings) -> Points:
        """Works on one setting or many. What lies outside the bounds lands outside the cube."""
        points: Array = (settings - self.base) / self.width
        for i in self._logs:
            points[..., i] = self._column_to_unit(i, settings[..., i])
        return points

    def to_points(self, settings: Settings) -> Points:
        """The same, with 0 for each knob that the models ignore."""
        points = self.to_unit(settings)
        if self.has_blank:
            points[..., self.is_blank] = 0
        return points

    def from_unit(self, point: Point) -> Setting:
        """The legal setting that is nearest to a point."""
        return self.wrapped(self.snap(self.unsnapped(point))).clip(self.low, self.high)

    def sweep(self, knob: int, count: int) -> Array:
        """All of a knob's choices, or up to `count` of its legal values, evenly spread."""
        if self.is_choice[knob]:
            return np.arange(self.high[knob] + 1)
        diagonal = np.linspace(np.zeros(self.dim), 1, count)
        return np.unique([self.from_unit(point)[knob] for point in diagonal])

    def unsnapped(self, point: Point) -> Setting:
        """The inverse of `to_unit`, for one point."""
        setting: Array = self.base + self.width * point
        for i in self._logs:
            setting[i] = self.base[i] * np.exp(self.growth[i] * point[i])
        return setting

    def slopes(self, setting: Setting) -> Array:
        """How fast each knob changes with its coordinate in the cube."""
        return (
            np.where(self.growth > 0, self.growth * setting, self.width)
            if self._logs
            else self.width
        )

    def snap(self, settings: Settings) -> Settings:
        """With each discrete knob at its nearest legal value. Works on one setting or many."""
        settings = settings.copy()
        for i in self.grids:
            settings[..., i] = self.axes[i].nearest(settings[..., i])
        return settings

    def per_knob(self, name: str, value: Any, default: float) -> Array:
        """An option that is one number or one per knob, each 0 or more. A dict may omit knobs."""
        numbers = np.full(self.dim, default)
        if self.named and isinstance(value, Mapping):
            for key, each in value.items():
                numbers[self.position(key)] = checks.number(f"{name}[{key!r}]", each)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            if self.named or checks.array(name, value).shape != (self.dim,):
                form = "a dict by name" if self.named else f"a list of {self.dim}"
                raise checks.refuse(name, value, f"one number, or {form}")
            numbers[:] = checks.array(name, value)
        elif value is not None:
            numbers[:] = checks.number(name, value)
        for axis, number in zip(self.axes, numbers.tolist(), strict=True):
            if number != default:
                checks.finite(f"{name} of {axis.label}", number, 0)
        return numbers

    def _settings(self, xs: Any, name: str) -> Settings:
        if self.plain:
            xs = checks.array(name, xs)
            if self.removed and xs.ndim and xs.shape[-1] == self.dim - len(self.removed):
                held = np.broadcast_to(
                    self.low[xs.shape[-1] :], (*xs.shape[:-1], len(self.removed))
                )
                xs = np.concatenate([xs, held], axis=-1)
            settings = checks.points(name, xs, self.dim)
            for row, knob in np.argwhere(~np.isfinite(settings))[:1]:
                label = f"knob {knob} in row {row} of {name}"
                raise checks.refuse(label, float(settings[row, knob]), "a finite number")
            return settings
        if self.named and hasattr(xs, "keys"):
            columns = self._in_order(xs, name)
            if self._is_one(columns):
                return self.to_setting(xs, name)[None]
            count = max(len(column) for column in columns if _is_list(column))
            for key in self.removed.keys() - xs.keys():
                columns[self.position(key)] = [self.removed[key]] * count
            if not all(map(_is_list, columns)) or len({len(column) for column in columns}) > 1:
                raise ValueError(f"the columns of {name} differ in length")
        elif isinstance(xs, str) or not isinstance(xs, Iterable):
            raise checks.refuse(name, xs, "a list of points")
        elif (
            0 <= self.dim - len(xs := list(xs)) <= len(self.removed)
            and xs
            and not self.named
            and self._is_one(xs)
        ):
            return self.to_setting(xs, name)[None]
        else:
            rows = [self._values(x, f"row {row} of {name}") for row, x in enumerate(xs)]
            columns = [[row[knob] for row in rows] for knob in range(self.dim)]
        return np.column_stack(
            [axis.to_numbers(column, name) for axis, column in zip(self.axes, columns, strict=True)]
        )

    def _column_to_unit(self, i: int, values: Array) -> Array:
        if not self.growth[i]:
            return np.asarray((values - self.base[i]) / self.width[i])
        return np.asarray(np.log(np.maximum(values / self.base[i], 1e-300)) / self.growth[i])

    def _values(self, x: Any, name: str) -> list[Any]:
        """One per knob, in the space's order."""
        if self.named:
            if not hasattr(x, "keys"):
                raise checks.refuse(name, x, "a dict of the knobs' values")
            return self._in_order(x, name)
        if not _is_list(x) and not isinstance(x, Iterator):
            if self.dim > 1:
                raise checks.refuse(name, x, f"{self.dim} values")
            return [x]
        values = list(x)
        values += [self.removed[key] for key in self.keys[len(values) :] if key in self.removed]
        if len(values) != self.dim:
            raise ValueError(f"{name} has {len(values)} values; expected {self.dim}, one per knob")
        return values

    def _is_one(self, items: list[Any]) -> bool:
        """Whether these are one value per knob, and not lists. A choice may itself be a tuple."""
        return all(
            not _is_list(item) or axis.offers(item)
            for axis, item in zip(self.axes, items, strict=False)
        )

    def _in_order(self, mapping: Any, name: str) -> list[Any]:
        given = list(mapping.keys())
        if given == self.keys:
            return [mapping[key] for key in given]
        for key in given:
            self.position(key)
        if missing := self._positions.keys() - given - self.removed.keys():
            raise ValueError(f"{name} lacks the knobs {sorted(missing, key=self.position)}")
        return [mapping[key] if key in mapping else self.removed[key] for key in self.keys]


def _frame(axis: Axis, past: Past) -> tuple[float, float, bool]:
    if axis.choices:
        return 0, len(axis.choices) - 1, False
    if axis.low < axis.high or past.ranged is None:
        return axis.low, axis.high, axis.log
    return min(past.ranged[0], axis.low), max(past.ranged[1], axis.high), past.log and axis.low > 0


def _is_number(value: Any) -> bool:
    """Whether an array of floats holds it without loss."""
    if isinstance(value, int | np.integer):
        return not isinstance(value, bool) and abs(int(value)) <= 2**53
    return isinstance(value, float | np.floating)


def _is_list(value: Any) -> bool:
    if isinstance(value, str | bytes | Mapping | Set):
        return False
    return isinstance(value, Collection) and getattr(value, "ndim", 1) > 0
