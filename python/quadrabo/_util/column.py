"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Column:
    """Grows in amortised constant time. It starts as `rows`, which it does not copy."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self._buffer = self.rows = rows

    def grow(self, end: int) -> None:
        if end > len(self._buffer):
            buffer = np.empty(end + end // 8 + 64, self._buffer.dtype)
            buffer[: len(self.rows)] = self.rows
            self._buffer = buffer
        self.rows = self._buffer[:end]
