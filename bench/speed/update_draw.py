"""One posterior update plus one draw, against Sherman-Morrison and Cholesky in NumPy.

Both run on one core. NumPy gets its features for free, and the faster of two forms counts.
The same step through SciPy's in-place BLAS and LAPACK calls is shown beside it.
Writes a table of docs/speed-details.md.
"""

import timeit
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

import quadrabo as qb
from bench.common import records

NOISE = 0.05


def seconds(step: Callable[[], object]) -> float:
    timer = timeit.Timer(step)
    calls, _ = timer.autorange()
    return min(timer.repeat(5, calls)) / calls


def numpy_steps(rows: np.ndarray, rng: np.random.Generator) -> dict[str, Callable[[], object]]:
    size = rows.shape[1]
    plain, reused, scratch = np.eye(size), np.eye(size), np.empty((size, size))
    packed, factor = np.eye(size, order="F"), np.empty((size, size), order="F")

    def gain(u: np.ndarray, p: np.ndarray) -> np.ndarray:
        return u / (NOISE**2 + p @ u)

    def with_temporaries() -> object:
        u = plain @ (p := rows[rng.integers(len(rows))])
        np.subtract(plain, np.outer(gain(u, p), u), out=plain)
        return np.linalg.cholesky(plain) @ rng.standard_normal(size)

    def with_buffers() -> object:
        u = reused @ (p := rows[rng.integers(len(rows))])
        np.subtract(reused, np.multiply(gain(u, p)[:, None], u, out=scratch), out=reused)
        return np.linalg.cholesky(reused.T) @ rng.standard_normal(size)

    def with_lapack() -> object:
        u = blas.dsymv(1.0, packed, p := rows[rng.integers(len(rows))], lower=1)
        blas.dsyr(-1 / (NOISE**2 + p @ u), u, a=packed, lower=1, overwrite_a=1)
        factor[:] = packed
        lapack.dpotrf(factor, lower=1, clean=0, overwrite_a=1)
        return blas.dtrmv(factor, rng.standard_normal(size), lower=1)

    return {"NumPy": with_temporaries, "NumPy, buffers": with_buffers, "LAPACK": with_lapack}


def compare(target_size: int) -> list[str]:
    rng = np.random.default_rng(0)
    kernel = qb.SquaredExponential(0.3)
    dim = round(target_size / qb.FourierFeatures(kernel, 1).size)
    features = qb.FourierFeatures(kernel, dim)
    posterior = qb.Posterior(features, NOISE, threads=1)
    points = rng.random((256, dim))

    def step() -> object:
        posterior.update(points[rng.integers(len(points))], 0.5)
        return posterior.sample(1)

    ours = seconds(step)
    theirs = {name: seconds(each) for name, each in numpy_steps(features(points), rng).items()}
    numpy = min(theirs["NumPy"], theirs["NumPy, buffers"])
    direct = theirs["LAPACK"]
    figures = (features.size, ours * 1e6, numpy * 1e6, numpy / ours, direct * 1e6, direct / ours)
    return [f"{figure:,.0f}" for figure in figures]


if __name__ == "__main__":
    header = ["Features", "quadrabo (µs)", "NumPy (µs)", "Ratio", "In-place LAPACK (µs)", "Ratio"]
    rows = [compare(size) for size in (300, 1000, 2500)]
    records.save("update_draw", [dict(zip(header, row, strict=True)) for row in rows])
    records.publish("speed-details.md", "update", records.table(header, rows))
