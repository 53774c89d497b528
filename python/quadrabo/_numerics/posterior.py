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
    """`lower_bound` is always true. `certified` says that it is within `tol` of `value`."""

    x: Array
    value: float
    lower_bound: float
    certified: bool


class Path:
    """One function from a posterior. Later updates of the posterior do not change it."""

    def __init__(self, native: _core.Path, dim: int, threads: int) -> None:
        self._native, self._dim, self._threads = native, dim, threads

    def __call__(self, X: ArrayLike) -> Array:
        """(n, dim) -> (n,)."""
        return self._native.evaluate(checks.points("X", X, self._dim), False, self._threads)[0]

    def gradient(self, X: ArrayLike) -> Array:
        """(n, dim) -> (n, dim)."""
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
        """The global minimum on the unit cube of the path plus the cost of moving from `x0`.

        `move_cost` is per unit moved, `move_charge` is for moving a knob at all, and `max_step`
        limits the move; each is one number or one per knob. The search gives up the proof after
        evaluating `max_work` waves for a group.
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
    """Bayesian linear regression on `features`, with zero prior mean and Gaussian noise.

    `noise` is a standard deviation. Below 1e-9 of the prior sd it is raised to that.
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
        return self._native.noise

    @property
    def information_gain(self) -> float:
        """log det(I + K / noise^2) / 2, over all rows so far."""
        with self._lock:
            return self._native.information_gain

    def update(self, X: ArrayLike, y: ArrayLike) -> None:
        """Conditions on one row or many. If it raises, nothing has changed."""
        points = checks.points("X", X, self._dim)
        values = checks.column("y", y, len(points), "X")
        with self._lock:
            self._native.update(points, values, self._threads)

    def predict(self, X: ArrayLike) -> tuple[Array, Array]:
        """The mean and the sd of the function, without the noise; each (n,)."""
        with self._lock:
            return self._native.predict(checks.points("X", X, self._dim), False, self._threads)[:2]

    def predict_gradient(self, X: ArrayLike) -> tuple[Array, Array]:
        """The gradients of the mean and of the sd; each (n, dim)."""
        with self._lock:
            return self._native.predict(checks.points("X", X, self._dim), True, self._threads)[2:]

    def sample(self, seed: int | None = None, *, scale: float = 1.0) -> Path:
        """A draw, with its deviation from the mean times `scale`. So 0 gives the mean."""
        with self._lock:
            native = self._native.sample(checks.seed(seed), checks.finite("scale", scale, 0))
        return Path(native, self._dim, self._threads)
