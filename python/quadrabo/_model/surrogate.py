"""The core's model, kept up to date with the history."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._record.history import Ids
from .._util.checks import Array
from .spec import ModelSpec

# Maps trials that have ended to the points and values that a model takes from them.
Source = Callable[[Ids], tuple[Array, Array]]
FOLLOWED = 64  # trials by which a model may lag behind a snapshot, and still not be rebuilt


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
