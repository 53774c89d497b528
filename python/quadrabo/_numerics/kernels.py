"""Kernels, and their assignment to groups of knobs."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from .._util import checks


def _check(kernel: "Kernel") -> None:
    lengthscale: Any = kernel.lengthscale
    if checks.array("lengthscale", lengthscale).ndim:
        lengthscale = tuple(checks.positive("lengthscale", each) for each in lengthscale)
    else:
        lengthscale = checks.positive("lengthscale", lengthscale)
    object.__setattr__(kernel, "lengthscale", lengthscale)
    if kernel.variance is not None:
        object.__setattr__(kernel, "variance", checks.positive("variance", kernel.variance))


@dataclass(frozen=True)
class SquaredExponential:
    """The kernel of a smooth function: variance * exp(-r^2 / 2), with r in lengthscales.

    A kernel says how alike a function's values are at two points that lie a distance r apart.

    Args:
        lengthscale: The distance over which the function changes much, as a fraction of a knob's
            range. It is one number, or one for each knob.
        variance: The variance of the function's values. Without it, an optimiser learns it, and
            `FourierFeatures` takes 1.
    """

    lengthscale: float | Sequence[float] = 0.3
    variance: float | None = None

    def __post_init__(self) -> None:
        _check(self)


@dataclass(frozen=True)
class Matern:
    """The kernel of a rougher function: the product of one Matérn kernel for each knob.

    Args:
        nu: The smoothness. With 0.5, 1.5 or 2.5, the function has no, one or two derivatives.
        lengthscale: The distance over which the function changes much, as a fraction of a knob's
            range. It is one number, or one for each knob.
        variance: The variance of the function's values. Without it, an optimiser learns it, and
            `FourierFeatures` takes 1.
    """

    nu: float = 2.5
    lengthscale: float | Sequence[float] = 0.3
    variance: float | None = None

    def __post_init__(self) -> None:
        if checks.number("nu", self.nu) not in (0.5, 1.5, 2.5):
            raise checks.refuse("nu", self.nu, "0.5, 1.5 or 2.5")
        _check(self)


Kernel = SquaredExponential | Matern


def parse_groups(name: str, groups: Any, position: Callable[[Any], int]) -> list[list[int]]:
    """Groups as lists of positions. `position` looks up one knob, or raises."""

    def items(value: Any) -> list[Any]:
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise checks.refuse(name, groups, "a list of groups, each a list of knobs")
        return list(value)

    parsed = [[position(knob) for knob in items(group)] for group in items(groups)]
    for index, group in enumerate(parsed):
        if not group:
            raise ValueError(f"{name}[{index}] is empty; each group needs at least one knob")
        if len(set(group)) < len(group):
            raise ValueError(f"{name}[{index}] names a knob twice")
    return parsed


def kernel_per_group(
    kernel: Kernel | Sequence[Kernel], groups: list[list[int]], dim: int
) -> list[Kernel]:
    """Each with one lengthscale per knob of its group."""
    shared = not isinstance(kernel, Sequence)
    kernels = list(kernel) if isinstance(kernel, Sequence) else [kernel] * len(groups)
    if not all(isinstance(each, Kernel) for each in kernels):
        raise checks.refuse("kernel", kernel, "a SquaredExponential, a Matern, or a list of them")
    if len(kernels) != len(groups):
        raise ValueError(f"got {len(kernels)} kernels for {len(groups)} groups")

    assigned = []
    for each, group in zip(kernels, groups, strict=True):
        scales = np.asarray(each.lengthscale)
        wanted = dim if shared else len(group)
        if scales.ndim and len(scales) != wanted:
            raise checks.refuse("lengthscale", each.lengthscale, f"one number, or {wanted}")
        scales = scales[group] if shared and scales.ndim else np.broadcast_to(scales, len(group))
        assigned.append(replace(each, lengthscale=scales.tolist()))
    return assigned


def assign_kernels(
    kernel: Kernel | Sequence[Kernel] | None, groups: list[list[int]], dim: int, variance: float
) -> list[_core.Group]:
    """The core's groups. `variance` stands in where a kernel has none; None leaves all open."""
    if kernel is None:
        return [_core.Group(group, [], variance, math.inf) for group in groups]
    return [
        _core.Group(
            group,
            np.asarray(each.lengthscale).tolist(),
            each.variance or variance,
            each.nu if isinstance(each, Matern) else math.inf,
        )
        for each, group in zip(kernel_per_group(kernel, groups, dim), groups, strict=True)
    ]
