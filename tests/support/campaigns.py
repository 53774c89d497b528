"""What the tests of whole campaigns share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import quadrabo as qb

BOX = [(-1, 2), (0, 10), (-5, 5)]
MIXED = {
    "quad": (-2, 2),
    "gain": qb.Real(1e-4, 1, log=True),
    "bias": qb.Real(0, 1, step=0.05),
    "taps": qb.Integer(1, 9),
    "mode": qb.Choice(["a", ("b", 2), None]),
}


def bowl(x):
    return (x[0] - 1) ** 2 + 0.1 * (x[1] - 3) ** 2 + 0.1 * x[2] ** 2


def mixed(x):
    smooth = (x["quad"] - 1) ** 2 + (x["gain"] ** 0.25 - 0.3) ** 2
    return smooth + 4 * (x["bias"] - 0.35) ** 2 + 0.1 * (x["taps"] - 7) ** 2 + (x["mode"] != "a")


def run(optimizer, function, steps):
    for _ in range(steps):
        trial = optimizer.ask()
        optimizer.tell(trial, function(trial.x))
    return optimizer


def observed(function, dim, rows, noise, seed=0, **options):
    rng = np.random.default_rng(seed)
    points = rng.random((rows, dim))
    optimizer = qb.Optimizer([(0, 1)] * dim, seed=seed, **options)
    optimizer.observe(points, function(points.T) + noise * rng.standard_normal(rows))
    return optimizer


def python(code, *arguments, **environment):
    """Starts a process that has this module's names, with its output on a pipe."""
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    command = [sys.executable, "-c", f"import os, sys\nfrom support.campaigns import *\n{code}"]
    return subprocess.Popen(
        [*command, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": path} | environment,
    )


def output(process):
    try:
        text = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return text
