"""The core's models, kept up to date with the history."""

from collections.abc import Callable

import numpy as np

from .. import _core
from .._record.rows import CHUNK, Ids, chunks
from .._util import checks
from .._util.checks import Array

# Points, values, sds and failures; and for the local models, times and marks of trust.
Measurements = tuple[Array, ...]
Source = Callable[[Ids], Measurements]  # gives those of some trials that have ended
FOLLOWED = 64  # trials by which the models may lag behind a snapshot, and still not be rebuilt


class CachedModels:
    """Some models, and how far into the history they have read."""

    def __init__(self, build: Callable[[], _core.Models], source: Source, threads: int) -> None:
        self._build, self._source, self._threads = build, source, threads
        self.models = build()
        # The trials that have been read, and the models' rows then. An interrupt may leave more.
        self._progress = (0, 0)
        self._settled = True
        self.saved: Array | None = None  # a snapshot, to return to at the next `sync`

    def sync(self, told: Ids) -> _core.Models:
        """The models, once they have taken in the trials that ended since the last call."""
        if self.saved is not None:
            try:
                self._return_to(self.saved, told)
            except (ValueError, OverflowError):  # a snapshot is only a cache, so fit afresh
                self.models, self._progress = self._build(), (0, 0)
            self.saved = None
        if self._progress[0] < len(told) or not self._settled:
            self._take(told)
        return self.models

    def adopt_fits(self) -> bool:
        """Puts the fits that have finished in the background into effect, if there are any."""
        if self.saved is not None or not self._settled or not self.models.is_fitting:
            return False
        adopted, warning = self.models.adopt_fits(self._threads)
        if warning:
            checks.warn(warning, RuntimeWarning)
        return adopted

    def snapshot(self) -> Array:
        """With the history, these numbers bring the models back bit for bit."""
        if self.saved is not None:
            return self.saved
        return np.concatenate([self._progress[:1], self.models.snapshot()])

    def _take(self, told: Ids) -> None:
        if (coming := len(told) - self._progress[0]) > CHUNK and self.models.keeps_rows:
            self.models.reserve(coming)
        while self._progress[0] < len(told):
            (read, rows), self._settled = self._progress, False
            measured = self._source(ids := told[read : read + CHUNK])
            taken = self.models.size - rows
            self.models.add(*([each[taken:] for each in measured] if taken else measured))
            self._progress = read + len(ids), self.models.size
            if read + len(ids) < len(told) and not self.models.keeps_rows:
                self.models.update(self._threads)  # which lets go of them
        if not self._settled:
            warning = self.models.update(self._threads)
            self._settled = True
            if warning:
                checks.warn(warning, RuntimeWarning)

    def _return_to(self, saved: Array, told: Ids) -> None:
        (read,), known = map(int, saved[:1]), self._progress[0]
        if not 0 <= read <= len(told):
            raise ValueError("the snapshot is of other trials")
        if known and 0 <= read - known <= FOLLOWED:
            # Another process has most likely told these one by one, and that is quick to repeat.
            for end in range(known + 1, read + 1):
                self._take(told[:end])
            if np.array_equal(self.models.snapshot(), saved[1:]):
                return
        models = self._build()
        models.reserve(read)
        for ids in chunks(told[:read]):
            models.add(*self._source(ids))
        models.restore(saved[1:], self._threads)
        self.models, self._progress, self._settled = models, (read, models.size), False
