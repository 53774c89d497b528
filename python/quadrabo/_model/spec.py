"""From an optimiser's options to a core model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import _core
from .._numerics.features import FourierFeatures
from .._numerics.kernels import Kernel, assign_kernels, parse_groups
from .._space.space import Space
from .._util import checks


@dataclass(frozen=True)
class ModelSpec:
    """What the user has fixed of a model. The defaults leave everything to be learned."""

    choices: list[int]
    groups: list[list[int]] = field(default_factory=list)
    kernel: Kernel | Sequence[Kernel] | None = None
    find_pairs: bool = True
    remainder: bool = True
    warp: bool = True
    noise: float | None = None
    memory: int = 0
    features: FourierFeatures | None = None

    def build(self) -> _core.Model:
        dim = len(self.choices)
        return _core.Model(
            dim,
            self.choices,
            assign_kernels(self.kernel, self.groups, dim, 0.0),
            self.find_pairs,
            self.remainder,
            self.warp,
            self.noise,
            self.memory,
            self.features._native if self.features else None,
        )


def make_spec(
    space: Space,
    kernel: Kernel | Sequence[Kernel] | None,
    groups: Any,
    initial_groups: Any,
    noise: float | None,
    remainder: bool | None,
    features: FourierFeatures | None,
    memory: int | None,
    warp: bool,
) -> ModelSpec:
    """Checks an optimiser's options for its objective's model."""
    noise = None if noise is None else checks.finite("noise", noise, 0)
    memory = 0 if memory is None else checks.integer("memory", memory, 10)
    if features is not None:
        if not isinstance(features, FourierFeatures) or features.dim != space.dim:
            raise checks.refuse("features", features, f"a FourierFeatures with dim={space.dim}")
        if remainder or not (kernel is None and groups is None and initial_groups is None):
            raise ValueError("features takes the place of kernel, groups and remainder")
        if space.is_choice.any():
            raise ValueError("features cannot model a Choice; give kernel and groups instead")
        return ModelSpec(space.choices, noise=noise, memory=memory, features=features)

    parsed = [[knob] for knob in range(space.dim)]
    if groups is not None:
        if initial_groups is not None:
            raise ValueError("give groups, which are fixed, or initial_groups, but not both")
        parsed = parse_groups("groups", groups, space.position)
        covered = {knob for group in parsed for knob in group}
        missing = [
            space.keys[knob]
            for knob, axis in enumerate(space.axes)
            if knob not in covered and axis.count > 1
        ]
        if not parsed or (missing and not remainder):
            raise ValueError(f"groups leaves out the knobs {missing}; each must be in a group")
    elif isinstance(kernel, Sequence) and len(kernel) != space.dim:
        raise ValueError(f"got {len(kernel)} kernels; without groups, give one, or one per knob")
    elif initial_groups is not None:
        seeds = parse_groups("initial_groups", initial_groups, space.position)
        parsed += [group for group in seeds if len(group) > 1]
    remainder = groups is None if remainder is None else bool(remainder)
    return ModelSpec(space.choices, parsed, kernel, groups is None, remainder, warp, noise, memory)
