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
    """The Gauss-Hermite rule, for integrals over the real line against exp(-z^2).

    Args:
        n: The number of nodes, up to 4,096.

    Returns:
        The nodes and their weights. A weight that is too small for a float is 0.
    """
    return _core.gauss_hermite(checks.integer("the number of nodes", n, 1))


def gauss_legendre(n: int) -> tuple[Array, Array]:
    """The Gauss-Legendre rule, for integrals over [-1, 1].

    Args:
        n: The number of nodes, up to 4,096.

    Returns:
        The nodes and their weights.
    """
    return _core.gauss_legendre(checks.integer("the number of nodes", n, 1))


class FourierFeatures:
    """Sines and cosines on the unit cube, whose inner product approximates a sum of kernels.

    The sum has one kernel for each group of knobs. Call the object with points to get their
    features.

    Args:
        kernel: One kernel for all groups, or a list with one for each. Each group gets its kernel's
            whole variance.
        dim: The number of knobs.
        groups: Lists of the positions of knobs that interact. They may overlap. The default is one
            group per knob.
        tol: The largest error of each group's kernel, relative to its variance. It decides the
            number of features. The default is 1e-6 for a squared exponential. For a Matérn kernel
            it is 2e-4, 3e-3 or 6e-2, for a `nu` of 2.5, 1.5 or 0.5, times 3 for each further knob
            in the group.
        rule: How the frequencies are chosen: "hermite", "legendre", "equispaced" or "random". The
            default is whichever of the first three needs the fewest features.
        nodes: Sets the size in place of `tol`: the number of frequencies per knob, or for the
            random rule per group.
        seed: Draws the random rule's frequencies.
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
        """The number of knobs."""
        return int(self._arguments["dim"])

    @property
    def groups(self) -> list[list[int]]:
        """For each group, the positions of its knobs."""
        return [list(group) for group in self._arguments["groups"]]

    @property
    def size(self) -> int:
        """The number of features, of all groups together."""
        return self._native.size

    @property
    def error_bound(self) -> float:
        """Bounds |k(x, y) - features(x) . features(y)| everywhere on the unit cube.

        For the random rule it bounds the error at any one pair of points, except with probability
        1e-6 per group.
        """
        return self._native.error_bound

    def __call__(self, X: ArrayLike) -> Array:
        """The features of the points `X`, which has the shape (n, dim), as an (n, size) array."""
        return self._native.evaluate(checks.points("X", X, self.dim), 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(FourierFeatures, **self._arguments), ()

    def __repr__(self) -> str:
        return f"<FourierFeatures dim={self.dim} size={self.size} error={self.error_bound:.2g}>"
