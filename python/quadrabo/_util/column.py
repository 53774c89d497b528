"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Column:
    """Grows in amortised constant time. New entries are `blank`, if that is given."""

    def __init__(self, dtype: Any, blank: float | None = None) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self._blank = blank
        self.rows = self._buffer

    def grow(self, end: int) -> None:
        size = len(self.rows)
        if end == size:
            return
        if end > len(self._buffer):
            buffer = np.empty(end + end // 2 + 16, self._buffer.dtype)
            buffer[:size] = self.rows
            self._buffer = buffer
        if self._blank is not None:
            self._buffer[size:end] = self._blank
        self.rows = self._buffer[:end]
