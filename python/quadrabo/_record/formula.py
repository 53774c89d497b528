"""A user's function of readings, called so that whatever it does ends no run."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from .._util import checks
from .._util.checks import Array


class Formula:
    """Its methods take readings as (n, names)."""

    def __init__(self, function: Callable[[dict[str, Array]], Any], names: list[str]) -> None:
        self.function, self.names = function, names

    def evaluate(self, readings: Array) -> Array:
        """NaN for each row on which the function raises, or gives no finite number."""
        try:
            values = self._call(readings)
        except Exception:  # one bad row must not take the others with it
            values = np.full(len(readings), np.nan)
            for index in range(len(readings) if len(readings) > 1 else 0):
                with suppress(Exception):
                    values[index] = self._call(readings[index : index + 1])[0]
        return np.where(np.isfinite(values), values, np.nan)

    def fault(self, readings: Array) -> tuple[str, Exception | None]:
        """What the function does on one row that has no value, and the exception if it raises."""
        try:
            return f"gave {self._call(readings[None])[0]}", None
        except Exception as error:
            hint = f" (it gets only the readings {self.names})" * isinstance(error, KeyError)
            return f"raised {type(error).__name__}: {error}{hint}", error

    def _call(self, readings: Array) -> Array:
        with np.errstate(all="ignore"):
            result = self.function(dict(zip(self.names, readings.T.copy(), strict=True)))
        return checks.column("its result", result, len(readings), "each reading")
