"""One fit of 2,000 rows of Styblinski-Tang 200, against another version of quadrabo.

FOLDER holds that version, as `pip install --target FOLDER` leaves it. Writes a table of
docs/model.md.
"""

import argparse
import json
import os
import subprocess
import sys
import time

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo.problems import styblinski_tang

KNOBS, ROWS, PROBES = 200, 2000, 200


def measure(threads: int) -> list[float]:
    """Seconds on the clock, CPU seconds, and the RMS error at other random settings."""
    problem, rng = styblinski_tang(KNOBS), np.random.default_rng(0)
    settings = rng.uniform(*np.transpose(problem.bounds), (ROWS + PROBES, KNOBS))
    values = np.array([problem.function(x) for x in settings])
    optimizer = qb.Optimizer(problem.bounds, seed=0, threads=threads)
    clock, cpu = time.perf_counter(), time.process_time()
    optimizer.observe(settings[:ROWS], values[:ROWS] + rng.standard_normal(ROWS))
    optimizer.predict(settings[:1])
    seconds = [time.perf_counter() - clock, time.process_time() - cpu]
    errors = optimizer.predict(settings[ROWS:])[0] - values[ROWS:]
    return [*seconds, float(np.sqrt(np.mean(errors**2)))]


def measure_other(folder: str, threads: int) -> list[float]:
    code = f"from bench.speed.refit import measure; print(measure({threads}))"
    path = os.pathsep.join([os.path.abspath(folder), str(records.ROOT)])
    text = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": path}
    )
    return list(json.loads(text))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if not os.path.isdir(os.path.join(arguments.folder, "quadrabo")):
        parser.error(f"{arguments.folder} holds no package quadrabo")
    ours, other = measure(arguments.threads), measure_other(arguments.folder, arguments.threads)
    titles = ["Time on the clock (s)", "CPU time (s)", "RMS error at new settings"]
    rows = [
        [title, *map(records.figures, (own, theirs, theirs / own))]
        for title, own, theirs in zip(titles, ours, other, strict=True)
    ]
    header = [f"Threads: {arguments.threads}", "This version", "The first release", "Ratio"]
    records.publish("model.md", "refit", records.table(header, rows))
