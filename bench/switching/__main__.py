"""Objective plus movement cost: Shi, Tan and Li's two experiments, and Styblinski-Tang 10.

Writes the tables and the figure of docs/move-benchmarks.md.
"""

import time

import numpy as np
from matplotlib.figure import Figure

from bench.common import records
from bench.switching.methods import METHODS
from bench.switching.tasks import CONTROL, SYNTHETIC, Meter

STRIDE, EARLY = 20, 200
OURS = ["auto", "Greedy Search", "Alternating Search", "IGP-UCB", "Thompson"]
FULL_LENGTH = [*OURS[:4], "Optuna TPE", "CMA-ES"]
EARLY_ONLY = ["Optuna GP", "BoTorch proximal"]  # too slow for more than EARLY steps and 3 seeds
TASKS = CONTROL | SYNTHETIC
JOBS = [
    *((m, name, s) for m in FULL_LENGTH for name, t in CONTROL.items() for s in range(t.seeds)),
    *((m, name, s) for m in EARLY_ONLY for name in CONTROL for s in range(3)),
    *((m, name, s) for m in OURS for name, t in SYNTHETIC.items() for s in range(t.seeds)),
]
Results = dict[records.Job, records.Record]


def run(job: records.Job) -> records.Record:
    """The objective and the cost per step so far, after every STRIDE steps."""
    method, name, seed = job
    meter, start = Meter(TASKS[name], seed), time.process_time()
    METHODS[method](meter, EARLY if method in EARLY_ONLY else TASKS[name].steps, seed)
    seconds = time.process_time() - start - meter.seconds

    def running_mean(values: list[float]) -> list[float]:
        means = np.cumsum(values) / np.arange(1, len(values) + 1)
        return [float(f"{mean:.4g}") for mean in means[STRIDE - 1 :: STRIDE]]

    return {
        "objective": running_mean(meter.regrets),
        "cost": running_mean(meter.costs),
        "seconds": round(seconds, 1),
    }


def field(results: Results, method: str, name: str, key: str) -> np.ndarray:
    return np.array([r[key] for job, r in results.items() if job[:2] == (method, name)])


def totals(results: Results, method: str, name: str) -> np.ndarray:
    return field(results, method, name, "objective") + field(results, method, name, "cost")


def control_table(results: Results, name: str) -> str:
    def mean(values: np.ndarray) -> str:
        return f"{values.mean():.3g} ± {values.std(ddof=1) / np.sqrt(len(values)):.2g}"

    rows = []
    for method in FULL_LENGTH + EARLY_ONLY:
        total = totals(results, method, name)
        whole = [
            mean(total[:, -1]),
            *(
                f"{field(results, method, name, k)[:, -1].mean():.3g}"
                for k in ("objective", "cost")
            ),
            f"{field(results, method, name, 'seconds').mean():.0f}",
        ]
        early = mean(total[:, EARLY // STRIDE - 1])
        rows.append([method, *(whole if method in FULL_LENGTH else [""] * 4), early])
    header = [name, "Total", "Objective", "Moves", "Optimiser (s)", f"Total, first {EARLY} steps"]
    return records.table(header, rows)


def synthetic_table(results: Results) -> str:
    rows = [
        [method, *(f"{np.median(totals(results, method, name)[:, -1]):.1f}" for name in SYNTHETIC)]
        for method in OURS
    ]
    return records.table(["Policy", *SYNTHETIC], rows)


def plot(results: Results) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), CONTROL, strict=True):
        for method in FULL_LENGTH + EARLY_ONLY:
            curve = totals(results, method, name).mean(axis=0)
            steps = STRIDE * np.arange(1, len(curve) + 1)
            axes.plot(steps, curve, label=method, linewidth=2.5 if method == "auto" else 1.2)
        axes.set(title=name, xlabel="steps", ylabel="objective + cost, per step so far")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(records.FIGURES / "switching.png", dpi=110)


if __name__ == "__main__":
    found = records.collect("switching", JOBS, run, records.parse_arguments(__doc__, OURS))
    control = "\n".join(control_table(found, name) for name in CONTROL)
    records.publish("move-benchmarks.md", "control", control)
    records.publish("move-benchmarks.md", "synthetic", synthetic_table(found))
    plot(found)
