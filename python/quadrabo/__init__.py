"""Bayesian optimisation of many knobs on a live, noisy system."""

from . import _core, policies
from ._campaign import old_pickles  # noqa: F401
from ._campaign.optimizer import Optimizer
from ._campaign.results import Result
from ._campaign.run import maximize, minimize
from ._numerics.features import FourierFeatures, gauss_hermite, gauss_legendre
from ._numerics.kernels import Matern, SquaredExponential
from ._numerics.posterior import Posterior
from ._propose.untried import SpaceExhausted
from ._record.trial import Trial
from ._space.knobs import Choice, Context, Integer, Real
from ._util.build_info import build_info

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
