"""Runs benchmark jobs in parallel, and keeps their results in a file of JSON lines."""

import argparse
import json
import multiprocessing
import os
import platform
import re
import resource
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
DATA, FIGURES = ROOT / "bench" / "data", ROOT / "docs" / "figures"

Job = tuple[str, str, int]  # method, problem, seed
Record = dict[str, Any]


def parse_arguments(
    description: str | None, ours: list[str], folder: bool = False
) -> argparse.Namespace:
    """With `folder`, the command takes a folder of data."""
    parser = argparse.ArgumentParser(description=description)
    if folder:
        parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument(
        "--rerun",
        nargs="*",
        default=ours,
        metavar="METHOD",
        help='methods to run again, or "all"; the others come from the data file if they are there',
    )
    parser.add_argument(
        "--only",
        nargs="+",
        metavar="NAME",
        help="run only these methods or problems, and leave the others as the data file has them",
    )
    parser.add_argument("--seeds", type=int, metavar="N", help="run only the first N seeds of each")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    return parser.parse_args()


def chosen(jobs: list[Job], only: list[str] | None, seeds: int | None) -> list[Job]:
    """A name in `only` is a method, a problem, or the part of a problem before its comma."""
    methods = {job[0] for job in jobs}
    problems = {name for job in jobs for name in (job[1], job[1].partition(",")[0])}
    if unknown := set(only or ()) - methods - problems:
        raise SystemExit(f"no method or problem is called {', '.join(sorted(unknown))}")
    methods = methods.intersection(only or ()) or methods
    problems = problems.intersection(only or ()) or problems
    taken, counts = [], Counter[tuple[str, str]]()
    for method, problem, seed in jobs:
        counts[method, problem] += 1
        is_named = method in methods and {problem, problem.partition(",")[0]} & problems
        if is_named and (seeds is None or counts[method, problem] <= seeds):
            taken.append((method, problem, seed))
    return taken


def collect(
    name: str, jobs: list[Job], run: Callable[[Job], Record], arguments: argparse.Namespace
) -> dict[Job, Record]:
    """Saves after every job, so an interrupted run goes on where it was with a bare --rerun."""
    path = DATA / f"{name}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    kept = {(r["method"], r["problem"], r["seed"]): r for r in map(json.loads, lines)}
    due = chosen(jobs, getattr(arguments, "only", None), getattr(arguments, "seeds", None))
    fresh = {job for job in due if job[0] in arguments.rerun or "all" in arguments.rerun}
    records = {job: kept[job] for job in jobs if job in kept and job not in fresh}
    missing = [job for job in due if job not in records]
    with ProcessPoolExecutor(arguments.processes) as pool:
        for done, (job, result) in enumerate(zip(missing, pool.map(run, missing), strict=True)):
            records[job] = dict(zip(("method", "problem", "seed"), job, strict=True)) | result
            save(name, [records[key] for key in sorted(records)])
            print(f"\r{done + 1} of {len(missing)} runs", end="", flush=True)
    print()
    return records


def column(found: dict[Job, Record], method: str, problem: str, key: str) -> list[Any]:
    """One field of a method's runs on a problem, in the order of their seeds."""
    return [found[job][key] for job in sorted(found) if job[:2] == (method, problem)]


def summary(values: list[Any], statistic: Callable[[Any], Any], form: str) -> str:
    """A table's cell, which is empty if there are no runs."""
    return format(statistic(values), form) if len(values) else ""


def rounded(value: float) -> float:
    """As data files keep it."""
    return float(f"{value:.5g}")


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls it in a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mib() -> float:
    """Of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # KiB on Linux


def save(name: str, records: list[Record]) -> None:
    (DATA / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def figures(value: float) -> str:
    """To three significant figures."""
    return f"{float(f'{value:.3g}'):,g}"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def cpu() -> str:
    """Its name, and its widest vector instructions. It needs Linux."""
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    widest = "AVX-512" if "avx512vl" in info else "AVX2" if "avx2" in info else "no AVX2"
    return f"{name[1] if name else platform.machine()}, with {widest}"


def publish(page: str, name: str, text: str) -> None:
    """Prints `text`, and puts it between <!-- name --> and <!-- /name --> in a page of the docs."""
    if page in ("speed.md", "speed-details.md"):  # their tables are measured at different times
        text += f"\nCPU: {cpu()}.\n"
    print(text)
    path = FIGURES.parent / page
    before, rest = path.read_text().split(f"<!-- {name} -->\n")
    after = rest.split(f"<!-- /{name} -->\n")[1]
    path.write_text(f"{before}<!-- {name} -->\n{text}<!-- /{name} -->\n{after}")
