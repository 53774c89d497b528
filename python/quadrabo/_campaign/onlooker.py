"""Following a campaign that another process writes, without holding it up."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from .._storage import encoding
from .._storage.store import Store
from .merging import STAND_INS
from .optimizer import Optimizer

# The file holds a formula's readings and not its values, so none may be made up.
_STAND_INS = STAND_INS | {"formula": lambda readings: sum(readings.values()) * np.nan}


class Onlooker:
    """A reader holds up a commit, so it only copies the file's pages, and then reads the copy.

    Attributes:
        code: The options that were code, which the latest optimiser has stand-ins for.
    """

    def __init__(self, path: Any) -> None:
        self._store, self._seen = Store(path), None
        self.code: list[str] = []

    def news(self) -> Optimizer | None:
        """A closed optimiser with all that the file holds, or None if that has not changed."""
        with tempfile.TemporaryDirectory(prefix="quadrabo-") as folder:
            copy = Path(folder, "campaign.db")
            if (mark := self._store.copy_unless(self._seen, copy)) == self._seen:
                return None
            self._seen = mark
            try:
                return self._opened(copy)
            except ValueError as error:
                raise ValueError(str(error).replace(str(copy), str(self._store.path))) from None

    def _opened(self, copy: Path) -> Optimizer:
        options = (Store(copy).description() or {}).get("options", {})
        self.code = [name for name, data in options.items() if encoding.was_code(name, data)]
        given: dict[str, Any] = {name: _STAND_INS[name] for name in self.code}
        with Optimizer.load(copy, threads=1, **given) as optimizer:
            return optimizer
