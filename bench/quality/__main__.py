"""Sample efficiency against Optuna, CMA-ES and random search.

Writes the tables and the figures of docs/benchmarks.md.
"""

import numpy as np
from matplotlib.figure import Figure

from bench.common import records
from bench.common.methods import METHODS
from bench.quality.suites import BBOB, DISGUISED, MAIN, MOVED, STRIDE, make_problem, regrets
from bench.quality.unseen import UNSEEN

SEEDS, PEER_SEEDS, BBOB_SEEDS = 15, 5, 3
FLOOR = 1e-8  # BBOB's own precision: regrets below it are ties
JOBS = [
    *((m, name, seed) for m in METHODS for name in [*BBOB, *UNSEEN] for seed in range(BBOB_SEEDS)),
    *(("quadrabo", name, seed) for name in DISGUISED for seed in range(SEEDS)),
    *(
        (m, name, seed)
        for m in METHODS
        for name in MAIN
        for seed in range(SEEDS if m == "quadrabo" else PEER_SEEDS)
    ),
]
Results = dict[records.Job, records.Record]


def run(job: records.Job) -> records.Record:
    method, name, seed = job
    return {"regret": regrets(method, make_problem(name, seed), seed)}


def curves(results: Results, method: str, name: str) -> np.ndarray:
    found = [r["regret"] for job, r in results.items() if job[:2] == (method, name)]
    return np.maximum(found, FLOOR)


def medians(results: Results, name: str) -> np.ndarray:
    """Of the final regret, one per method."""
    return np.array([np.median(curves(results, method, name)[:, -1]) for method in METHODS])


def cells(values: np.ndarray) -> list[str]:
    texts = [f"{float(f'{value:.3g}'):g}" for value in values]
    return [f"**{t}**" if v == values.min() else t for t, v in zip(texts, values, strict=True)]


def main_table(results: Results) -> str:
    rows = []
    for name in MAIN:
        ours = curves(results, "quadrabo", name)
        extra = [f"{ours[:, -1].max():.2g}", ""]
        if name + MOVED in DISGUISED:
            extra[-1] = f"{np.median(curves(results, 'quadrabo', name + MOVED)[:, -1]):.2g}"
        rows.append([name, str(STRIDE * ours.shape[1]), *cells(medians(results, name)), *extra])
    return records.table(["Problem", "Evaluations", *METHODS, "Worst", "Disguised"], rows)


def unseen_table(results: Results) -> str:
    rows = [[name, *cells(medians(results, name))] for name in UNSEEN]
    return records.table(["Problem", *METHODS], rows)


def bbob_table(results: Results) -> str:
    table = np.array([medians(results, name) for name in BBOB])
    ratio = table[:, 0] / table[:, 1:].min(axis=1)
    rows = [[f"f{number}", *cells(row)] for number, row in enumerate(table, 1)]
    return (
        f"quadrabo has the best median on {np.sum(ratio < 1)} of the 24 and ties on "
        f"{np.sum(ratio == 1)}. It is within a factor of 2 of the best on {np.sum(ratio <= 2)}.\n\n"
        + records.table(["Function", *METHODS], rows)
    )


def plot(results: Results, names: list[str], columns: int, file: str) -> None:
    rows = len(names) // columns
    figure = Figure(figsize=(12, 0.5 + 10 / columns * rows), layout="constrained")
    for axes, name in zip(figure.subplots(rows, columns).flat, names, strict=True):
        for method in METHODS:
            low, middle, high = np.quantile(
                curves(results, method, name), [0.25, 0.5, 0.75], axis=0
            )
            steps = STRIDE * np.arange(1, len(middle) + 1)
            axes.semilogy(steps, middle, label=method, linewidth=2.2 if method == "quadrabo" else 1)
            axes.fill_between(steps, low, high, alpha=0.15)
        axes.set_title(name, fontsize=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.supxlabel("evaluations")
    figure.supylabel("regret: median and quartiles")
    figure.savefig(records.FIGURES / file, dpi=90)


if __name__ == "__main__":
    found = records.collect("quality", JOBS, run, records.parse_arguments(__doc__, ["quadrabo"]))
    records.publish("benchmarks.md", "main", main_table(found))
    records.publish("benchmarks.md", "unseen", unseen_table(found))
    records.publish("benchmarks.md", "bbob", bbob_table(found))
    plot(found, list(MAIN), 4, "regret.png")
    plot(found, BBOB, 6, "bbob.png")
