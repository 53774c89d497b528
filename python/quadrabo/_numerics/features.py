"""Quadrature rules, and the Fourier features that are built on them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._util import checks
from .._util.checks import Array
from .kernels import Kernel, assign_kernels, parse_groups

_RULES = [None, "hermite", "legendre", "equispaced", "random"]  # in the core's order
_MAX_DIM = 20_000


def gauss_hermite(n: int) -> tuple[Array, Array]:
    """Nodes and weights for the weight exp(-z^2). Weights too small for a float are 0."""
    return _core.gauss_hermite(checks.integer("the number of nodes", n, 1))


def gauss_legendre(n: int) -> tuple[Array, Array]:
    """Nodes and weights on [-1, 1]."""
    return _core.gauss_legendre(checks.integer("the number of nodes", n, 1))


class FourierFeatures:
    """Features on the unit cube whose inner product is a sum of one kernel per group.

    `kernel` is one for all groups or a list with one each, and `groups=None` is one group per knob.
    The size follows from `tol`, per group and relative to its variance, or from `nodes` per axis.
    `rule=None` takes whichever of "hermite", "legendre" and "equispaced" is smallest. "random"
    draws `nodes` frequencies per group from `seed`.
    """

    def __init__(
        self,
        kernel: Kernel | Sequence[Kernel],
        dim: int,
        groups: Sequence[Sequence[int]] | None = None,
        *,
        tol: float | None = None,
        rule: str | None = None,
        nodes: int | None = None,
        seed: int = 0,
    ) -> None:
        dim = checks.integer("dim", dim, 1, _MAX_DIM)
        if kernel is None:
            raise checks.refuse("kernel", kernel, "a SquaredExponential or a Matern")
        if rule not in _RULES:
            raise checks.refuse("rule", rule, f"one of {_RULES}")
        parsed = parse_groups(
            "groups",
            [[knob] for knob in range(dim)] if groups is None else groups,
            partial(checks.integer, "a knob in groups", most=dim - 1),
        )
        tol = None if tol is None else checks.positive("tol", tol)
        nodes = None if nodes is None else checks.integer("nodes", nodes, 1)
        seed = checks.seed(seed)
        self._native = _core.Features(
            dim, assign_kernels(kernel, parsed, dim, 1.0), _RULES.index(rule), tol, nodes, seed
        )
        self._arguments: dict[str, Any] = {
            "kernel": list(kernel) if isinstance(kernel, Sequence) else kernel,
            "dim": dim,
            "groups": parsed,
            "tol": tol,
            "rule": rule,
            "nodes": nodes,
            "seed": seed,
        }

    @property
    def dim(self) -> int:
        return int(self._arguments["dim"])

    @property
    def groups(self) -> list[list[int]]:
        return [list(group) for group in self._arguments["groups"]]

    @property
    def size(self) -> int:
        return self._native.size

    @property
    def error_bound(self) -> float:
        """Bounds |k(x, y) - features(x) . features(y)| everywhere on the unit cube.

        For the random rule it bounds the error at any one pair of points, except with probability
        1e-6 per group.
        """
        return self._native.error_bound

    def __call__(self, X: ArrayLike) -> Array:
        """(n, dim) -> (n, size)."""
        return self._native.evaluate(checks.points("X", X, self.dim), 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(FourierFeatures, **self._arguments), ()

    def __repr__(self) -> str:
        return f"<FourierFeatures dim={self.dim} size={self.size} error={self.error_bound:.2g}>"
