"""One fit of 2,000 rows of Styblinski-Tang 200. Writes a table of docs/speed-details.md."""

import argparse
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    threads = parser.parse_args().threads
    header = ["Threads", "Time on the clock (s)", "CPU time (s)", "RMS error at new settings"]
    row = [str(threads), *map(records.figures, measure(threads))]
    records.publish("speed-details.md", "refit", records.table(header, [row]))
