"""The Gaussian process posterior on Fourier features, and the paths that are drawn from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._util import checks
from .._util.checks import Array
from .._util.locks import Lock
from .features import FourierFeatures


@dataclass(frozen=True)
class Minimum:
    """What `Path.minimize` found.

    Attributes:
        x: The best point, in the unit cube.
        value: The path's value there, plus the cost of moving there.
        lower_bound: A number that no allowed point's value is below. It always holds.
        certified: Whether `lower_bound` is within `tol` of `value`, which proves the minimum
            global.
    """

    x: Array
    value: float
    lower_bound: float
    certified: bool


class Path:
    """One function that `Posterior.sample` has drawn. Later updates do not change it."""

    def __init__(self, native: _core.Path, dim: int, threads: int) -> None:
        self._native, self._dim, self._threads = native, dim, threads

    def __call__(self, X: ArrayLike) -> Array:
        """The values at the points `X`, which has the shape (n, dim), as an (n,) array."""
        return self._native.evaluate(checks.points("X", X, self._dim), False, self._threads)[0]

    def gradient(self, X: ArrayLike) -> Array:
        """The gradients at the points `X`. Both have the shape (n, dim)."""
        return self._native.evaluate(checks.points("X", X, self._dim), True, self._threads)[1]

    def minimize(
        self,
        tol: float = 1e-6,
        *,
        x0: ArrayLike | None = None,
        move_cost: ArrayLike | None = None,
        move_charge: ArrayLike | None = None,
        max_step: ArrayLike | None = None,
        max_work: int = 10**9,
    ) -> Minimum:
        """Finds the global minimum on the unit cube of the path, plus the cost of moving there.

        Args:
            tol: How far the result's value may lie above the true minimum.
            x0: The point that the move starts from. The next three options need it, and each is one
                number or one for each knob.
            move_cost: The cost per unit moved.
            move_charge: The cost of moving a knob at all.
            max_step: The longest move of a knob.
            max_work: The search gives up its proof after evaluating this many waves for one group.
                The default takes a few seconds.
        """
        if x0 is None and not (move_cost is None and move_charge is None and max_step is None):
            raise ValueError("move_cost, move_charge and max_step need x0, where the move starts")
        position, reach = self._per_knob("x0", x0, 0), self._per_knob("max_step", max_step, 1)
        if np.any(position > 1):
            raise checks.refuse("x0", x0, "a point in the unit cube")
        domain = _core.Domain(
            lower=np.maximum(position - reach, 0),
            upper=np.minimum(position + reach, 1),
            position=position,
            weight=self._per_knob("move_cost", move_cost, 0),
            charge=self._per_knob("move_charge", move_charge, 0),
        )
        tol, max_work = checks.positive("tol", tol), checks.integer("max_work", max_work, 1)
        return Minimum(*self._native.minimize(domain, tol, max_work, self._threads))

    def _per_knob(self, name: str, value: ArrayLike | None, default: float) -> Array:
        numbers = checks.array(name, default if value is None else value)
        if numbers.shape not in ((), (self._dim,)) or not np.all(numbers >= 0):
            raise checks.refuse(name, value, f"one number or {self._dim}, each 0 or more")
        return np.broadcast_to(numbers, self._dim)


class Posterior:
    """What is known of a function after some measurements, as a Gaussian process.

    It is a Bayesian linear regression on the features, with a prior mean of zero. An update and a
    draw take the same time however many measurements there have been.

    Args:
        features: They stand for the kernel.
        noise: The standard deviation of a measurement. It is raised to at least 1e-9 of the
            function's prior standard deviation.
        threads: How many threads the core may use. The default is one per core.
    """

    def __init__(
        self, features: FourierFeatures, noise: float, *, threads: int | None = None
    ) -> None:
        if not isinstance(features, FourierFeatures):
            raise checks.refuse("features", features, "a FourierFeatures")
        self._dim = features.dim
        self._threads = checks.threads(threads)
        self._native = _core.Posterior(features._native, checks.finite("noise", noise, 0))
        self._lock = Lock()  # the core runs without the GIL

    @property
    def noise(self) -> float:
        """The standard deviation of a measurement that is in use."""
        return self._native.noise

    @property
    def information_gain(self) -> float:
        """What all rows so far have told of the function: log det(I + K / noise^2) / 2."""
        with self._lock:
            return self._native.information_gain

    def update(self, X: ArrayLike, y: ArrayLike) -> None:
        """Takes in one measurement or many. If it raises, nothing has changed.

        Args:
            X: One point, or an array of the shape (n, dim).
            y: The measured value at each.
        """
        points = checks.points("X", X, self._dim)
        values = checks.column("y", y, len(points), "X")
        with self._lock:
            self._native.update(points, values, self._threads)

    def predict(self, X: ArrayLike) -> tuple[Array, Array]:
        """The mean and the sd of the function at the points `X`, without the noise; each (n,)."""
        with self._lock:
            return self._native.predict(checks.points("X", X, self._dim), False, self._threads)[:2]

    def predict_gradient(self, X: ArrayLike) -> tuple[Array, Array]:
        """The gradients of the mean and of the sd at the points `X`; each (n, dim)."""
        with self._lock:
            return self._native.predict(checks.points("X", X, self._dim), True, self._threads)[2:]

    def sample(self, seed: int | None = None, *, scale: float = 1.0) -> Path:
        """Draws one function that fits the measurements.

        Args:
            seed: Fixes the draw. By default a fresh one is taken.
            scale: Multiplies the draw's deviation from the mean, so 0 gives the mean itself.
        """
        with self._lock:
            native = self._native.sample(checks.seed(seed), checks.finite("scale", scale, 0))
        return Path(native, self._dim, self._threads)
