"""Bayesian optimisation of many knobs on a live, noisy system."""

from . import _core, policies
from ._build_info import build_info
from ._features import FourierFeatures, gauss_hermite, gauss_legendre
from ._kernels import Matern, SquaredExponential
from ._knobs import Choice, Context, Integer, Real
from ._optimizer import Optimizer
from ._posterior import Posterior
from ._results import Result
from ._run import maximize, minimize
from ._trial import Trial
from ._untried import SpaceExhausted

__version__ = _core.version()

__all__ = [
    "Choice",
    "Context",
    "FourierFeatures",
    "Integer",
    "Matern",
    "Optimizer",
    "Posterior",
    "Real",
    "Result",
    "SpaceExhausted",
    "SquaredExponential",
    "Trial",
    "build_info",
    "gauss_hermite",
    "gauss_legendre",
    "maximize",
    "minimize",
    "policies",
]
