"""The error of the kernel and of the posterior, against the number of features."""

import math

import numpy as np
from matplotlib.figure import Figure

import quadrabo as qb
from bench.common import records
from bench.paper import bounds
from bench.paper.exact import covariance, posterior

CASES = {  # knobs, lengthscale, Matérn's nu
    "SE, 1 knob, lengthscale 0.3": (1, 0.3, None),
    "SE, 1 knob, lengthscale 0.1": (1, 0.1, None),
    "SE, 2 knobs, lengthscale 0.3": (2, 0.3, None),
    "Matérn 1/2, 1 knob": (1, 0.3, 0.5),
    "Matérn 3/2, 1 knob": (1, 0.3, 1.5),
    "Matérn 5/2, 1 knob": (1, 0.3, 2.5),
    "Matérn 5/2, 2 knobs": (2, 0.3, 2.5),
}
SIZES = {
    1: [4, 8, 12, 16, 24, 32, 48, 64, 128, 256, 576, 1024],
    2: [4, 16, 64, 144, 256, 576, 1024],
}
ROWS, NOISE, HIGH_NOISE, SEEDS = 64, 0.05, 1.0, 10
Results = dict[records.Job, records.Record]


def rules(case: str) -> tuple[str, str]:
    return "legendre" if CASES[case][2] else "hermite", "random"


JOBS = [(rule, case, seed) for case in CASES for rule in rules(case) for seed in range(SEEDS)]


def run(job: records.Job) -> records.Record:
    rule, case, seed = job
    dim, lengthscale, nu = CASES[case]
    kernel = qb.Matern(nu, lengthscale) if nu else qb.SquaredExponential(lengthscale)
    rng, points = np.random.default_rng(seed), bounds.grid(dim)
    X, centres, weights = rng.random((ROWS, dim)), rng.random((5, dim)), rng.normal(size=5)
    # Absolute weights that sum to 1 meet Theorem 5's assumption with B = 1.
    y = covariance(X, centres, lengthscale, nu) @ weights / np.abs(weights).sum()
    y += rng.normal(0, NOISE, ROWS)
    K, cross = (covariance(X, other, lengthscale, nu) for other in (X, points))
    exact = {noise: posterior(K, cross, y, noise) for noise in (NOISE, HIGH_NOISE)}

    def gaps(features: qb.FourierFeatures, noise: float) -> np.ndarray:
        model = qb.Posterior(features, noise, threads=1)
        model.update(X, y)
        return np.abs(np.subtract(model.predict(points), exact[noise])).max(axis=1)

    rows = []
    for size in SIZES[dim]:
        features = bounds.sized_features(rule, kernel, [list(range(dim))], size, seed)
        error = bounds.kernel_error(features, lengthscale, nu)
        noisy_mean = gaps(features, HIGH_NOISE)[0]
        rows.append([error, features.error_bound, *gaps(features, NOISE), noisy_mean])
    columns = [[float(f"{value:.4g}") for value in column] for column in np.transpose(rows)]
    return dict(zip(("kernel", "error_bound", "mean", "sd", "noisy_mean"), columns, strict=True))


def measured(results: Results, rule: str, case: str, what: str) -> np.ndarray:
    """(seeds, sizes)."""
    return np.array([results[rule, case, seed][what] for seed in range(SEEDS)])


def median(results: Results, rule: str, case: str, what: str) -> np.ndarray:
    return np.median(measured(results, rule, case, what), axis=0)


def paper_bound(case: str) -> np.ndarray:
    dim, lengthscale, _ = CASES[case]
    nodes = [round(size ** (1 / dim)) for size in SIZES[dim]]
    return np.array([bounds.hermite_bound(n, dim, lengthscale) for n in nodes])


def unscaled_legendre(case: str) -> np.ndarray:
    """The kernel's error under Definition 8 as printed, with omega = cot(phi)."""
    dim, lengthscale, nu = CASES[case]
    points, rate, errors = bounds.grid(dim), math.sqrt(2 * nu) / lengthscale, []
    exact = covariance(points, np.zeros((1, dim)), lengthscale, nu)[:, 0]
    constant = math.gamma(nu + 0.5) / math.gamma(nu) / math.sqrt(math.pi) * rate ** (2 * nu)
    for size in SIZES[dim]:
        z, w = qb.gauss_legendre(round(size ** (1 / dim)))
        omega = 1 / np.tan(np.pi * (z + 1) / 2)
        v = np.pi / 2 * w * (1 + omega**2) * constant / (rate**2 + omega**2) ** (nu + 0.5)
        errors.append(np.abs((np.cos(points[..., None] * omega) @ v).prod(axis=1) - exact).max())
    return np.array(errors)


