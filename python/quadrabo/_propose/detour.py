"""The way to a setting, where rules or a list of candidates may bar the straight one."""

import numpy as np

from .._model.cache import ModelCache
from .._space.moves import Moves
from .._space.route import route
from .._space.space import Setting
from .region import StepRegion

MAX_BRANCHES = 4000


def legal_route(cache: ModelCache, moves: Moves, start: Setting, goal: Setting) -> list[Setting]:
    """Each step is legal, and within the step limits. Raises ValueError if no such way is found."""
    restrictions, space = cache.history.restrictions, moves.space
    straight = route(moves, cache.history.linear, start, goal)
    if not any(
        restrictions.fault(s) or (restrictions.at_rest(s) != s).any() for s in straight[:-1]
    ):
        return straight

    def is_in_reach(one: Setting, other: Setting) -> bool:
        return bool((moves.distances(one, other) <= moves.max_step + 1e-9 * space.steps).all())

    # A rapidly exploring random tree (LaValle 1998) that heads for the goal while it can.
    settings, parents = [np.where(space.is_context, goal, start)], [0]
    points = np.empty((MAX_BRANCHES + 1, space.dim))
    points[0] = cache.points(settings[0])
    rng, parent, target = np.random.default_rng(0), 0, goal
    for _ in range(MAX_BRANCHES):
        region = StepRegion(cache, moves, settings[parent], goal[space.contexts])
        step = region.setting(cache.points(target))
        if is_new := not (points[: len(settings)] == cache.points(step)).all(axis=1).any():
            points[len(settings)] = cache.points(step)
            settings.append(step)
            parents.append(parent)
        if is_new and is_in_reach(step, goal):
            break
        if is_new and space.length(step, goal) < space.length(settings[parent], goal):
            parent, target = len(settings) - 1, goal
        else:
            aim = rng.uniform(-0.1, 1.1, space.dim)
            aim = np.where(rng.random(space.dim) < rng.random(), aim, cache.points(goal))
            parent = int(np.square(points[: len(settings)] - aim).sum(axis=1).argmin())
            target = space.unsnapped(aim)
    else:
        raise ValueError("no route there was found whose steps are all legal and within max_step")

    way, last = [], len(settings) - 1
    while last:
        way.append(settings[last])
        last = parents[last]
    steps, here, way = [], settings[0], [goal, *way]
    while here is not goal:  # each goes to the furthest setting on the way that is in reach
        place = next((i for i, each in enumerate(way) if is_in_reach(here, each)), len(way) - 1)
        steps.append(here := way[place])
        del way[place:]
    return steps
