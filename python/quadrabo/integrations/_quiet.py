"""Leaves out an optimiser's remarks where another library keeps the record."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quietly() -> Iterator[None]:
    """For remarks that name trials and calls which the adapter's user never sees."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(cannot be the best|is in doubt|toward them)")
        yield
