"""The box of settings that are legal in one step."""

from typing import NamedTuple

import numpy as np

from .._model.beliefs import Beliefs
from .._space.moves import Moves
from .._util.checks import Array


class Reach(NamedTuple):
    low: Array  # settings
    high: Array
    table: Array  # of a core domain: the same box in the unit cube, with no cost


def make_reach(beliefs: Beliefs, moves: Moves, position: Array | None, context: Array) -> Reach:
    space = moves.space
    low, high = moves.reach(position)
    low[space.contexts] = high[space.contexts] = context
    table = np.zeros((space.dim, 6))
    table[:, :2] = beliefs.points(np.array([low, high])).T
    for knob, levels in space.levels.items():  # to the last bit, whatever log() does
        table[knob, :2] = space.unit_levels[knob][np.searchsorted(levels, [low[knob], high[knob]])]
    return Reach(low, high, table)
