"""The peak memory that one `observe` of 1,000,000 rows adds.

Each case runs in a fresh process, with 20 knobs and ten earlier trials. It needs Linux.
Writes a table of docs/speed-details.md.
"""

import tempfile
from pathlib import Path

import numpy as np

import quadrabo as qb
from bench.common import records

ROWS, KNOBS = 1_000_000, 20
CASES = ("Fixed model", "Fixed model, with `storage`", "Learned model")


def status(field: str) -> int:
    """In bytes."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def measure(case: str) -> tuple[int, int]:
    """The bytes of the history, and those that the call added at its peak."""
    points = np.random.default_rng(0).random((ROWS, KNOBS))
    values = np.sin(5 * points[:, 0]) + points[:, 1] + 0.05 * points[::-1, 2]
    features = qb.FourierFeatures(qb.SquaredExponential(0.3), KNOBS)
    model = {"features": features, "noise": 0.05} if "Fixed" in case else {}
    with tempfile.TemporaryDirectory() as folder:
        storage = Path(folder, "run.db") if "storage" in case else None
        optimizer = qb.Optimizer([(0, 1)] * KNOBS, seed=0, storage=storage, **model)
        optimizer.observe(points[:10], values[:10])
        Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
        before = status("VmRSS")
        optimizer.observe(points, values)
        added = status("VmHWM") - before
    history = optimizer._campaign.history
    return history.rows.nbytes + history.told.nbytes, added


if __name__ == "__main__":
    rows = []
    for case in CASES:
        size, peak = records.apart(measure, case)
        rows.append([case, f"{size / 2**20:.0f}", f"{peak / 2**20:.0f}", f"{peak / size:.2f}"])
    header = ["Case", "History (MiB)", "Peak added (MiB)", "Ratio"]
    records.publish("speed-details.md", "memory", records.table(header, rows))
