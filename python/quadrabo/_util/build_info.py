"""Facts about the installed core."""

from typing import Any

from .. import _core


def build_info() -> dict[str, Any]:
    """The `version`, the `instruction_set` that runs, and the `threads` available to the core.

    `level` names the loaded build, out of the `levels` that are installed and can run here. The
    environment variable QUADRABO_LEVEL forces one of them.
    """
    return {
        "version": _core.version(),
        "instruction_set": _core.instruction_set(),
        "level": _core.level,
        "levels": list(_core.levels),
        "threads": _core.available_threads(),
    }
