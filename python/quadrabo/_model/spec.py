"""From an optimiser's options to a core model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _core
from .._numerics.features import FourierFeatures
from .._numerics.kernels import Kernel, assign_kernels, parse_groups
from .._space.space import Points, Space
from .._util import checks
from .._util.checks import Array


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
    has_cost: bool = False

    @property
    def is_fixed(self) -> bool:
        return self.features is not None and self.noise is not None

    def build(
        self,
        limits: Sequence[tuple[float, float]] = (),
        keeps_rows: bool = False,
        formula: _core.Formula | None = None,
        references: Sequence[float] = (),
        plan: _core.Plan | None = None,
        sources: Sequence[Sequence[_core.SourceModel | None]] = (),
    ) -> _core.Models:
        return _core.Models(
            choices=self.choices,
            groups=assign_kernels(self.kernel, self.groups, len(self.choices), 0.0),
            find_pairs=self.find_pairs,
            remainder=self.remainder,
            warp=self.warp,
            noise=self.noise,
            memory=self.memory,
            features=self.features._native if self.features else None,
            limits=limits,
            has_cost=self.has_cost,
            keeps_rows=keeps_rows,
            formula=formula,
            references=references,
            plan=plan,
            sources=sources,
        )

    def fitted(self, points: Points, values: Array, threads: int) -> _core.Model:
        """A model of just these rows."""
        models = self.build()
        models.add(points, values[:, None], np.empty((0, 0)), np.zeros(len(values)))
        if warning := models.update(threads):
            checks.warn(warning, RuntimeWarning)
        return models.objective


def make_spec(space: Space, has_cost: bool, options: Any) -> ModelSpec:
    """Checks an optimiser's options for its objective's model."""
    kernel, groups, initial_groups = options.kernel, options.groups, options.initial_groups
    features, remainder = options.features, options.remainder
    noise = None if options.noise is None else checks.finite("noise", options.noise, 0)
    memory = 0 if options.memory is None else checks.integer("memory", options.memory, 10)
    spec = ModelSpec(
        space.choices, noise=noise, memory=memory, features=features, has_cost=has_cost
    )
    if features is not None:
        if not isinstance(features, FourierFeatures) or features.dim != space.dim:
            raise checks.refuse("features", features, f"a FourierFeatures with dim={space.dim}")
        if remainder or not (kernel is None and groups is None and initial_groups is None):
            raise ValueError("features takes the place of kernel, groups and remainder")
        if space.is_choice.any():
            raise ValueError("features cannot model a Choice; give kernel and groups instead")
        return spec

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
    return replace(
        spec, groups=parsed, kernel=kernel, find_pairs=groups is None, remainder=remainder
    )
