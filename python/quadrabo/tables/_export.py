"""Writing an optimiser's trials as a table."""

import csv

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.rows import STATES
from .._space.labels import choice_labels, knob_names
from .._util.files import PathLike, replacing
from ._cells import guard
from ._columns import CONSTRAINT_PREFIX, KNOB_PREFIX, key

OWN_COLUMNS = ("trial", "state", "value", "cost")


def export_csv(optimizer: Optimizer, path: PathLike) -> int:
    """Writes one row per trial, and returns their number. No cell is a spreadsheet's formula."""
    view = View(optimizer)
    space, rows, levels = view.space, view.rows, dict(sorted(view.numbers("constraint").items()))

    names = knob_names(space)
    if any(k in OWN_COLUMNS or k.startswith(("params", "constraint")) for k in map(key, names)):
        names = [KNOB_PREFIX + name for name in names]
    labels = [[guard(label) for label in choice_labels(axis)] for axis in space.axes]
    for axis, texts in zip(space.axes, labels, strict=True):
        if len(set(texts)) < len(texts):
            raise ValueError(f"two choices of {axis.label} print alike, so no table can hold them")
    extras = {CONSTRAINT_PREFIX + name: column for name, column in levels.items()}
    if np.isfinite(rows["cost"]).any():
        extras["cost"] = rows["cost"]

    # Excel takes a file without a byte-order mark to be in the local code page.
    with replacing(path, "utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(guard, ["trial", "state", "value", *names, *extras]))
        for trial, row in enumerate(rows):
            knobs = zip(space.axes, labels, row["setting"].tolist(), strict=True)
            cells = [texts[int(n)] if texts else axis.to_value(n) for axis, texts, n in knobs]
            numbers = [row["value"], *(column[trial] for column in extras.values())]
            value, *rest = (float(n) if np.isfinite(n) else "" for n in numbers)
            writer.writerow([trial, STATES[row["state"]], value, *cells, *rest])
    return len(rows)
