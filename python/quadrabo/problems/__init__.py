"""Problems to try the optimiser on. All are written for minimising."""

from ._lander import lunar_lander
from ._problem import Problem
from ._pushing import robot_pushing
from ._synthetic import ackley, branin, hartmann, michalewicz, rosenbrock, styblinski_tang
from ._wind_farm import wind_farm

__all__ = [
    "Problem",
    "ackley",
    "branin",
    "hartmann",
    "lunar_lander",
    "michalewicz",
    "robot_pushing",
    "rosenbrock",
    "styblinski_tang",
    "wind_farm",
]
