"""Bayesian optimisation of many knobs on a live, noisy system."""

from . import _core, policies
from ._campaign import old_pickles as _old_pickles
from ._campaign.confirmation import Confirmation
from ._campaign.optimizer import Optimizer
from ._campaign.results import Recommendation, Result
from ._campaign.run import maximize, minimize
from ._campaign.simulator import Simulator
from ._model.summary import Effect, Summary
from ._numerics.features import FourierFeatures, gauss_hermite, gauss_legendre
from ._numerics.kernels import Matern, SquaredExponential
from ._numerics.posterior import Minimum, Path, Posterior
from ._propose.untried import SpaceExhausted
from ._record.trial import Trial
from ._space.knobs import Choice, Context, Integer, Levels, Real
from ._util.build_info import build_info

__version__ = _core.version()

__all__ = [
    "Choice", "Confirmation", "Context", "Effect", "FourierFeatures", "Integer", "Levels", "Matern",
    "Minimum", "Optimizer", "Path", "Posterior", "Real", "Recommendation", "Result",
    "Simulator", "SpaceExhausted", "SquaredExponential", "Summary", "Trial", "build_info",
    "gauss_hermite", "gauss_legendre", "maximize", "minimize", "policies",
]  # fmt: skip

for _name in set(__all__) - {"policies"}:  # pickles then name this module, and not a private one
    globals()[_name].__module__ = __name__
_old_pickles.register({_name: globals()[_name] for _name in __all__})