def hermite_table(results: Results) -> str:
    rows = []
    for case, sizes in zip(CASES, ([8, 16, 24], [32, 48, 64], [64, 256, 576]), strict=False):
        columns = [
            median(results, "hermite", case, "kernel"),
            paper_bound(case),
            median(results, "hermite", case, "error_bound"),
            median(results, "random", case, "kernel"),
            *(median(results, rule, case, "mean") for rule in rules(case)),
        ]
        for size in sizes:
            at = SIZES[CASES[case][0]].index(size)
            rows.append([case, str(size), *(f"{column[at]:.1e}" for column in columns)])
    header = ["Kernel: Hermite", "Paper's bound", "`error_bound`", "Kernel: random"]
    return records.table(["Case", "Features", *header, "Mean: Hermite", "Mean: random"], rows)


def legendre_table(results: Results) -> str:
    rows = []
    for case in (case for case in CASES if CASES[case][2]):
        columns = [
            median(results, "legendre", case, "kernel"),
            median(results, "legendre", case, "error_bound"),
            unscaled_legendre(case),
            median(results, "random", case, "kernel"),
            *(median(results, rule, case, "mean") for rule in rules(case)),
        ]
        for size in (64, 1024):
            at = SIZES[CASES[case][0]].index(size)
            rows.append([case, str(size), *(f"{column[at]:.1e}" for column in columns)])
    header = ["Kernel: Legendre", "`error_bound`", "Paper's scale", "Kernel: random"]
    return records.table(["Case", "Features", *header, "Mean: Legendre", "Mean: random"], rows)


def slope_table(results: Results) -> str:
    """The power of the number of features that fits the error from 64 features on."""

    def slope(rule: str, case: str, what: str) -> str:
        if rule not in rules(case):
            return ""
        sizes = np.array(SIZES[CASES[case][0]])
        logs = np.log([sizes, median(results, rule, case, what)])[:, sizes >= 64]
        return f"{np.polyfit(*logs, 1)[0]:.2f}"

    columns = {
        "Random: kernel": ("random", "kernel"),
        "Random: mean": ("random", "mean"),
        f"Random: mean at noise {HIGH_NOISE:g}": ("random", "noisy_mean"),
        "Legendre: kernel": ("legendre", "kernel"),
        "Legendre: mean": ("legendre", "mean"),
    }
    rows = [[case, *(slope(rule, case, what) for rule, what in columns.values())] for case in CASES]
    return records.table(["Case", *columns], rows)


def proximity_table(results: Results) -> str:
    rows = []
    for rule in ("hermite", "legendre", "random"):
        found = [record for job, record in results.items() if job[0] == rule]
        errors, means, sds = (
            np.concatenate([r[k] for r in found]) for k in ("kernel", "mean", "sd")
        )
        row = [rule.title(), str(len(errors))]
        for seen, limits in (
            (means, np.array([bounds.mean_bound(error, ROWS, NOISE, 1) for error in errors])),
            (sds, np.array([bounds.sd_bound(error, ROWS, NOISE) for error in errors])),
        ):
            row += [f"{np.max(seen / limits):.0e}", str(np.sum(limits < 1))]
        rows.append(row)
    header = ["Mean's error / Theorem 5", "Bounds below 1", "Sd's error / Proposition 1"]
    return records.table(["Rule", "Posteriors", *header, "Bounds below 1"], rows)


def plot(results: Results, cases: list[str], file: str) -> None:
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    panels = figure.subplots(2, len(cases), sharex="col", sharey="row")
    for case, (top, bottom) in zip(cases, panels.T, strict=True):
        dim, _, nu = CASES[case]
        sizes, ours = SIZES[dim], rules(case)[0]
        for rule, colour in zip(rules(case), ("C0", "C1"), strict=True):
            for axes, what in ((top, "kernel"), (bottom, "mean")):
                errors = median(results, rule, case, what)
                axes.loglog(sizes, errors, ".-", color=colour, label=rule.title())
            top.loglog(sizes, median(results, rule, case, "error_bound"), ":", color=colour,
                       label=f"{rule.title()}: error_bound")  # fmt: skip
        if nu:
            top.loglog(sizes, unscaled_legendre(case), ".-C2", label="Legendre, paper's scale")
        else:
            top.loglog(sizes, paper_bound(case).clip(1e-30), "--k", label="paper's bound")
            errors = median(results, ours, case, "kernel")
            bottom.loglog(sizes, [bounds.mean_bound(e, ROWS, NOISE, 1) for e in errors], "--k")
            top.set_ylim(1e-16, 1e3)
            bottom.set_ylim(1e-16, 1e3)
        top.set_title(case, fontsize=10)
    panels[0, 0].set_ylabel("error of the kernel")
    panels[1, 0].set_ylabel("error of the posterior mean")
    figure.supxlabel("features", fontsize=10)
    figure.legend(*top.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(records.FIGURES / file, dpi=75)


def report(results: Results) -> None:
    records.publish("paper.md", "hermite", hermite_table(results))
    records.publish("paper.md", "legendre", legendre_table(results))
    records.publish("paper.md", "slopes", slope_table(results))
    records.publish("paper.md", "proximity", proximity_table(results))
    plot(results, [case for case in CASES if not CASES[case][2]], "paper_hermite.png")
    plot(results, [case for case in CASES if CASES[case][2]], "paper_legendre.png")
