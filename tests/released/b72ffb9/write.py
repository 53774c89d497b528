"""Wrote surface.json, with release b72ffb9 on the path. Never run it again.

That release saved the files in campaigns too, and trials.json lists what they hold.
"""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1]))

from released import surface  # noqa: E402

from quadrabo._cli._arguments import _Grammar  # noqa: E402

described = {
    "names": surface.names(surface.MODULES) | surface.returned(),
    "adapters": surface.names(surface.ADAPTERS),
    "flags": {command: surface.flags(command) for command in _Grammar().commands.choices},
}
lines = [
    f'"{part}": {{\n' + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in items.items())
    for part, items in described.items()
]
(HERE / "surface.json").write_text("{\n" + "\n},\n".join(lines) + "\n}\n}\n")
