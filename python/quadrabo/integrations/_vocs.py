"""Between gest-api's description of a problem (VOCS) and an optimiser's."""

import math
from collections.abc import Mapping
from numbers import Real as Number
from typing import Any

import numpy as np

from .._record import reports
from .._space.knobs import Choice, Context, Integer, Knob, Real
from .._util import checks
from .._util.extras import require

kinds = require("gest_api.vocs", extra="gest")


def direction(vocs: Any) -> str:
    objectives = list(vocs.objectives.values())
    if len(objectives) != 1 or isinstance(objectives[0], kinds.ExploreObjective):
        raise checks.refuse("objectives", vocs.objective_names, "one, to MINIMIZE or MAXIMIZE")
    return "maximize" if isinstance(objectives[0], kinds.MaximizeObjective) else "minimize"


def to_knob(name: str, variable: Any) -> Knob:
    if isinstance(variable, kinds.DiscreteVariable):
        return _discrete_knob(variable.values)
    low, high = variable.domain
    if not math.isfinite(high - low):
        raise ValueError(
            f"variable {name!r} has no finite domain; give it one, which for a context is the "
            "range that it usually lies in: ContextualVariable(domain=[low, high])"
        )
    dtype = np.dtype(variable.dtype)
    if dtype.kind not in "fiu":
        raise checks.refuse(f"the dtype of variable {name!r}", variable.dtype, "a scalar number")
    if isinstance(variable, kinds.ContextualVariable):
        return Context(low, high)
    return Real(low, high) if dtype.kind == "f" else Integer(math.ceil(low), math.floor(high))


def _are_numbers(values: Any) -> bool:
    return all(isinstance(value, Number) and not isinstance(value, bool) for value in values)


def _discrete_knob(values: set[Any]) -> Knob:
    """Evenly spaced numbers make a grid. The rest are sorted, as a set's order varies by run."""
    if not _are_numbers(values):
        return Choice(sorted(values, key=repr))
    ordered = sorted(values)
    step = (ordered[-1] - ordered[0]) / max(len(ordered) - 1, 1)
    if step and np.allclose(np.diff(ordered), step, rtol=1e-9, atol=0):
        return Real(ordered[0], ordered[-1], step=step)
    return Choice(ordered)


def check_step(name: str, knob: Knob, max_step: float) -> None:
    """A Choice has no distances, so the optimiser would jump between its numbers freely."""
    if not (isinstance(knob, Choice) and _are_numbers(knob.values)):
        return
    if 0 < max_step < knob.values[-1] - knob.values[0]:
        raise ValueError(
            f"max_step cannot limit variable {name!r}, whose values are unevenly spaced; "
            "give max_step by name, without it"
        )


def to_value(variable: Any, knob: Knob, value: Any) -> Any:
    """A point of a grid becomes the very member of the set that it stands for."""
    if isinstance(variable, kinds.DiscreteVariable) and isinstance(knob, Real):
        return min(variable.values, key=lambda member: abs(member - value))
    return value


def levels(vocs: Any, row: Mapping[str, Any]) -> dict[str, float]:
    """Each side of each constraint, as a level that is met at 0 or below. NaN if not measured."""
    sides = {}
    for name, constraint in vocs.constraints.items():
        measured = math.nan if row.get(name) is None else checks.number(repr(name), row[name])
        if isinstance(constraint, kinds.BoundsConstraint):
            sides[f"{name} (low)"] = constraint.range[0] - measured
            sides[f"{name} (high)"] = measured - constraint.range[1]
        elif isinstance(constraint, kinds.GreaterThanConstraint):
            sides[name] = constraint.value - measured
        else:
            sides[name] = measured - constraint.value
    return sides


def objective(vocs: Any, row: Mapping[str, Any]) -> float:
    """NaN for a failed row, which may lack the key."""
    return reports.value(row.get(vocs.objective_names[0]))
