"""Starting a campaign, resuming one from its file, and turning one into plain data and back."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .._record.history import Change
from .._record.rows import Row, blank
from .._space.space import Space
from .._storage import encoding
from .._storage.store import Store
from .._util import checks
from . import mending
from .campaign import Campaign
from .options import GOALS, MINIMIZE, NAMES, Options
from .parts import Parts
from .priors import with_rows


def opened(space: Space, options: dict[str, Any], storage: Any, threads: int) -> Campaign:
    """`options` are the constructor's, with None for those that were not given."""
    given = {
        name: value
        for name, value in options.items()
        if value is not None and value is not MINIMIZE
    }
    given = Options().updated(given).given()  # an iterator can be read only once
    store = None if storage is None else Store(storage)
    if (stored := store.description() if store else None) is None and "prior" in given:
        given["seed"] = checks.seed(given.get("seed"))  # a simulator's rows follow from it
        given = with_rows(given, lambda own: Parts(space, Options().updated(own), threads), store)
    if store is None:
        return Campaign(_started(space, given, threads))
    if stored is None:  # bad options must leave no file behind
        stored = store.create(_started(space, given, threads).described())
    if not (given.keys() | stored["options"].keys()) & set(GOALS):
        given.setdefault("direction", "minimize")
    return _resumed(store, stored, space, given, threads)


def loaded(store: Store, given: dict[str, Any], threads: int) -> Campaign:
    if "space" in given:
        raise ValueError("load takes no space, which the file holds; change(space=...) alters it")
    checks.known_options(given, [*NAMES, "threads"])
    if (stored := store.description()) is None:
        if not store.path.exists():
            raise FileNotFoundError(f"{store.path} does not exist")
        raise ValueError(f"{store.path} is empty; it holds no campaign")
    given = {n: v for n, v in given.items() if v is not None or n not in ("seed", "direction")}
    return _resumed(store, stored, None, given, threads)


def _started(space: Space, given: dict[str, Any], threads: int) -> Parts:
    parts = Parts(space, Options().updated(given), threads)
    parts.cache.plan.warn()
    if parts.moves.x0 is not None:
        parts.moves.check_bounds("x0", parts.moves.x0)
    return parts


def _resumed(
    store: Store, stored: dict[str, Any], space: Space | None, given: dict[str, Any], threads: int
) -> Campaign:
    """Options that are `given` replace the stored ones. A `space` must be the stored one."""
    for name in stored["options"].keys() - set(NAMES):
        raise ValueError(f"{store.path} has the option {name!r}; open it with a newer quadrabo")
    own = store.space(stored)
    if space is not None:
        if difference := encoding.space_difference(own, space):
            raise ValueError(
                f"{store.path} holds a campaign on a different space: {difference}; to change its "
                "space, open it with Optimizer.load and call change(space=...)"
            )
        reordered = [key for key in own.keys if key in space.keys] != space.keys
        if reordered and (given.get("kernel") or given.get("features")):
            raise ValueError(
                f"{store.path} lists the knobs in another order; give them in that one"
            )
    if (direction := given.get("direction") or stored["direction"]) != stored["direction"]:
        raise checks.refuse("direction", direction, f'"{stored["direction"]}", as in {store.path}')
    old = Options().updated(store.options(stored, given))
    if encoding.is_code(given.get("rules")) and encoding.is_code(old.rules):
        given = given | {"rules": old.rules}  # which has the stored texts too
    if old.direction is None and not given.keys() & set(GOALS):  # other options decide it
        given = {name: value for name, value in given.items() if name != "direction"}

    def made(base: Options, edit: dict[str, Any]) -> Parts:
        return Parts(own, base.overridden(edit), threads, stored["id"])

    given = with_rows(given, lambda edit: made(old, edit), store, old.prior)
    parts, sound = _sound(store, own, old, given, made)
    campaign = Campaign(parts, store, stored["events"])

    now = campaign.described()["options"]
    if names := [n for n in {*now, *stored["options"]} if now.get(n) != stored["options"].get(n)]:
        before = {name: encoding.remembered(name, getattr(old, name)) for name in names}
        event = {"kind": "reopen", "time": time.time(), "options": sorted(names), "before": before}
        x0 = campaign.moves.x0
        if "x0" in names and "x0" in given and x0 is not None:
            campaign.moves.check_bounds("x0", x0)
            if sound.x0 is None or campaign.moves.distances(x0, own.remembered(sound.x0, x0)).any():
                event["position"] = own.listed(x0)
        campaign.unsaved = (event,)
        campaign.cache.plan.warn()
    with campaign.current():
        return campaign


def _sound(
    store: Store,
    space: Space,
    old: Options,
    given: dict[str, Any],
    made: Callable[[Options, dict[str, Any]], Parts],
) -> tuple[Parts, Options]:
    """The parts, and the stored options, which are mended if they are why there would be none."""
    try:
        return made(old, given), old
    except ValueError as error:
        refusal = error
    try:
        made(old, {})
    except ValueError as cause:
        for mended, done in mending.candidates(old, space, store.whole(), given):
            try:
                parts = made(mended, given)
            except ValueError:
                continue
            checks.warn(f"the options stored in {store.path} clash ({cause}), so {done}")
            return parts, mended
    raise refusal


def to_data(campaign: Campaign) -> dict[str, Any]:
    """Plain data and public classes, which no change of the package's layout outdates."""
    with campaign.lock:
        history, store = campaign.history, campaign.store
        return {
            "space": campaign.space.knobs(),
            "past": {key: tuple(past) for key, past in campaign.space.past.items()},
            "options": campaign.options.given(),
            "threads": campaign.cache.threads,
            "id": history.owner,
            "rows": {name: history.rows[name].copy() for name in Row._fields},
            "keys": history.keys,
            "events": history.events,
            "unsaved": campaign.unsaved,
            "pending": history.pending,
            "revision": history.revision,
            "digest": history.digest,
            "snapshots": campaign.cache.snapshots(),
            "storage": store and str(store.path),
            "closed": bool(store and store.closed),
        }


def from_data(data: dict[str, Any]) -> Campaign:
    space = Space(data["space"], data["past"])
    parts = Parts(space, Options(**data["options"]), data["threads"], data["id"])
    parts.fill(whole_change(data, space.dim), data["pending"])
    parts.cache.restore(data["snapshots"])
    campaign = Campaign(parts, data["storage"] and Store(data["storage"]))
    campaign.unsaved = data["unsaved"]
    if campaign.store:
        campaign.store.closed = data["closed"]
    return campaign


def whole_change(data: dict[str, Any], dim: int) -> Change:
    rows = blank(len(data["rows"]["state"]), dim, data["keys"])
    for name, column in data["rows"].items():
        rows[name] = column
    ids = np.arange(len(rows))
    return Change(data["revision"], ids, rows, data["keys"], tuple(data["events"]), data["digest"])
