"""Runs the C++ microbenchmarks at each instruction-set level. Needs Google Benchmark.

Writes the data, a table and a figure of docs/speed-details.md. Run it on an idle machine.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

from matplotlib.figure import Figure

from bench.common import records

MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3}
# Each panel's benchmark, with {} for the size along its axis, and that size's name.
PANELS = {
    "Hermite nodes": ("nodes/hermite/{}", "nodes"),
    "Features of a point": ("features/features:{}", "features"),
    "Update": ("update/features:{}", "features"),
    "Draw": ("draw/features:{}", "features"),
    "Load 100,000 rows": ("bulk_load/features:{}/rows:100000/threads:{threads}", "features"),
    "Certified search, 4 groups": ("certified_search/knobs:{}/threads:{threads}", "knobs in each"),
    "Fit, 20 knobs": ("fit/knobs:20/rows:{}/threads:{threads}", "rows"),
    "Native step, fixed model": ("fixed_step/features:{}", "features"),
}
Results = dict[str, dict[str, records.Record]]  # by level, and by the benchmark's name


def levels_of_this_cpu() -> list[str]:
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"x86-64": "sse2", "x86-64-v3": "avx2", "x86-64-v4": "avx512vl"}
    return [level for level, flag in needs.items() if flag in flags]


def run(level: str) -> dict[str, records.Record]:
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
    subprocess.run(
        ["make", "-C", records.ROOT, "bench-native", f"MARCH={level}"], env=environment, check=True
    )
    report = json.loads((records.ROOT / "build" / f"bench-{level}.json").read_text())
    return {
        entry["name"].removesuffix("/real_time"): {
            "microseconds": float(f"{entry['real_time'] * MICROSECONDS[entry['time_unit']]:.4g}"),
            **{
                key: round(entry[key], 2)
                for key in ("bandwidth_share", "certified")
                if key in entry
            },
        }
        for entry in report["benchmarks"]
    }


def curve(found: dict[str, records.Record], pattern: str, threads: int) -> dict[int, float]:
    before, after = pattern.replace("{threads}", str(threads)).split("{}")
    return {
        int(name.removeprefix(before).removesuffix(after)): entry["microseconds"]
        for name, entry in found.items()
        if name.startswith(before) and name.endswith(after)
    }


def bandwidth_table(found: dict[str, records.Record]) -> str:
    rows = []
    for size in (256, 1024, 8192):
        rows.append([f"{size:,}", records.figures(4e-6 * size * (size + 1))])
        for operation in ("update", "draw"):
            entry = found[f"{operation}/features:{size}"]
            rows[-1] += [records.figures(entry["microseconds"]), f"{entry['bandwidth_share']:.2f}"]
    return records.table(["Features", "MB", "Update (µs)", "Share", "Draw (µs)", "Share"], rows)


def plot(results: Results) -> None:
    figure = Figure(figsize=(11, 5.4), layout="constrained")
    panels = figure.subplots(2, 4).ravel()
    for axes, (title, (pattern, size)) in zip(panels, PANELS.items(), strict=True):
        for color, (level, found) in enumerate(results.items()):
            for threads in (1, 2) if "{threads}" in pattern else (1,):
                points = curve(found, pattern, threads)
                label = level if threads == 1 else f"{level}, two threads"
                style = f"C{color}o-" if threads == 1 else f"C{color}o--"
                axes.loglog(list(points), list(points.values()), style, label=label, markersize=3)
        sizes = list(curve(found, pattern, 1))
        sizes = sizes[:: 1 + len(sizes) // 6]
        axes.set_xticks(sizes, labels=map(str, sizes))
        axes.set_xticks([], minor=True)
        axes.set(title=title, xlabel=size, ylabel="µs")
    handles = panels[-2].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(records.FIGURES / "micro.png", dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "levels",
        nargs="*",
        default=levels_of_this_cpu(),
        help="values of -march, lowest first (default: each level that the CPU has)",
    )
    levels = parser.parse_args().levels
    measured = {level: run(level) for level in levels}
    records.save(
        "micro",
        [
            {"level": level, "name": name} | entry
            for level, found in measured.items()
            for name, entry in found.items()
        ],
    )
    records.publish("speed-details.md", "bandwidth", bandwidth_table(measured[levels[-1]]))
    plot(measured)
