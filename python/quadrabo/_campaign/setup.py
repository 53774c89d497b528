"""From an optimiser's options, and those in its file, to its parts."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._model.beliefs import Beliefs
from .._model.spec import make_spec
from .._propose.proposer import Proposer
from .._record.history import History
from .._space.linear import LinearConstraints
from .._space.moves import Moves
from .._space.repair import repair
from .._space.space import Space
from .._storage.store import Store
from .._util import checks
from ..policies._names import make_policy


def assemble(
    space: Space,
    direction: str,
    given: dict[str, Any],
    threads: int,
    store: Store | None,
    stored: dict[str, Any] | None,
) -> Proposer:
    """`stored` describes the campaign that is already in the store, if there is one."""
    if direction not in ("minimize", "maximize"):
        raise checks.refuse("direction", direction, '"minimize" or "maximize"')
    if store is None:
        return _build(space, direction, threads, **given)
    given = {name: list(v) if isinstance(v, Iterator) else v for name, v in given.items()}
    if stored is None:
        # Bad options must leave no file behind.
        seed = _build(space, direction, threads, **given).seed
        stored = store.create(space, direction, given | {"seed": seed})
    options = store.adopt(stored, space, direction, given)
    if space.keys != [key for key, _ in stored["space"]]:
        space = Space({key: space.axes[space.position(key)].knob for key, _ in stored["space"]})
    proposer = _build(space, direction, threads, **options)
    store.attach(stored, options, proposer.beliefs)
    return proposer


def _build(
    space: Space,
    direction: str,
    threads: int,
    *,
    seed: Any = None,
    policy: Any = None,
    budget: Any = None,
    kernel: Any = None,
    groups: Any = None,
    initial_groups: Any = None,
    noise: Any = None,
    remainder: Any = None,
    features: Any = None,
    memory: Any = None,
    x0: Any = None,
    move_cost: Any = None,
    move_charge: Any = None,
    max_step: Any = None,
    linear_constraints: Any = None,
    **unknown: Any,
) -> Proposer:
    if unknown:
        raise ValueError(f"there is no option {next(iter(unknown))!r}")
    moves = Moves(space, x0, move_cost, move_charge, max_step)
    linear = LinearConstraints(space, linear_constraints)
    if linear.count:
        middle = space.from_unit(np.full(space.dim, 0.5))
        linear.example = repair(linear, middle, moves.reach(None), None)
    # A cost is weighed against the objective in the user's units, which a warp would bend.
    warp = not moves.has_cost
    spec = make_spec(
        space, kernel, groups, initial_groups, noise, remainder, features, memory, warp
    )
    return Proposer(
        Beliefs(History(space, linear), spec, 1.0 if direction == "minimize" else -1.0, threads),
        moves,
        make_policy("auto" if policy is None else policy),
        checks.seed(seed),
        None if budget is None else checks.integer("budget", budget, 1),
    )
