"""Stale trials: those that an earlier run left pending, and that must no longer be measured."""

import math

import numpy as np

from .._record.rows import COMPLETE, FAILED
from .._record.trial import Trial
from .._util import checks
from .campaign import Campaign
from .optimizer import Optimizer


def resumes(optimizer: Optimizer, trial: Trial) -> bool:
    """Whether the trial is to be measured. One that is stale is discarded, with a warning."""
    with optimizer._campaign.current() as campaign:
        if trial.id not in campaign.history.pending:
            return False
        if not (cause := _why_stale(campaign, trial.id)):
            return True
        note = f"not measured, because {cause}"
        campaign.learn(campaign.record(lambda draft: draft.discard(trial.id, note))[1])
    checks.warn(f"the pending trial {trial.id} is discarded, because {cause}")
    return False


def _why_stale(campaign: Campaign, trial_id: int) -> str | None:
    rows, everything = campaign.history.rows, (*campaign.history.events, *campaign.unsaved)
    events = [event for event in everything if event.get("trials", math.inf) > trial_id]
    if any("space" in event.get("before", {}) for event in events):
        try:
            campaign.moves.check_bounds("its value", rows["setting"][trial_id])
        except ValueError:
            return "it lies outside the present bounds"
    # Its move was checked from where the knobs stood then.
    later = rows[trial_id + 1 :]
    moved = (later["asked"] & np.isin(later["state"], (COMPLETE, FAILED))).any()
    moved |= any("position" in event for event in events)
    here, space = campaign.position()[0], campaign.space
    moved &= here is None or bool((here != rows["setting"][trial_id])[~space.is_context].any())
    if moved and (campaign.moves.limited or campaign.cache.plan.safe):
        return "the knobs have moved since it was asked for"
    return None
