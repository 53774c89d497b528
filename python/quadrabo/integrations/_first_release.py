"""Campaigns of the first release's gest generator, which had one value and unnamed limits.

It told each side of a constraint as a level that is met at 0 or below, and made a `Choice` of
unevenly spaced numbers.
"""

import os
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.view import View, together
from .._record.draft import Draft
from .._space.knobs import Choice, Levels
from . import _vocs


def reopened(vocs: Any, options: dict[str, Any]) -> Optimizer | None:
    """The campaign in `storage`, if there is one of that kind."""
    path = options.get("storage")
    if not (isinstance(path, str | os.PathLike) and os.path.isfile(path) and os.stat(path).st_size):
        return None
    code = {name: option for name, option in options.items() if name != "storage"}
    if View(Optimizer.load(path, **code)).options.objectives is not None:
        return None
    knobs = {
        name: Choice(knob.values) if isinstance(knob, Levels) else knob
        for name, knob in _vocs.knobs(vocs).items()
    }
    direction = next(iter(_vocs.goals(vocs)["objectives"].values()))
    return Optimizer(knobs, direction=direction, **options)


def name_readings(vocs: Any, optimizer: Optimizer) -> None:
    """Gives each trial the readings that its value and its levels came from."""
    sides = {}  # by the level's name: the reading, the limit, and the reading's sign in the level
    for name, (low, high) in _vocs.goals(vocs)["limits"].items():
        if low is None or high is None:
            sides[name] = (name, high, 1) if low is None else (name, low, -1)
        else:
            sides |= {f"{name} (low)": (name, low, -1), f"{name} (high)": (name, high, 1)}

    def edit(draft: Draft) -> None:
        for trial in trials:
            levels = {key: level for key, level in trial.constraints.items() if key in sides}
            readings = {sides[k][0]: sides[k][1] + sides[k][2] * c for k, c in levels.items()}
            if trial.value is not None:
                readings[vocs.objective_names[0]] = trial.value
            if readings:
                draft.amend(trial.id, readings, constraints=dict.fromkeys(levels))

    trials = [trial for trial in optimizer.trials if trial.state in ("complete", "failed")]
    together(optimizer, edit)
