"""Two machines that pyAT simulates. Each starts at the centre of the unit cube.

A regret is counted as a share of the possible gain. The best value takes seconds to find, so
bench/data/ring_optima.jsonl keeps it. Delete that file after changing a machine.
"""

import io
import json
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from importlib import resources, util
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import block_diag, expm, solve_discrete_lyapunov
from scipy.optimize import minimize

from bench.common.records import DATA
from bench.live.problems import Array, Machine

MISSING = "It needs pyAT: pip install accelerator-toolbox"
OPTIMA = DATA / "ring_optima.jsonl"
SKEWS, QUADRUPOLES = 16, 10
SYMPLECTIC = block_diag(*[[[0, 1], [-1, 0]]] * 3)


def installed() -> bool:
    return util.find_spec("at") is not None


def errors(seed: int, count: int, change: float = 0.0) -> Array:
    """Standard normal. On the next day, further ones of sd `change` are added to them."""
    first, second = (np.random.default_rng([seed, day]).normal(size=count) for day in (0, 1))
    return first + change * second


def lowest(name: str, function: Callable[[Array], float], dim: int) -> float:
    """What a descent from the start reaches without noise, with each knob from -1 to 1."""
    lines = OPTIMA.read_text().splitlines() if OPTIMA.exists() else []
    for record in map(json.loads, lines):
        if record["machine"] == name:
            return float(record["lowest"])
    options = {"maxfun": 2500}
    found = minimize(function, np.zeros(dim), bounds=[(-1, 1)] * dim, options=options)
    value = round(function(found.x), 8)
    with OPTIMA.open("a") as file:
        file.write(json.dumps({"machine": name, "lowest": value}) + "\n")
    return value


def as_machine(
    name: str, function: Callable[[Array], float], dim: int, steps: int, noise: float, share: float
) -> Machine:
    """The noise has two parts: `noise` times the value at the start, and `share` times its own."""
    start, best = function(np.zeros(dim)), lowest(name, function, dim)
    return Machine(
        lambda x, step: function(2 * x - 1),
        np.full(dim, 0.5),
        steps,
        noise * start,
        lowest=best,
        relative_noise=share,
        unit=start - best,
    )


@cache
def ideal_ring() -> Any:
    """The double-bend ring that comes with pyAT, at tunes of 0.3 and 0.4."""
    import at

    ring = at.load_lattice(str(resources.files("machine_data") / "dba.mat")).deepcopy()
    with redirect_stdout(io.StringIO()):
        at.fit_tune(ring, *map(ring.get_uint32_index, ("QF", "QD")), [0.3, 0.4], niter=5)
    return ring


def emittance(seed: int, change: float = 0.0) -> Callable[[Array], float]:
    """The vertical emittance in pm, given 16 thin skew quadrupoles, where the others are rolled.

    The beam's covariance is the fixed point of S = M S M' + D, for the map M and the diffusion D
    of one turn. pyAT gives both once for each arc between two skews, and a reading chains them.
    """
    import at

    ring = ideal_ring().deepcopy()
    places = ring.get_uint32_index(at.Quadrupole)
    for place, roll in zip(places, errors(seed, len(places), change), strict=True):
        at.tilt_elem(ring[place], 0.004 * roll)
    harmonic = 90
    frequency = harmonic * at.constants.clight / ring.circumference
    ring.append(at.RFCavity("RF", 0, 1e5, frequency, harmonic, ring.energy))
    ring.enable_6d()
    ends = [0, *(places[1 + 9 * skew // 2] for skew in range(SKEWS)), len(ring)]
    envelope = ring.ohmi_envelope(refpts=ends)[2]
    from_start = ring.find_m66(refpts=ends, orbit=envelope.orbit6[0])[1]
    arcs = []
    for (before, entering), (after, leaving) in pairwise(
        zip(from_start, envelope.r66, strict=True)
    ):
        arc = np.linalg.solve(before.T, after.T).T
        arcs.append((arc, leaving - arc @ entering @ arc.T))
    kick = np.zeros((6, 6))
    kick[1, 2] = kick[3, 0] = 0.01  # in 1/m, at the end of a knob's range

    def function(strengths: Array) -> float:
        turn, diffusion = arcs[0]
        for strength, (arc, noise) in zip(strengths, arcs[1:], strict=True):
            onward = arc + strength * (arc @ kick)
            turn, diffusion = onward @ turn, onward @ diffusion @ onward.T + noise
        covariance = solve_discrete_lyapunov(turn, diffusion)
        return 1e12 * float(np.abs(np.linalg.eigvals(covariance @ SYMPLECTIC)).min())

    return function


def coupling(seed: int, change: float = 0.0) -> Machine:
    name = f"coupling {seed}" + f", changed by {change}" * bool(change)
    return as_machine(name, emittance(seed, change), SKEWS, 150, 0.005, 0.02)


def matching(seed: int) -> Machine:
    """Minus the brightness of a mismatched beam after five FODO cells, whose gradients are 3% off.

    The brightness is 1 over the product of the two planes' mismatch factors. Each knob changes a
    quadrupole by up to 25%.
    """
    import at

    def half_cell(gradient: float) -> list[Any]:
        return [at.Quadrupole("Q", 0.3, gradient), at.Drift("D", 1.7)]

    nominal, offsets = np.resize([2.4, -2.4], QUADRUPOLES), errors(seed, QUADRUPOLES + 4)
    line = [element for gradient in nominal for element in half_cell(gradient)]
    gradients = nominal * (1 + 0.03 * offsets[:QUADRUPOLES])
    optics = at.Lattice(half_cell(2.4) + half_cell(-2.4), energy=3e9).get_optics(refpts=0)[2][0]
    # Each takes normalised coordinates to those of a plane. Two rays span that plane's ellipse.
    matched = [
        1e-6 * np.array([[beta**0.5, 0], [-alpha / beta**0.5, beta**-0.5]])
        for beta, alpha in zip(optics.beta, optics.alpha, strict=True)
    ]
    phases = np.exp(1j * np.random.default_rng([seed, 7]).uniform(0, 2 * np.pi, 2))
    mismatch = 0.6 * phases + 0.15 * offsets[QUADRUPOLES:].view(complex)
    stretches = [expm(np.array([[z.real, z.imag], [z.imag, -z.real]])) for z in mismatch]
    rays = np.vstack([block_diag(*matched) @ block_diag(*stretches), np.zeros((2, 4))])
    normalise = np.linalg.inv(block_diag(*matched))

    def function(changes: Array) -> float:
        for quadrupole, gradient in zip(line[::2], gradients * (1 + changes / 4), strict=True):
            quadrupole.PolynomB[1] = gradient
        tracked = np.array(rays, order="F")
        at.internal_lpass(line, tracked, 1, energy=3e9)
        squares = (normalise @ tracked[:4]) ** 2
        return -4 / float(squares[:2].sum() * squares[2:].sum())

    return as_machine(f"matching {seed}", function, QUADRUPOLES, 200, 0, 0.03)


RINGS: dict[str, Callable[[int], Machine]] = {"coupling": coupling, "matching": matching}
