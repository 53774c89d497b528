"""Loads the build of the C++ core that suits this CPU. _core.pyi lists what it holds."""

import importlib
import importlib.util
import os

from . import _cpu

_LEVELS = ["baseline", "avx2", "avx512"]


def _built(level: str) -> bool:
    return importlib.util.find_spec(f"{__package__}._core_{level}") is not None


def _choose(usable: list[str]) -> str:
    level = os.environ.get("QUADRABO_LEVEL") or (usable[-1] if usable else None)
    if level not in usable:
        raise ImportError(
            f"this install of quadrabo has no core for {level or 'this CPU'}; "
            f"the levels (QUADRABO_LEVEL) that can run here are {usable}"
        )
    return level


levels = [
    level for level in [*_LEVELS[: _LEVELS.index(_cpu.best_level()) + 1], "native"] if _built(level)
]
level = _choose(levels)
_module = importlib.import_module(f"{__package__}._core_{level}")
globals().update({name: item for name, item in vars(_module).items() if name[0] != "_"})
