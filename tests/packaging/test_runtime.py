"""Instruction sets, threads, interrupts and forks. Most need a process of their own."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import quadrabo as qb

SETUP = """
import numpy as np, quadrabo as qb
rng = np.random.default_rng(0)
features = qb.FourierFeatures(qb.SquaredExponential(0.4), 6, [[0, 1], [2, 3], [4], [5]])
X, y = rng.random((6000, 6)), rng.standard_normal(6000)
def work():
    posterior = qb.Posterior(features, 0.5)
    posterior.update(X, y)
    return [*posterior.predict(X)[0][:5], posterior.sample(1).minimize().value]
"""


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_installed_level_gives_the_same_numbers():
    code = SETUP + "import json; print(json.dumps([qb.build_info()['level'], work()]))"
    levels = qb.build_info()["levels"]
    results = [json.loads(run(code, QUADRABO_LEVEL=level)) for level in levels]
    assert [level for level, _ in results] == levels
    for _, numbers in results:
        np.testing.assert_allclose(numbers, results[0][1], atol=1e-6)


def test_results_do_not_depend_on_the_thread_count():
    code = SETUP + (
        "result = qb.minimize(lambda x: np.sin(9 * x).sum(), [(0, 1)] * 12, 150, seed=0)\n"
        "print(np.array([*work(), *result.x]).tobytes().hex())"
    )
    assert len({run(code, OMP_NUM_THREADS=count) for count in "123"}) == 1


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads through /proc")
def test_small_work_and_threads_1_start_no_thread():
    code = SETUP + (
        "import os\n"
        "before = len(os.listdir('/proc/self/task'))\n"
        "qb.Posterior(features, 0.5, threads=1).update(X, y)\n"
        "optimizer = qb.Optimizer([(0, 1)] * 6, threads=1)\n"
        "optimizer.observe(X, y); optimizer.ask(); optimizer.predict(X)\n"
        "qb.minimize(lambda x: x @ x, [(-1, 2)] * 2, 20, seed=0)\n"
        "print(len(os.listdir('/proc/self/task')) - before)"
    )
    assert run(code, OMP_NUM_THREADS="2").strip() == "0"


def test_a_forked_child_can_use_threads():
    code = SETUP + (
        "import os, signal\n"
        "expected = work()\n"
        "if (child := os.fork()) == 0:\n"
        "    signal.alarm(60)\n"
        "    os._exit(int(work() != expected))\n"
        "print(os.waitpid(child, 0)[1], work() == expected)"
    )
    assert run(code, OMP_NUM_THREADS="2").split() == ["0", "True"]


@pytest.mark.parametrize(
    "call",
    ["posterior.update(points, points[:, 0])", "posterior.predict(points)", "path.minimize(1e-9)"],
)
def test_ctrl_c_from_another_python_thread_ends_a_long_call(call):
    """The timer can run only if the call has released the GIL."""
    code = f"""
import os, signal, threading, numpy as np, quadrabo as qb
signal.signal(signal.SIGINT, signal.default_int_handler)
posterior = qb.Posterior(qb.FourierFeatures(qb.SquaredExponential(0.3), 3, [[0, 1, 2]]), 0.1)
rough = qb.FourierFeatures(qb.Matern(0.5), 12, np.arange(12).reshape(4, 3), rule="random")
path = qb.Posterior(rough, 0.1).sample(0)
points = np.random.default_rng(0).random((3_000_000, 3))
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", posterior.information_gain)
"""
    assert run(code).split() == ["interrupted", "0.0"]


def test_import_needs_numpy_alone():
    code = (
        "import sys, numpy; before = set(sys.modules); import quadrabo\n"
        "print({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names"
        " - {'numpy'})"
    )
    assert run(code).strip() == "{'quadrabo'}"


def test_the_stubs_list_what_the_extension_holds():
    from quadrabo import _core

    with open(os.path.splitext(_core.__file__)[0] + ".pyi") as file:
        stubs = file.read()
    for name, item in vars(_core._module).items():
        members = vars(item) if isinstance(item, type) else []
        for each in (name, *members) if name[0] != "_" else ():
            assert each[0] == "_" or f" {each}(" in stubs or f"{each}:" in stubs, each
