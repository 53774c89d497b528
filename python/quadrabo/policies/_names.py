"""Policies by name."""

from .._propose.policy import Policy
from .._util import checks
from ._alternating import AlternatingSearch
from ._greedy import GreedySearch
from ._thompson import Thompson
from ._ucb import UCB

POLICIES: dict[str, type[Policy] | None] = {
    "auto": None,  # the core's own
    "thompson": Thompson,
    "ucb": UCB,
    "greedy_search": GreedySearch,
    "alternating_search": AlternatingSearch,
}


def make_policy(policy: str | Policy | None) -> Policy | None:
    if isinstance(policy, Policy | None):
        return policy
    if isinstance(policy, str) and policy in POLICIES:
        return kind() if (kind := POLICIES[policy]) else None
    raise ValueError(
        f"{checks.refuse('policy', policy, 'an object from quadrabo.policies')}, "
        f"or one of {list(POLICIES)}"
    )
