"""Peaks, losses and drifts of other shapes than those on which the local models were designed."""

from dataclasses import replace

import numpy as np

from bench.live.problems import Array, Machine, bowl, directions, following, gaussian, hill, tilted


def diffraction(rng: np.random.Generator) -> Machine:
    """A sinc squared in each of six tilted directions, so that it has side lobes."""
    shape = tilted(rng, 1 / np.geomspace(0.08, 0.5, 6))
    return Machine(*hill(rng, shape, lambda z: np.prod(np.sinc(z)) ** 2, 0.7), 150, 0.01, 0.03)


def cusp(rng: np.random.Generator) -> Machine:
    """It falls exponentially from a sharp top, in eight knobs."""
    shape = tilted(rng, 1 / np.geomspace(0.05, 0.3, 8))
    return Machine(*hill(rng, shape, lambda z: np.exp(-np.linalg.norm(z)), 1.8), 150, 0.01, 0.03)


def twin_peaks(rng: np.random.Generator) -> Machine:
    """Five knobs, with a second peak of half the height beside the first."""
    shape, beside = tilted(rng, 1 / np.geomspace(0.06, 0.2, 5)), 3 * directions(rng, 1, 5)[0]

    def profile(z: Array) -> float:
        return gaussian(z) + gaussian(z - beside) / 2

    return Machine(*hill(rng, shape, profile, 1.4), 150, 0.01, 0.03)


def aperture(rng: np.random.Generator) -> Machine:
    """A beam's tails are lost on four round apertures, of which each sees two sums of ten knobs."""
    machine, planes = bowl(rng, 10), directions(rng, 8, 10)

    def losses(x: Array) -> Array:
        radii = np.hypot(*(planes @ (x - 0.5)).reshape(2, 4))
        return np.asarray(10 * np.exp(-((np.maximum(0.3 - radii, 0) / 0.07) ** 2)) - 1)

    return replace(machine, losses=losses)


def rippled(rng: np.random.Generator) -> Machine:
    """Three limits on eight knobs, each a slope with waves across it."""
    machine, slopes, waves = bowl(rng, 8), directions(rng, 3, 8), directions(rng, 3, 8)
    return replace(
        machine,
        losses=lambda x: slopes @ (x - 0.5) / 0.12 - 1 + 0.3 * np.sin(20 * waves @ (x - 0.5)),
    )


def warming(rng: np.random.Generator) -> Machine:
    """The minimum of ten knobs moves fast at first, and then settles."""
    settled = -np.expm1(-np.arange(400) / 150)[:, None]
    return following(rng, 0.5 + settled * rng.uniform(-0.3, 0.3, 10))


def sawtooth(rng: np.random.Generator) -> Machine:
    """The minimum of five knobs creeps away, and is put back every 130 steps."""
    crept = (np.arange(400) % 130 / 130)[:, None]
    return following(rng, 0.5 + 0.5 * crept * directions(rng, 1, 5))


UNSEEN = {
    "diffraction": diffraction,
    "cusp": cusp,
    "twin peaks": twin_peaks,
    "aperture": aperture,
    "rippled": rippled,
    "warming": warming,
    "sawtooth": sawtooth,
}
