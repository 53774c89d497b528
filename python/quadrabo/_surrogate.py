"""The core's model, kept up to date with the history."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _checks, _core
from ._checks import Array
from ._features import FourierFeatures
from ._history import Ids
from ._kernels import Kernel, assign_kernels, parse_groups
from ._space import Space

# Maps trials that have ended to the points and values that a model takes from them.
Source = Callable[[Ids], tuple[Array, Array]]
FOLLOWED = 64  # trials by which a model may lag behind a snapshot, and still not be rebuilt


@dataclass(frozen=True)
class ModelSpec:
    """What the user has fixed of a model. The defaults leave everything to be learned."""

    choices: list[int]
    groups: list[list[int]] = field(default_factory=list)
    kernel: Kernel | Sequence[Kernel] | None = None
    find_pairs: bool = True
    remainder: bool = True
    warp: bool = True
    noise: float | None = None
    memory: int = 0
    features: FourierFeatures | None = None

    def build(self) -> _core.Model:
        dim = len(self.choices)
        return _core.Model(
            dim,
            self.choices,
            assign_kernels(self.kernel, self.groups, dim, 0.0),
            self.find_pairs,
            self.remainder,
            self.warp,
            self.noise,
            self.memory,
            self.features._native if self.features else None,
        )


def make_spec(
    space: Space,
    kernel: Kernel | Sequence[Kernel] | None,
    groups: Any,
    initial_groups: Any,
    noise: float | None,
    remainder: bool | None,
    features: FourierFeatures | None,
    memory: int | None,
    warp: bool,
) -> ModelSpec:
    """Checks an optimiser's options for its objective's model."""
    noise = None if noise is None else _checks.finite("noise", noise, 0)
    memory = 0 if memory is None else _checks.integer("memory", memory, 10)
    if features is not None:
        if not isinstance(features, FourierFeatures) or features.dim != space.dim:
            raise _checks.refuse("features", features, f"a FourierFeatures with dim={space.dim}")
        if remainder or not (kernel is None and groups is None and initial_groups is None):
            raise ValueError("features takes the place of kernel, groups and remainder")
        if space.is_choice.any():
            raise ValueError("features cannot model a Choice; give kernel and groups instead")
        return ModelSpec(space.choices, noise=noise, memory=memory, features=features)

    parsed = [[knob] for knob in range(space.dim)]
    if groups is not None:
        if initial_groups is not None:
            raise ValueError("give groups, which are fixed, or initial_groups, but not both")
        parsed = parse_groups("groups", groups, space.position)
        covered = {knob for group in parsed for knob in group}
        missing = [
            space.keys[knob]
            for knob, axis in enumerate(space.axes)
            if knob not in covered and axis.count > 1
        ]
        if not parsed or (missing and not remainder):
            raise ValueError(f"groups leaves out the knobs {missing}; each must be in a group")
    elif isinstance(kernel, Sequence) and len(kernel) != space.dim:
        raise ValueError(f"got {len(kernel)} kernels; without groups, give one, or one per knob")
    elif initial_groups is not None:
        seeds = parse_groups("initial_groups", initial_groups, space.position)
        parsed += [group for group in seeds if len(group) > 1]
    remainder = groups is None if remainder is None else bool(remainder)
    return ModelSpec(space.choices, parsed, kernel, groups is None, remainder, warp, noise, memory)


class Surrogate:
    """A model, and how far into the history it has read."""

    def __init__(self, spec: ModelSpec, threads: int) -> None:
        self.spec, self.threads = spec, threads
        self._model = spec.build()
        self._read = 0  # trials that have been taken in
        self._rows = 0  # the model's rows at that point; it has more only after an interrupt
        self._saved: Array | None = None

    def sync(self, told: Ids, source: Source) -> _core.Model:
        """The model, once it has taken in the trials that ended since the last call."""
        if self._saved is not None:
            try:
                self._return_to(self._saved, told, source)
            except (ValueError, OverflowError):  # a snapshot is only a cache, so fit afresh
                self._model, self._read, self._rows = self.spec.build(), 0, 0
            self._saved = None
        self._take(told, source)
        if warning := self._model.take_warning():
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return self._model

    def _take(self, told: Ids, source: Source) -> None:
        if self._read < len(told):
            points, values = source(told[self._read :])
            taken = self._model.size - self._rows
            self._model.add(points[taken:], values[taken:], self.threads)
            self._read, self._rows = len(told), self._model.size

    def _return_to(self, saved: Array, told: Ids, source: Source) -> None:
        read, rows = map(int, saved[:2])
        if not 0 <= read <= len(told):
            raise ValueError("the snapshot is of other trials")
        if self._read and 0 <= read - self._read <= FOLLOWED:
            # Another process has most likely told these one by one, and that is quick to repeat.
            for end in range(self._read + 1, read + 1):
                self._take(told[:end], source)
            if self._model.size == rows and np.array_equal(self._model.snapshot(), saved[2:]):
                return
        points, values = source(told)
        taken = len(values) - len(source(told[read:])[1])
        if not taken <= rows <= len(values):
            raise ValueError("the snapshot is of other trials")
        self._model.restore(points[:rows], values[:rows], saved[2:], self.threads)
        self._read, self._rows = read, taken

    def snapshot(self) -> Array:
        """With the history, these numbers bring the model back bit for bit."""
        if self._saved is not None:
            return self._saved
        return np.concatenate([[self._read, self._model.size], self._model.snapshot()])

    def restore(self, snapshot: Array) -> None:
        """Takes effect at the next `sync`."""
        self._saved = snapshot

    def __reduce__(self) -> tuple[Any, ...]:
        return Surrogate, (self.spec, self.threads), self.snapshot()

    __setstate__ = restore
