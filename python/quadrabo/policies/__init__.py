"""Policies with their options. Pass one as `policy=`, in place of its name."""

from ._alternating import AlternatingSearch
from ._greedy import GreedySearch
from ._schedule import Schedule
from ._thompson import Thompson
from ._ucb import UCB

__all__ = ["UCB", "AlternatingSearch", "GreedySearch", "Schedule", "Thompson"]

for _name in __all__:  # pickles then name this module, and not a private one
    globals()[_name].__module__ = __name__
