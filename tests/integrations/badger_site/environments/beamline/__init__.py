from typing import ClassVar

import numpy as np
from badger import environment

MAGNETS = {"q1": -1.0, "q2": 0.0, "q3": 0.5}
NOISE = np.random.default_rng(0)


class Environment(environment.Environment):
    name = "beamline"
    variables: ClassVar = {name: [-2, 2] for name in MAGNETS}
    observables: ClassVar = ["size", "loss"]

    def get_variables(self, variable_names):
        return {name: MAGNETS[name] for name in variable_names}

    def set_variables(self, variable_inputs):
        MAGNETS.update(variable_inputs)

    def get_observables(self, observable_names):
        q1, q2, q3 = MAGNETS.values()
        size = (q1 - 1) ** 2 + (q2 - 1) ** 2 + q3**2 + NOISE.normal(0, 0.01)
        return {"size": size, "loss": q1 + q2}
