"""Problems to try the optimiser on. All are written for minimising."""

from ._problem import Problem
from ._synthetic import ackley, branin, hartmann, michalewicz, rosenbrock, styblinski_tang
from ._wind_farm import wind_farm

__all__ = [
    "Problem",
    "ackley",
    "branin",
    "hartmann",
    "michalewicz",
    "rosenbrock",
    "styblinski_tang",
    "wind_farm",
]
