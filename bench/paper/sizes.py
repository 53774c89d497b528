"""What the paper says of the number of features: Lemma 5's gain and Corollary 1's count."""

import math

import numpy as np

import quadrabo as qb
from bench.common import records
from bench.paper import bounds
from bench.paper.exact import covariance

HORIZON, NOISE, GAIN_LENGTHSCALE = 1000, 0.05, 0.1
GAIN_SIZES = [8, 32, 128]
GROUPS = {f"{dim} x {scale}": (dim, scale) for dim in (1, 2) for scale in (0.6, 0.5, 0.3, 0.1)}
JOBS = [
    *((rule, "gain", 0) for rule in ("hermite", "random", "exact")),
    *(("hermite", group, 0) for group in GROUPS),
]


def feature_gain(rule: str, size: int) -> float:
    """Measuring where the sd is largest gains at least 1 - 1/e of the most that is possible."""
    features = bounds.sized_features(rule, qb.SquaredExponential(GAIN_LENGTHSCALE), [[0]], size)
    model, points = qb.Posterior(features, NOISE, threads=1), bounds.grid(1)
    for _ in range(HORIZON):
        model.update(points[model.predict(points)[1].argmax()], [0])
    return model.information_gain


def exact_gain() -> float:
    K, gain = covariance(bounds.grid(1), bounds.grid(1), GAIN_LENGTHSCALE, None), 0.0
    for _ in range(HORIZON):
        at = K.diagonal().argmax()
        gain += math.log1p(K[at, at] / NOISE**2) / 2
        K -= np.outer(K[at], K[at] / (K[at, at] + NOISE**2))
    return gain


def counts(dim: int, lengthscale: float) -> records.Record:
    """The size and the kernel's error for two readings of the corollary, and for the tolerance."""
    kernel, groups = qb.SquaredExponential(lengthscale), [list(range(dim))]
    count = bounds.corollary_count(HORIZON, dim, lengthscale)
    per_axis = max(count, math.ceil(lengthscale**-2) ** dim)
    choices = {
        "in all": bounds.sized_features("hermite", kernel, groups, count),
        "per axis": bounds.sized_features("hermite", kernel, groups, per_axis),
        "tol": qb.FourierFeatures(kernel, dim, groups, rule="hermite", tol=HORIZON**-3),
    }
    return {
        name: [f.size, bounds.kernel_error(f, lengthscale, None)] for name, f in choices.items()
    }


def run(job: records.Job) -> records.Record:
    rule, name, _ = job
    if name in GROUPS:
        return counts(*GROUPS[name])
    return {
        "gain": exact_gain() if rule == "exact" else [feature_gain(rule, m) for m in GAIN_SIZES]
    }


def report(results: dict[records.Job, records.Record]) -> None:
    hermite, random, exact = (results[job]["gain"] for job in JOBS[:3])
    rows = [
        [str(m), *(f"{g:.1f}" for g in (*gains, exact, bounds.gain_bound(m, HORIZON, NOISE)))]
        for m, *gains in zip(GAIN_SIZES, hermite, random, strict=True)
    ]
    header = ["Features", "Hermite", "Random", "Exact GP", "Lemma 5"]
    records.publish("paper.md", "gain", records.table(header, rows))

    rows = []
    for name, group in GROUPS.items():
        row = [str(value) for value in group]
        for size, error in (results["hermite", name, 0][k] for k in ("in all", "per axis", "tol")):
            row += [str(size), f"{error:.0e}" if error <= HORIZON**-3 else f"**{error:.0e}**"]
        rows.append(row)
    header = ["Corollary's count", "Error", "With 1/ℓ² per axis", "Error", "`tol=1e-9`", "Error"]
    records.publish("paper.md", "count", records.table(["Knobs", "Lengthscale", *header], rows))
