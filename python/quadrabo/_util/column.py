"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Column:
    """Grows in amortised constant time. It starts as `buffer[:size]`, which it does not copy."""

    def __init__(self, buffer: NDArray[Any], size: int | None = None) -> None:
        self._buffer, self.rows = buffer, buffer[:size]

    def grow(self, end: int) -> None:
        if end > len(self._buffer):
            buffer = np.empty(end + end // 8 + 64, self._buffer.dtype)
            buffer[: len(self.rows)] = self.rows
            self._buffer = buffer
        self.rows = self._buffer[:end]
