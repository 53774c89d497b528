"""From gest-api's description of a problem (VOCS) to an optimiser's space and options."""

import math
from collections.abc import Mapping
from numbers import Real as Number
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._space.knobs import Choice, Context, Integer, Knob, Levels, Real
from .._space.linear import READ_BACK
from .._util import checks
from .._util.extras import require

kinds = require("gest_api.vocs", extra="gest")


def goals(vocs: Any) -> dict[str, Any]:
    """The options `objectives` and `limits`."""
    if not isinstance(vocs, kinds.VOCS):
        raise checks.refuse("vocs", vocs, "a gest_api.vocs.VOCS")
    words = {kinds.MinimizeObjective: "minimize", kinds.MaximizeObjective: "maximize"}
    objectives = {
        name: word
        for name, each in vocs.objectives.items()
        for kind, word in words.items()
        if isinstance(each, kind)
    }
    if not objectives or len(objectives) < len(vocs.objectives):
        raise checks.refuse("objectives", vocs.objective_names, "some, to MINIMIZE or MAXIMIZE")
    limits = {name: _limit(each) for name, each in vocs.constraints.items()}
    return {"objectives": objectives, "limits": limits}


def _limit(constraint: Any) -> tuple[float | None, float | None]:
    if isinstance(constraint, kinds.BoundsConstraint):
        return constraint.range[0], constraint.range[1]
    if isinstance(constraint, kinds.GreaterThanConstraint):
        return constraint.value, None
    return None, constraint.value


def knobs(vocs: Any) -> dict[str, Knob]:
    return {name: _knob(name, variable) for name, variable in vocs.variables.items()}


def contexts(vocs: Any) -> dict[str, float]:
    """The middle of each contextual variable's domain, which stands until one is measured."""
    variables = vocs.variables.items()
    return {n: sum(v.domain) / 2 for n, v in variables if isinstance(v, kinds.ContextualVariable)}


def _knob(name: str, variable: Any) -> Knob:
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


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool) and math.isfinite(value)


def _discrete_knob(values: set[Any]) -> Knob:
    """Evenly spaced numbers make a grid. The rest are sorted, as a set's order varies by run."""
    if len(values) == 1 or not all(map(_is_number, values)):
        return Choice(sorted(values, key=repr))
    ordered = sorted(values)
    gaps, step = np.diff(ordered), (ordered[-1] - ordered[0]) / (len(ordered) - 1)
    if np.allclose(gaps, step, rtol=1e-9, atol=0):
        return Real(ordered[0], ordered[-1], step=step)
    if ordered[0] <= 0:
        return Levels(ordered)
    ratios = np.diff(np.log(ordered))  # the model gets the scale that spreads them more evenly
    return Levels(ordered, log=bool(ratios.min() / ratios.sum() > gaps.min() / gaps.sum()))


def held_knob(value: Any) -> Knob:
    """For a variable that has become a constant."""
    return Real(value, value) if _is_number(value) else Choice([value])


def point(vocs: Any, x: Mapping[str, Any]) -> dict[str, Any]:
    """The variables to set, and the constants. A number on a grid becomes the set's own member."""
    point = {}
    for name, variable in vocs.variables.items():
        if isinstance(variable, kinds.DiscreteVariable) and x[name] not in variable.values:
            point[name] = min(variable.values, key=lambda member: abs(member - x[name]))
        elif not isinstance(variable, kinds.ContextualVariable):
            point[name] = x[name]
    return point | {name: constant.value for name, constant in vocs.constants.items()}


def check_reach(vocs: Any, optimizer: Optimizer) -> None:
    """Xopt evaluates no point outside the domains, so a knob cannot be led back step by step."""
    view = View(optimizer)
    if not view.moves.limited or (position := optimizer.position) is None:
        return
    space, setting = view.space, view.space.to_setting(position)
    gaps = view.moves.distances(setting.clip(space.low, space.high), setting)
    for knob in np.flatnonzero(gaps > view.moves.max_step + READ_BACK * space.width).tolist():
        if (name := space.keys[knob]) in vocs.variables:
            raise ValueError(
                f"variable {name!r} stands at {position[name]!r}, further from its domain than "
                "max_step; widen the domain, or bring it inside and evaluate a point there"
            )
