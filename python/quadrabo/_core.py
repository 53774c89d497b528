"""Loads the build of the C++ core that suits this CPU. _core.pyi lists what it holds."""

import importlib
import importlib.util
import os

from . import _cpu

# What each level's -march lets the compiler use. A virtual machine may mask any one of them.
_V2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}
_NEEDS = {"baseline": set(), "avx2": _V3, "avx512": _V4}


def _runnable(features: set[str]) -> list[str]:
    return [level for level, needed in _NEEDS.items() if needed <= features]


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


levels = list(filter(_built, [*_runnable(set(_cpu.features().split())), "native"]))
level = _choose(levels)
_module = importlib.import_module(f"{__package__}._core_{level}")
globals().update({name: item for name, item in vars(_module).items() if name[0] != "_"})
