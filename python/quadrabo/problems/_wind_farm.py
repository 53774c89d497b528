"""Wake steering on the FLORIS simulator."""

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from ._problem import Problem


def wind_farm() -> Problem:
    """Minus the power in MW of a 4 x 4 farm, as a function of its yaw angles in degrees.

    Knob 4 * column + row is the turbine in that column, counted from upwind. `optimum` is what
    FLORIS's own serial-refine optimiser reaches, so a run can end slightly beyond it. It needs the
    `demo` extra.
    """
    farm = require("floris", extra="demo").FlorisModel("defaults")
    column, row = np.divmod(np.arange(16), 4)
    farm.set(
        layout_x=630.0 * column,
        layout_y=378.0 * row,
        wind_directions=[272.0],
        wind_speeds=[8.0],
        turbulence_intensities=[0.06],
    )

    def function(yaw: NDArray[np.float64]) -> float:
        farm.set(yaw_angles=np.array([yaw], dtype=float))
        farm.run()
        return -float(farm.get_farm_power()[0]) / 1e6

    return Problem(function, [(-30.0, 30.0)] * 16, -19.749, 200, noise=0.02)
