"""Pickles of release 79e002e, which name its private modules and hold its private objects."""

import sys
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from .._propose.policy import Policy
from .._propose.step import Step
from .._record.goals import VALUE
from .._record.history import History
from .._record.rows import CONSTRAINT, READING
from .._record.trial import Trial, Trials
from .._space.space import Space
from .opening import whole_change
from .options import Options
from .parts import Parts

# By old module, the names that it held. Those that are not public now become a Part.
NAMES = {
    "_axis": "Axis", "_beliefs": "Beliefs", "_build_info": "build_info", "_column": "Column",
    "_database": "Database", "_features": "FourierFeatures gauss_hermite gauss_legendre",
    "_history": "History", "_kernels": "Matern SquaredExponential",
    "_knobs": "Choice Context Integer Real", "_linear": "LinearConstraints",
    "_model_spec": "ModelSpec", "_moves": "Moves", "_optimizer": "Optimizer",
    "_posterior": "Minimum", "_proposer": "Proposer", "_reach": "Reach",
    "_results": "Recommendation Result", "_run": "maximize minimize", "_space": "Space",
    "_step": "Step", "_store": "Store", "_summary": "Effect Summary", "_surrogate": "Surrogate",
    "_trial": "Trial Trials", "_untried": "Tried", "policies._auto": "Auto",
    "policies._policy": "Policy",
}  # fmt: skip
PARTS = ("_proposer", "_beliefs", "_moves", "_history", "_space", "_store")  # of an optimiser


class Part:
    """Stands in for any private object, and only holds its attributes."""

    def __new__(cls, *arguments: Any) -> "Part":
        return super().__new__(cls)

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {"rows": state})

    def trial(self, trial_id: int) -> Trial:
        """A result's trials come from this method of the old history."""
        return self.history.trial(trial_id)

    @cached_property
    def history(self) -> History:
        space = _space(vars(self)["space"])
        parts = Parts(space, Options(), 1)
        parts.fill(whole_change(_record(self), space.dim), {})
        return parts.history


def register(public: dict[str, Any]) -> None:
    known = public | {"Policy": Policy, "Step": Step, "Trials": Trials}
    for module, names in NAMES.items():
        path = f"quadrabo.{module}"
        held = vars(sys.modules.setdefault(path, ModuleType(path)))
        held.update({name: known.get(name, Part) for name in names.split()})


def to_data(state: dict[str, Any]) -> dict[str, Any]:
    """From an old optimiser's attributes to what `opening.to_data` gives."""
    space, proposer, store = _space(state["_space"]), state["_proposer"], state["_store"]
    beliefs, policy = proposer.beliefs, proposer.policy
    options = {
        "direction": "minimize" if beliefs.sign > 0 else "maximize",
        "policy": None if isinstance(policy, Part) else policy,
        "seed": proposer.seed,
        "budget": proposer.budget,
        **_model_options(space, beliefs.spec),
        **_move_options(space, proposer.moves, beliefs.history.linear),
    }
    return {
        "space": space.knobs(),
        "options": options,
        "threads": beliefs.threads,
        "past": {},
        "id": store._id if store else f"seed {proposer.seed}",
        **_record(beliefs.history),
        "pending": beliefs.history.pending,
        "unsaved": (),
        "snapshots": {},
        "storage": store and store.path,
        "closed": bool(store and store.closed),
    }


def _space(old: Any) -> Space:
    knobs = [axis.knob for axis in old.axes]
    return Space(dict(zip(old.keys, knobs, strict=True)) if old.named else knobs)


def _record(old: Any) -> dict[str, Any]:
    table, told = old._table.rows, old._told.rows
    rows = {name: table[name] for name in table.dtype.names}
    rows["numbers"] = np.column_stack([table["value"], *(c.rows for c in old.constraints.values())])
    rows["revision"] = np.zeros(len(table), np.int64)  # only their order matters
    rows["revision"][told] = np.arange(-len(told), 0)
    keys = ((READING, VALUE), *((CONSTRAINT, name) for name in old.constraints))
    return {"rows": rows, "keys": keys, "revision": old.revision, "events": (), "digest": ""}


def _model_options(space: Space, spec: Any) -> dict[str, Any]:
    options = {"noise": spec.noise, "memory": spec.memory or None, "features": spec.features}
    if spec.features:
        return options
    groups = [[space.keys[knob] for knob in group] for group in spec.groups]
    given = (
        {"initial_groups": groups[space.dim :] or None} if spec.find_pairs else {"groups": groups}
    )
    return options | given | {"kernel": spec.kernel, "remainder": spec.remainder}


def _move_options(space: Space, moves: Any, linear: Any) -> dict[str, Any]:
    def per_knob(numbers: Any) -> Any:
        numbers = numbers.tolist()
        return dict(zip(space.keys, numbers, strict=True)) if space.named else numbers

    stated = per_knob(moves.weights) if moves.costed else None
    constraints = [
        (
            per_knob(row),
            *(("<=", most) if np.isinf(least) else ("==" if least == most else ">=", least)),
        )
        for row, least, most in zip(linear.matrix, linear.least, linear.most, strict=True)
    ]
    return {
        "x0": None if moves.x0 is None else space.to_x(moves.x0),
        "move_cost": "observed" if moves.observed else moves.function or stated,
        "move_charge": per_knob(moves.charges) if moves.charges.any() else None,
        "max_step": per_knob(moves.max_step) if moves.limited else None,
        "linear_constraints": constraints or None,
    }
