"""Runs with a prior, beside cold starts. Writes docs/prior-benchmarks.md's tables and figure.

FOLDER holds the tables of bench.systems.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.common import records
from bench.live import accelerators
from bench.priors import compression, machines, related
from bench.priors.machines import COLD, FROM_ANSWER, PRIOR
from bench.systems import tables

SEEDS, TABLE_SEEDS, PEER_SEEDS, COMPRESSION_SEEDS = 20, 24, 3, 10
KINDS = ("cold", "related", "several", "shuffled", "negated")
PEER, PEER_TABLES = "BoTorch", ("aryl_halides", "gpu_convolution", "oer_plates")
TITLES = {
    "next day": "coupling, the next day",
    "simulator": "coupling, with a simulator",
    "fibre": "fibre, moved",
    "fenced": "fenced, moved",
}
COLOURS = {COLD: "tab:gray", FROM_ANSWER: "tab:orange", PRIOR: "tab:blue"}
PAGE, FIGURE = "prior-benchmarks.md", "priors.png"
Found = dict[records.Job, records.Record]


def jobs(names: list[str]) -> list[records.Job]:
    return [
        *(("quadrabo", f"{n}, {k}", s) for n in names for k in KINDS for s in range(TABLE_SEEDS)),
        *((PEER, f"{n}, related", s) for s in range(PEER_SEEDS) for n in PEER_TABLES if n in names),
        *(("quadrabo", case, seed) for case in machines.CASES for seed in range(SEEDS)),
        *(("quadrabo", "compression", seed) for seed in range(COMPRESSION_SEEDS)),
    ]


def run(folder: Path, job: records.Job) -> records.Record:
    method, problem, seed = job
    if problem in machines.CASES:
        return {"runs": machines.CASES[problem](seed)}
    if problem == "compression":
        return {"runs": compression.run(folder, seed)}
    name, kind = problem.split(", ")
    tune = related.botorch if method == PEER else related.quadrabo
    return tune(tables.read(folder, name), kind, seed)


def runs(found: Found, case: str) -> dict[str, dict[str, Any]]:
    """By a run's name and a field, an array with a row for each seed."""
    seeds = records.column(found, "quadrabo", case, "runs")
    return {
        name: {key: np.array([seed[name][key] for seed in seeds]) for key in fields}
        for name, fields in (seeds[0] if seeds else {}).items()
    }


def means_table(found: Found, names: list[str], columns: dict[str, tuple[str, str]]) -> str:
    """`columns` has a kind of prior and a field for each title."""
    values = {
        f"`{name}`": [
            records.column(found, "quadrabo", f"{name}, {k}", f) for k, f in columns.values()
        ]
        for name in names
    }
    values["**Mean**"] = [np.concatenate(each) for each in zip(*values.values(), strict=True)]
    forms = [".0%" if field == "found" else ".2f" for _, field in columns.values()]
    rows = [
        [name, *(records.summary(v, np.mean, form) for v, form in zip(each, forms, strict=True))]
        for name, each in values.items()
    ]
    return records.table(["Table", *columns], rows)


def peer_table(found: Found) -> str:
    columns = {
        "quadrabo, no prior": ("quadrabo", "cold"),
        "quadrabo": ("quadrabo", "related"),
        "BoTorch's multi-task GP": (PEER, "related"),
    }
    rows = []
    for name in PEER_TABLES:
        scores = [records.column(found, m, f"{name}, {k}", "early") for m, k in columns.values()]
        rows.append(
            [f"`{name}`", *(records.summary(s[:PEER_SEEDS], np.mean, ".2f") for s in scores)]
        )
    return records.table(["Table", *columns], rows)


def gap_table(found: Found, cases: list[str], shown: list[int]) -> str:
    rows = []
    for case in cases:
        for name, each in runs(found, case).items():
            if name in COLOURS:
                medians = dict(zip(each["steps"][0], np.median(each["gaps"], axis=0), strict=True))
                cells = [f"{medians[step]:.2g}" if step in medians else "" for step in shown]
                rows.append([TITLES[case], name, *cells, f"{each['gaps'][:, -1].max():.2g}"])
    return records.table(
        ["Case", "Run", *(f"Gap after {n}" for n in shown), "Worst final gap"], rows
    )


def safety_table(found: Found) -> str:
    rows = []
    for name, each in runs(found, "fenced").items():
        title, _, fences = name.partition(", ")
        unsafe = f"{each['unsafe'].sum()} of {each['steps'][:, -1].sum():,}"
        gap = f"{np.median(each['gaps'][:, -1]):.2g}"
        rows.append(
            [(fences or "moved").capitalize(), title, unsafe, str(each["unsafe"].max()), gap]
        )
    return records.table(["Fences", "Run", "Unsafe steps", "Most in one run", "Final gap"], rows)


def compression_table(found: Found) -> str:
    rows = [
        [name, *(f"{share:.2%}" for share in np.mean(each["saved"], axis=0))]
        for name, each in runs(found, "compression").items()
    ]
    return records.table(["Run", *(f"Saved after {n} trials" for n in compression.STEPS)], rows)


def draw(found: Found) -> str:
    """Saves the figure, and returns the page's link to it. With no runs there is neither."""
    from matplotlib.figure import Figure

    if not (cases := {case: each for case in TITLES if (each := runs(found, case))}):
        return ""
    figure, lines = Figure(figsize=(3 * len(cases), 3.3), layout="constrained"), {}
    panels = figure.subplots(1, len(cases), squeeze=False)[0]
    for axes, (case, named) in zip(panels, cases.items(), strict=True):
        for name in (name for name in COLOURS if name in named):
            steps, colour = named[name]["steps"][0], COLOURS[name]
            low, median, high = np.percentile(named[name]["gaps"], [25, 50, 75], axis=0)
            (lines[name],) = axes.plot(steps, median, ".-", color=colour)
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.set(title=TITLES[case], xlabel="Steps", yscale="log", xlim=(0, None))
        axes.yaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel("Gap at the recommendation")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(records.FIGURES / FIGURE, dpi=110)
    return f"![The gap against steps, with and without a prior](figures/{FIGURE})\n"


if __name__ == "__main__":
    arguments = records.parse_arguments(__doc__, ["quadrabo"], folder=True)
    if not accelerators.installed():
        raise SystemExit(f"This benchmark cannot run. {accelerators.MISSING}")
    folder = arguments.folder
    names = [name for name in tables.names(folder) if len(tables.read(folder, name).tasks) > 1]
    found = records.collect("priors", jobs(names), partial(run, folder), arguments)
    helping = {
        "No prior": ("cold", "early"),
        "The related task": ("related", "early"),
        "Four sources": ("several", "early"),
        "The right one is trusted most": ("several", "found"),
    }
    misleading = {"No prior": "cold", "Shuffled": "shuffled", "Negated": "negated"}
    blocks = {
        "related": means_table(found, names, helping),
        "misleading": means_table(found, names, {t: (k, "late") for t, k in misleading.items()}),
        "peer": peer_table(found),
        "figure": draw(found),
        "coupling": gap_table(found, ["next day", "simulator"], [15, 30, 60]),
        "moved": gap_table(found, ["fibre", "fenced"], [20, 50, 150]),
        "safety": safety_table(found),
        "compression": compression_table(found),
    }
    for name, text in blocks.items():
        records.publish(PAGE, name, text)
