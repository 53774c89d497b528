"""Tunes LZMA for a file, with a campaign on the file's first few lines as the prior."""

import lzma
from pathlib import Path
from typing import Any

import quadrabo as qb
from bench.common.records import Record, rounded
from bench.priors.machines import COLD, PRIOR

FILE = "gpu_convolution/table.csv"
SHORTER, SHORT_TRIALS = 32, 64  # the short benchmark has 1/32 of the bytes
STEPS = (2, 5, 10, 20)
FINDERS = {
    "hc3": lzma.MF_HC3,
    "hc4": lzma.MF_HC4,
    "bt2": lzma.MF_BT2,
    "bt3": lzma.MF_BT3,
    "bt4": lzma.MF_BT4,
}
MODES = {"fast": lzma.MODE_FAST, "normal": lzma.MODE_NORMAL}
SPACE = {
    "lc": qb.Integer(0, 4),
    "lp": qb.Integer(0, 4),
    "pb": qb.Integer(0, 4),
    "nice_len": qb.Levels([4, 6, 8, 12, 16, 24, 32, 64, 128, 273]),
    "depth": qb.Levels([1, 2, 4, 8, 16, 48]),
    "mf": qb.Choice(list(FINDERS)),
    "mode": qb.Choice(list(MODES)),
}
DEFAULT = {"lc": 3, "lp": 0, "pb": 2, "nice_len": 64, "depth": 48, "mf": "bt4", "mode": "normal"}


def size(data: bytes, x: dict[str, Any]) -> int:
    named = {"id": lzma.FILTER_LZMA2, "mf": FINDERS[x["mf"]], "mode": MODES[x["mode"]]}
    return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[x | named | {"dict_size": 2**20}]))


def tune(data: bytes, trials: int, seed: int, **options: Any) -> tuple[qb.Optimizer, list[int]]:
    options |= {"rules": ["lc + lp <= 4"], "x0": DEFAULT, "budget": trials}
    optimizer, sizes = qb.Optimizer(SPACE, seed=seed, threads=1, **options), []
    for _ in range(trials):
        trial = optimizer.ask()
        sizes.append(size(data, trial.x))
        optimizer.tell(trial, sizes[-1])
    return optimizer, sizes


def run(folder: Path, seed: int) -> dict[str, Record]:
    """The share of the default's bytes that the best trial so far saves."""
    data = (folder / FILE).read_bytes()
    short, default = tune(data[: len(data) // SHORTER], SHORT_TRIALS, seed)[0], size(data, DEFAULT)
    runs = {}
    for name, prior in ((COLD, None), (PRIOR, short)):
        sizes = tune(data, STEPS[-1], seed, prior=prior)[1]
        runs[name] = {"saved": [rounded(1 - min(sizes[:count]) / default) for count in STEPS]}
    return runs
