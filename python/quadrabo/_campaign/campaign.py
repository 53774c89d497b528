"""The parts of an optimiser, made from its space and options, and kept in step with its file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._model.beliefs import Beliefs
from .._model.spec import make_spec
from .._propose.proposer import Proposer
from .._record.history import Change, History
from .._space.linear import LinearConstraints
from .._space.moves import Moves
from .._space.repair import repair
from .._space.space import Space
from .._storage.store import Store
from .._util import checks
from ..policies._names import make_policy
from .options import Options


class Campaign:
    def __init__(self, space: Space, options: Options, threads: int) -> None:
        if options.direction not in ("minimize", "maximize"):
            raise checks.refuse("direction", options.direction, '"minimize" or "maximize"')
        self.space, self.options = space, options.updated({"seed": checks.seed(options.seed)})
        self.moves = Moves(
            space, options.x0, options.move_cost, options.move_charge, options.max_step
        )
        linear = LinearConstraints(space, options.linear_constraints)
        if linear.count:
            middle = space.from_unit(np.full(space.dim, 0.5))
            linear.example = repair(linear, middle, self.moves.reach(None), None)
        self.history = History(space, linear)
        spec = make_spec(space, self.moves.has_cost, options)
        sign = 1.0 if options.direction == "minimize" else -1.0
        self.beliefs = Beliefs(self.history, spec, sign, threads)
        budget = None if options.budget is None else checks.integer("budget", options.budget, 1)
        policy = make_policy(options.policy)
        self.proposer = Proposer(self.beliefs, self.moves, policy, self.options.seed, budget)
        self.store: Store | None = None
        self.lock = threading.RLock()

    @contextmanager
    def current(self) -> Iterator["Campaign"]:
        """Holds the lock, with all that other processes have written taken in."""
        with self.lock:
            if self.store:
                self.store.read(self.beliefs)
            yield self

    def record(self, make: Callable[[], Change]) -> Change:
        """Makes a change from the latest history, and applies it once it is safe in the file."""
        if self.store:
            change = self.store.write(self.beliefs, make)
        else:
            self.beliefs.models()  # they take each change by itself, as they do with a store
            change = make()
        self.history.apply(change)
        return change

    def to_data(self) -> dict[str, Any]:
        """All of it as plain data and public classes, which no change of layout outdates."""
        with self.lock:
            return {
                "space": self.space.knobs(),
                "options": self.options.given(),
                "threads": self.beliefs.threads,
                "history": self.history.to_data(),
                "snapshots": self.beliefs.snapshots(),
                "store": self.store
                and {k: v for k, v in vars(self.store).items() if k != "database"},
            }


def from_data(data: dict[str, Any]) -> Campaign:
    campaign = Campaign(Space(data["space"]), Options(**data["options"]), data["threads"])
    campaign.history.fill(**data["history"])
    campaign.beliefs.restore(data["snapshots"])
    campaign.store = data["store"] and Store(**data["store"])
    return campaign


def stored_campaign(
    store: Store, stored: dict[str, Any] | None, space: Space, given: dict[str, Any], threads: int
) -> Campaign:
    """Starts a campaign in the store, or resumes the one that `stored` describes."""
    checked = Options().updated(given)
    given = {name: getattr(checked, name) for name in given}
    if stored is None:  # bad options must leave no file behind
        stored = store.create(space, Campaign(space, checked, threads).options.given())
    options = Options().updated(store.adopt(stored, space, given))
    if space.keys != [key for key, _ in stored["space"]]:
        space = Space({key: space.axes[space.position(key)].knob for key, _ in stored["space"]})
    campaign = Campaign(space, options, threads)
    store.attach(stored, options.given(), campaign.beliefs)
    campaign.store = store
    return campaign
