"""A running campaign with another space or other options."""

from typing import Any

import numpy as np

from .._record.draft import Draft
from .._record.rows import COMPLETE, READING
from .._space.changes import SpaceChange
from .._storage import encoding
from .._util import checks
from . import merging
from .campaign import Campaign
from .opening import to_data, whole_change
from .parts import Parts
from .priors import with_rows


def change(campaign: Campaign, space: Any, fill: Any, given: dict[str, Any]) -> None:
    if space is None and fill is None and not given:
        raise ValueError("change got nothing to change; give a space or an option")
    given = with_rows(given, lambda edit: _preview(campaign, space, fill, edit), campaign.store)
    with campaign.lock:
        named, plan = campaign.history.goals.named, campaign.cache.plan
        campaign.learn(campaign.record(lambda d: _changed(campaign, d, space, fill, given))[1])
        remarks = _remarks(campaign, named)
    campaign.cache.plan.warn(plan)
    for remark in remarks:
        checks.warn(remark)


def _preview(campaign: Campaign, space: Any, fill: Any, given: dict[str, Any]) -> Parts:
    """The parts that a change would make. Nothing is held while its sources are then read."""
    with campaign.current():
        return _changed(campaign, Draft(campaign.history, campaign.moves), space, fill, dict(given))


def _changed(
    campaign: Campaign, draft: Draft, space: Any, fill: Any, given: dict[str, Any]
) -> Parts:
    """New parts that hold the whole history. The draft gets the event of the change."""
    threads = checks.threads(given.pop("threads")) if "threads" in given else campaign.cache.threads
    if given.get("seed", 0) is None:
        del given["seed"]
    history, old, data = campaign.history, campaign.options, to_data(campaign)
    (position, code), new_space = campaign.position(), campaign.space
    before: dict[str, Any] = {}
    facts: dict[str, Any] = {"options": [], "before": before}
    if space is not None:
        moved = SpaceChange(campaign.space, space, fill, history.rows["setting"], position)
        new_space, before["space"] = moved.space, campaign.space.knobs()
        data["rows"]["setting"] = moved.convert(history.rows["setting"])
        if position is not None:
            position = moved.convert(position[None])[0]
        if moved.fill:
            facts["fill"] = moved.fill
        unlisted = [key for key in moved.added if not new_space.is_context[new_space.position(key)]]
        if old.candidates is not None and unlisted and "candidates" not in given:
            raise ValueError(f"the candidates lack the new knobs {unlisted}; give a new list")
    elif fill is not None:
        raise ValueError("fill is for knobs that a new space adds, but no space was given")

    options = merging.merged(old, given, new_space, [facts], data["rows"]["setting"])
    parts = Parts(new_space, options, threads, history.owner)
    _check_readings(campaign, parts)
    names = [
        n
        for n in vars(old)
        if n in given or (getattr(old, n) is None) != (getattr(options, n) is None)
    ]
    before |= {name: encoding.remembered(name, getattr(old, name)) for name in names}
    names += ["x0"] * (space is not None and "x0" not in names)  # which has only been converted
    facts["options"] = names
    if "x0" in given and (x0 := parts.moves.x0) is not None:
        parts.moves.check_bounds("x0", x0)
        position, code = x0, -1
    if position is not None and code < 0:  # no trial's row holds it
        facts["position"] = new_space.listed(position)
    parts.fill(whole_change(data, new_space.dim), {})
    _check_reach(parts, position)
    parts.history.pending = {
        trial_id: history.pending[trial_id] for trial_id in parts.history.pending
    }  # the event fills them in anew
    draft.add_event("change", **facts)
    return parts


def _check_readings(campaign: Campaign, parts: Parts) -> None:
    known = campaign.history.names(READING)
    for name in parts.history.goals.named:
        is_new = name not in known and name not in campaign.history.goals.named
        slip = checks.closest(name, set(known) - set(parts.history.goals.named)) if is_new else None
        if slip:
            raise ValueError(f"no trial has the reading {name!r} (did you mean {slip!r}?)")


def _check_reach(parts: Parts, position: Any) -> None:
    """Raises if no next setting is legal."""
    moves = parts.moves
    if position is None:
        return
    outside = (position < parts.space.low) | (position > parts.space.high)
    for knob in np.flatnonzero(outside & (moves.max_step == 0) & ~parts.space.is_context)[:1]:
        raise ValueError(
            f"that leaves no legal setting: {parts.space.axes[knob].label} would stand outside its "
            "bounds, and its max_step is 0"
        )
    if (parts.history.linear.count or parts.history.restrictions) and not parts.space.contexts:
        step = parts.proposer.region(position, np.empty(0))
        step.setting(step.here)


def _remarks(new: Parts, named: list[str]) -> list[str]:
    """What the user may not expect of a change. `named` are the readings that counted before."""
    history, found = new.history, []
    complete = history.rows["state"] == COMPLETE
    for name in history.goals.named:
        unknown = np.isnan(history.numbers(READING, name, complete))
        if name not in named and unknown.any():
            known = set(history.names(READING))
            hint = checks.did_you_mean(name, known) * (name not in known)
            count = int(unknown.sum())
            trials = "1 complete trial has" if count == 1 else f"{count} complete trials have"
            found.append(f"{trials} no reading of {name!r}{hint}, and so cannot be the best")
    if (position := history.position()) is not None and new.moves.limited:
        gaps = new.moves.distances(position.clip(new.space.low, new.space.high), position)
        for knob in np.flatnonzero(gaps > new.moves.max_step * (1 + 1e-9)):
            found.append(
                f"{new.space.axes[knob].label} stands further outside its bounds than one step, so "
                "the next trials lead it back within max_step"
            )
    return found
