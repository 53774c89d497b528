"""The options for a live machine: a local start, safety and drift."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._record.goals import Goals
from .._space.moves import Moves
from .._util import checks
from .._util.wording import worded

DRIFTS = ("steps", "time")
FINE_GAP = 0.05  # of its range: a discrete knob with gaps up to this can take small steps
OWN_MODEL = ("kernel", "groups", "features")


@dataclass(frozen=True)
class Live:
    """What the core's local models need to know. Without `start` or `drift`, there are none."""

    start: tuple[float, ...] = ()  # as a point
    safe: bool = False
    drift: str | None = None
    climbs: bool = False  # they may choose the points, and not only check them
    least_stride: float = 0.0  # that lets each discrete knob move

    def native(self) -> _core.LiveOptions | None:
        if not (self.start or self.drift):
            return None
        drift = DRIFTS.index(self.drift) + 1 if self.drift else 0
        return _core.LiveOptions(self.start, self.safe, drift, self.climbs, self.least_stride)

    def moment(self, given: Any) -> float:
        """The time that a call is about, from its `time` argument."""
        if given is None:
            return time.time() if self.drift == "time" else 0.0
        moment = checks.finite("time", given)
        if self.drift != "time":
            checks.warn('time is ignored here, because drift is not "time"')
        return moment


def make_live(moves: Moves, goals: Goals, options: Any) -> Live:
    space, drift = moves.space, options.drift
    if not (options.safe is None or isinstance(options.safe, bool | np.bool_)):
        raise checks.refuse("safe", options.safe, "True or False")
    if not (drift is None or (isinstance(drift, str) and drift in DRIFTS)):
        raise checks.refuse("drift", drift, worded('"steps", "time" or None', '"steps" or "time"'))
    safe = bool(options.safe)
    if safe and moves.x0 is None:
        needs = worded("safe=True needs x0", "safe = true needs x0")
        raise ValueError(f"{needs}, a setting that you know to be safe")

    own = [name for name in OWN_MODEL if getattr(options, name) is not None]
    own += ["policy"] * (options.policy not in (None, "auto"))
    several = goals.is_tradeoff or goals.formula is not None
    if drift and (own or several):
        other = f"a {own[0]} of your own" if own else "several objectives, targets or a formula"
        raise ValueError(
            f"drift has its own model of one objective and its own policy, so it cannot be "
            f"combined with {other}; the option memory forgets old trials under any model"
        )

    gaps = np.zeros(space.dim)
    for knob, levels in space.unit_levels.items():
        gaps[knob] = np.diff(levels).max(initial=0)
    free = ~space.is_context & ~space.is_fixed & (moves.max_step > 0)
    ordered = free & ~space.is_choice
    if safe:
        ordered &= gaps <= _core.longest_safe_stride + 1e-12
    fixed_model = options.features is not None and options.noise is not None
    starts_locally = (ordered & (gaps <= FINE_GAP)).any() and not fixed_model
    if moves.x0 is None or not (safe or drift or starts_locally):
        start = ()
    else:
        start = tuple(np.where(space.is_blank, 0, space.to_unit(moves.x0)).clip(-1, 2).tolist())
    climbs = not (own or several) and (safe or bool(drift) or not (free & space.is_choice).any())
    least = gaps[ordered if safe else free].max(initial=0)
    return Live(start, safe, drift, climbs, float(least))


def warn_of_held_knobs(moves: Moves, live: Live) -> None:
    space = moves.space
    for knob, levels in space.unit_levels.items():
        if not live.safe or len(levels) < 2 or moves.max_step[knob] == 0:
            continue
        if space.is_choice[knob] or np.diff(levels).min() > _core.longest_safe_stride + 1e-12:
            safe, ask = worded("safe=True", "safe = true"), worded("ask(at=...)", "ask --at")
            checks.warn(
                f"{safe} holds {space.axes[knob].label} still, because its smallest move is too "
                f"large to judge; move it yourself with {ask}, or give it a max_step of 0"
            )
