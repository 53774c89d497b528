"""The formulas of Mutný and Krause's supplement, and features of a given size to hold them to."""

import math

import numpy as np

import quadrabo as qb
from bench.paper.exact import covariance


def hermite_bound(nodes: int, dim: int, lengthscale: float) -> float:
    """Equation 49 and Proposition 2."""
    ratio = math.lgamma(nodes + 1) - math.lgamma(2 * nodes + 1)
    return (
        dim
        * 2 ** (dim - 1)
        * math.sqrt(math.pi)
        * math.exp(ratio - 2 * nodes * math.log(lengthscale))
    )


def mean_bound(error: float, rows: int, noise: float, norm: float, delta: float = 0.05) -> float:
    """Theorem 5."""
    return error * (rows + 1) ** 2 / noise**2 * (norm + math.sqrt(-2 * math.log(delta)))


def sd_bound(error: float, rows: int, noise: float) -> float:
    """Proposition 1."""
    return 2 * rows**2 * math.sqrt(error) / noise


def gain_bound(features: int, rows: int, noise: float) -> float:
    """Lemma 5."""
    return features * math.log1p(rows / noise**2)


def corollary_count(horizon: int, dim: int, lengthscale: float) -> int:
    """Corollary 1's number of features for a group of `dim` knobs."""
    return math.ceil(max(2 * math.log(horizon**3, 16 / math.e) ** dim, lengthscale**-2))


def sized_features(
    rule: str, kernel: object, groups: list[list[int]], size: int, seed: int = 0
) -> qb.FourierFeatures:
    """`size` features per group, rounded up to what the rule can give."""
    nodes = math.ceil(size / 2 if rule == "random" else size ** (1 / len(groups[0])))
    return qb.FourierFeatures(kernel, groups[-1][-1] + 1, groups, rule=rule, nodes=nodes, seed=seed)


def grid(dim: int) -> np.ndarray:
    axes = np.meshgrid(*[np.linspace(0, 1, 401 if dim == 1 else 26)] * dim)
    return np.column_stack([axis.ravel() for axis in axes])


def kernel_error(features: qb.FourierFeatures, lengthscale: float, nu: float | None) -> float:
    """The largest between a grid and two corners, which covers offsets (a, b) and (a, -b)."""
    points = grid(features.dim)
    corners = np.array([np.zeros(features.dim), np.eye(features.dim)[0]])
    exact = covariance(points, corners, lengthscale, nu)
    return float(np.abs(features(points) @ features(corners).T - exact).max())
