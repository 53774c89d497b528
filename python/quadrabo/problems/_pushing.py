"""Two robot hands push two objects toward their goals (Wang et al. 2018), on Box2D."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from ._problem import Problem

_STARTS = [(0.0, 2.0), (0.0, -2.0)]
_GOALS = [(4.0, 3.5), (-4.0, 3.5)]
_HAND = [(-5.0, 5.0)] * 2 + [(-10.0, 10.0)] * 2 + [(2.0, 30.0), (0.0, 2 * math.pi)]
_GAIN = 30  # of the hands' velocity control
_COASTING = 100  # steps after the last hand stops


def robot_pushing(seed: int = 0) -> Problem:
    """The objects' total distance from their goals at the end; 11.07 if neither moves.

    Knobs 0 to 5 are the first hand's start x and y, target velocity x and y, duration and start
    angle, and 6 to 11 the second's. 12 and 13 are their target spins. The velocities are off by a
    small error in each call, drawn from `seed`. It needs the `control` extra.
    """
    box2d, rng = require("Box2D", extra="control"), np.random.default_rng(seed)

    def function(x: NDArray[np.float64]) -> float:
        knobs = np.array(x, dtype=float)
        hands = knobs[:12].reshape(2, 6)
        hands[:, 2:4] += rng.normal(0, 0.01, (2, 2))
        return _push(box2d, hands.tolist(), knobs[12:].tolist())

    return Problem(function, _HAND * 2 + [(-5.0, 5.0)] * 2, 0.0, 2000, noise=1.0)


def _push(box2d: Any, hands: list[list[float]], spins: list[float]) -> float:
    world = box2d.b2World(gravity=(0, 0))
    table = world.CreateStaticBody()

    def place(shape: Any, density: float, friction: float, grip: float, **pose: Any) -> Any:
        body = world.CreateDynamicBody(**pose)
        body.CreateFixture(shape=shape, density=density, friction=friction)
        world.CreateFrictionJoint(bodyA=table, bodyB=body, maxForce=grip, maxTorque=2)
        return body

    shapes = [box2d.b2PolygonShape(box=(0.5, 0.5)), box2d.b2CircleShape(radius=1)]
    objects = [place(s, 0.05, 0.01, 5, position=p) for s, p in zip(shapes, _STARTS, strict=True)]
    drives = []
    for (x, y, vx, vy, duration, angle), spin in zip(hands, spins, strict=True):
        body = place(box2d.b2PolygonShape(box=(1, 0.3)), 0.1, 0.1, 2, position=(x, y), angle=angle)
        drives.append((body, _GAIN * body.mass, vx, vy, spin, int(10 * duration)))

    for step in range(max(drive[-1] for drive in drives) + _COASTING):
        for body, gain, vx, vy, spin, steps in drives:
            if step < steps:
                velocity = body.linearVelocity
                body.ApplyForceToCenter((gain * (vx - velocity.x), gain * (vy - velocity.y)), True)
                body.ApplyTorque(gain * (spin - body.angularVelocity), True)
        world.Step(0.01, 10, 10)
    ends = [(body.position.x, body.position.y) for body in objects]
    return sum(map(math.dist, ends, _GOALS))
