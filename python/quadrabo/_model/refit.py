"""The option that says where the models' hyperparameters are fitted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .._util import checks

_allowed = ContextVar("fits may run in the background", default=True)


def in_background(refit: Any) -> bool:
    if not (refit is None or (isinstance(refit, str) and refit in ("inline", "background"))):
        raise checks.refuse("refit", refit, '"inline" or "background"')
    return refit == "background" and _allowed.get()


@contextmanager
def background_allowed(allowed: bool) -> Iterator[None]:
    """For the optimisers that are opened within it. Their stored option stays as it is.

    A process that makes one call and ends would never see a fit in the background finish.
    """
    token = _allowed.set(allowed)
    try:
        yield
    finally:
        _allowed.reset(token)
