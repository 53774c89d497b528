"""Describes a space and options to the core, which makes a plan of them."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._record.goals import Goals
from .._space.moves import Moves
from .._space.restrictions import Restrictions
from .._util import checks
from .._util.wording import worded
from .spec import ModelSpec

DRIFTS = (None, "steps", "time")


@dataclass(frozen=True)
class Plan:
    native: _core.Plan
    safe: bool
    drift: str | None
    warnings: list[str]

    def moment(self, given: Any) -> float:
        """The time that a call is about, from its `time` argument."""
        if given is None:
            return time.time() if self.drift == "time" else 0.0
        moment = checks.finite("time", given)
        if self.drift != "time":
            checks.warn('time is ignored here, because drift is not "time"')
        return moment

    def warn(self, earlier: "Plan | None" = None) -> None:
        """Of each option that is ignored or weakened, unless an earlier plan had that already."""
        for warning in self.warnings:
            if not (earlier and warning in earlier.warnings):
                checks.warn(warning)


def make_plan(
    moves: Moves, restrictions: Restrictions, goals: Goals, spec: ModelSpec, options: Any
) -> Plan:
    space, drift = moves.space, options.drift
    if not (options.safe is None or isinstance(options.safe, bool | np.bool_)):
        raise checks.refuse("safe", options.safe, "True or False")
    if not (isinstance(drift, str | None) and drift in DRIFTS):
        raise checks.refuse("drift", drift, worded('"steps", "time" or None', '"steps" or "time"'))
    if options.safe and moves.x0 is None:
        needs = worded("safe=True needs x0", "safe = true needs x0")
        raise ValueError(f"{needs}, a setting that you know to be safe")

    x0: list[float] = []
    if moves.x0 is not None:
        x0 = space.to_points(moves.x0).clip(-1, 2).tolist()
    native = _core.Plan(
        knobs=restrictions.knobs,
        candidates=restrictions.candidates,
        x0=x0,
        safe=bool(options.safe),
        drift=DRIFTS.index(drift),
        has_cost=moves.has_cost,
        has_formula=goals.formula is not None,
        has_front=goals.is_tradeoff,
        has_prior=options.prior is not None,
        noise=spec.noise,
        policy=options.policy not in (None, "auto"),
        **{
            name: getattr(options, name) is not None
            for name in ("kernel", "features", "groups", "initial_groups")
        },
    )
    return Plan(native, bool(options.safe), drift, restrictions.warnings + native.warnings)
