"""A scikit-learn regressor."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from .. import _core
from .._model.spec import ModelSpec
from .._numerics.features import FourierFeatures
from .._numerics.kernels import SquaredExponential, parse_groups
from .._space.space import MAX_KNOBS
from .._util import checks
from .._util.checks import Array
from .._util.extras import require

__all__ = ["AdditiveGPRegressor"]

_base = require("sklearn.base", extra="sklearn")
_validation = require("sklearn.utils.validation", extra="sklearn")
_linalg = require("scipy.linalg", extra="sklearn")
_BaseEstimator: Any = _base.BaseEstimator
_RegressorMixin: Any = _base.RegressorMixin

_MAX_FEATURES = 4096
_CHUNK = 2**21  # numbers in one block of features
_SPAN = 0.7  # the training range's part of the unit cube, on which alone the features hold
_CONSTANT_SD = 10.0  # of the intercept's prior, in the sd of y
# The features' tolerance and the shortest lengthscale, from the finest to the smallest.
_RESOLUTIONS = ((1e-8, 0), (1e-5, 0), (1e-3, 0), (1e-3, 0.05), (1e-3, 0.15), (1e-2, 0.5))


class AdditiveGPRegressor(_RegressorMixin, _BaseEstimator):  # type: ignore[misc]
    """A Gaussian process with a part per column and on learned pairs, for any number of rows.

    What is not fixed is learned from a sample of the rows. The posterior then takes all rows.

    Args:
        groups: Fixes the parts, as lists of column positions.
        noise: Fixes the standard deviation of a measurement.
        random_state: Draws the sample.

    Attributes:
        groups_: After `fit`, the parts that are in use.
        noise_: After `fit`, the standard deviation of a measurement that is in use.
    """

    def __init__(
        self,
        *,
        groups: Sequence[Sequence[int]] | None = None,
        noise: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.groups = groups
        self.noise = noise
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from a table, and returns the regressor.

        Args:
            X: One row for each measurement, with up to 500 columns.
            y: The measured values.
        """
        X, y = _validation.validate_data(self, X, y, dtype=[np.float64, np.float32], y_numeric=True)
        y = checks.array("y", y)
        low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
        centre, width = low / 2 + high / 2, np.where(high > low, high - low, np.inf)
        sample = self._sample(*X.shape)
        model = self._learn(0.5 + (X[sample] - centre) / width, y[sample])
        features = _features_of(model.groups, X.shape[1])
        design = partial(_design, features, centre, width / _SPAN)

        # The core's Posterior cannot be pickled, so this keeps the sums that determine it.
        offset = float(y.mean())
        gram, moment = np.zeros((features.size + 1,) * 2), np.zeros(features.size + 1)
        for rows in _chunks(len(X), len(gram)):
            block = design(X[rows])
            gram += block.T @ block
            moment += block.T @ ((y[rows] - offset) / model.unit)
        # A smaller noise would be lost in the rounding of the sums.
        variance = max(model.latent_noise**2, 1e-14 * np.trace(gram))
        gram[np.diag_indices_from(gram)] += variance
        factor = _linalg.cholesky(gram, lower=True, overwrite_a=True)

        self._design, self._offset, self._factor = design, offset, factor
        self._weights = model.unit * _linalg.cho_solve((factor, True), moment)
        self.groups_ = features.groups
        self.noise_ = model.unit * float(np.sqrt(variance))
        return self

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predicted mean for each row.

        Args:
            X: Rows with the columns that `fit` got.
            return_std: Return each prediction's standard deviation too. It leaves out the noise.
        """
        _validation.check_is_fitted(self, "groups_")
        X = _validation.validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        mean, sd = np.empty(len(X)), np.empty(len(X) if return_std else 0)
        for rows in _chunks(len(X), len(self._weights)):
            block = self._design(X[rows])
            mean[rows] = self._offset + block @ self._weights
            if return_std:
                whitened = _linalg.solve_triangular(self._factor, block.T, lower=True)
                sd[rows] = self.noise_ * np.linalg.norm(whitened, axis=0)
        return (mean, sd) if return_std else mean

    def _sample(self, count: int, dim: int) -> Any:
        """As many rows as the core fits hyperparameters to, and some that it tests them on."""
        seed = _validation.check_random_state(self.random_state).randint(2**31)
        size = min(count, max(400, 10 * min(dim, 200) + 100))
        return np.random.default_rng(seed).choice(count, size, replace=False)

    def _learn(self, points: Array, values: Array) -> _core.Model:
        dim = points.shape[1]
        if dim > MAX_KNOBS:
            raise ValueError(f"X has {dim} columns; the limit is {MAX_KNOBS}")
        groups = [[column] for column in range(dim)]
        if self.groups is not None:
            position = partial(checks.integer, "a column in groups", most=dim - 1)
            if not (groups := parse_groups("groups", self.groups, position)):
                raise checks.refuse("groups", self.groups, "at least one group")
        noise = None if self.noise is None else checks.finite("noise", self.noise, 0)
        pairs = self.groups is None
        spec = ModelSpec([0] * dim, groups, None, pairs, remainder=False, warp=False, noise=noise)
        return spec.fitted(points, values, 0)


def _features_of(groups: list[_core.Group], dim: int) -> FourierFeatures:
    """The finest features that stay within the limit."""
    for tol, shortest in _RESOLUTIONS:
        kernels = [
            SquaredExponential([_SPAN * max(each, shortest) for each in g.lengthscales], g.variance)
            for g in groups
        ]
        try:
            features = FourierFeatures(kernels, dim, [g.knobs for g in groups], tol=tol)
        except ValueError:  # more than the core makes at all
            continue
        if features.size <= _MAX_FEATURES:
            if shortest:
                message = f"lengthscales are raised to {shortest} of a column's range, to stay"
                warnings.warn(f"{message} within {_MAX_FEATURES} features", RuntimeWarning, 3)
            return features
    raise ValueError(f"the groups need over {_MAX_FEATURES} features; make them smaller or fewer")


def _design(features: FourierFeatures, centre: Array, width: Array, X: Array) -> Array:
    """(n, size + 1): the features and the intercept's column."""
    points = np.clip(0.5 + (X - centre) / width, 0, 1)
    return np.column_stack([features(points), np.full(len(X), _CONSTANT_SD)])


def _chunks(count: int, size: int) -> Iterator[slice]:
    step = _CHUNK // size
    return (slice(first, first + step) for first in range(0, count, step))
