"""Recording what users tell and correct, with a warning where that may not do what they expect."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._record.draft import Draft
from .._record.history import Change
from .._record.trial import Trial
from .._util import checks
from .._util.wording import worded
from .campaign import Campaign


def record(campaign: Campaign, edit: Callable[[Draft], None], held: Any = None) -> None:
    """`held` is a trial in the user's hands, to be filled in anew."""
    with campaign.lock:
        draft, change = campaign.record(edit)
        if isinstance(held, Trial) and held.state != "pending":
            campaign.history.show(held.id, held)
        campaign.learn(change)
        unusual = draft.placed or change.events or len(change.ids) > len(draft.rows)
        remarks = _remarks(campaign, draft, change) if unusual else ()
    for remark in remarks:
        checks.warn(remark)


def set_position(campaign: Campaign, x: Any) -> None:
    def edit(draft: Draft) -> None:
        space, known = campaign.space, campaign.position()[0]
        whole = space.completed(
            space.completed(x, known, range(space.dim)), space.low, space.contexts
        )
        draft.add_event("position", position=space.listed(space.to_setting(whole)))

    with campaign.lock:
        campaign.record(edit)
        try:
            campaign.moves.check_bounds("the position", np.asarray(campaign.position()[0]))
        except ValueError as error:
            checks.warn(f"{error}; it is recorded, and the next trial goes back toward them")


def _remarks(campaign: Campaign, draft: Draft, change: Change) -> list[str]:
    remarks, observed = [], change.ids[len(draft.rows) :]
    ids = np.concatenate([np.array(draft.placed, np.int64), observed])
    # A broken limit is no surprise, unless it leaves a whole table without a best row.
    hopeless = len(observed) > 1 and not len(campaign.cache.best())
    count, causes = campaign.cache.eligibility.explain(ids, measured=hopeless)
    if count:
        share = "this trial" if len(ids) == 1 else f"{count} of these {len(ids)} trials"
        remarks.append(
            f"{share} {'is' if count == 1 else 'are'} kept, but cannot be the best: {causes}"
        )
    for event in change.events:
        if event["kind"] == "discard" and event["before"]["state"] == "pending":
            setter = worded("set_position", "quadrabo position KNOB=VALUE")
            remarks.append(
                f"trial {event['trial']} was pending, so the position of the knobs is in doubt; "
                f"they are taken to have moved, and {setter} says where they really stand"
            )
    return remarks
