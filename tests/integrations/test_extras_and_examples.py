import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
PACKAGES = {name: name for name in ("optuna", "xopt", "gest", "scipy", "sklearn")}
PACKAGES["gest"] = "gest_api"


@pytest.mark.parametrize(("extra", "package"), PACKAGES.items())
def test_a_missing_extra_gives_the_install_command(monkeypatch, extra, package):
    for name in list(sys.modules):
        if name.startswith(("quadrabo.integrations.", f"{package}.")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=re.escape(f"pip install '.[{extra}]'")):
        importlib.import_module(f"quadrabo.integrations.{extra}")


@pytest.mark.parametrize(
    ("extra", "package", "outcome"),
    [
        ("optuna", "optuna", lambda names: names["study"].best_value < 0.01),
        ("xopt", "xopt", lambda names: 0.5 <= names["best"].value < 0.55),
        ("gest", "gest_api", lambda names: names["best"].value < 0.01),
        ("scipy", "scipy", lambda names: names["result"].fun < 0.01),
        ("sklearn", "sklearn", lambda names: [0, 1] in names["regressor"].groups_),
    ],
    ids=list(PACKAGES),
)
def test_the_documented_example(extra, package, outcome):
    pytest.importorskip(package)
    (example,) = [code for code in EXAMPLES if f"from quadrabo.integrations.{extra} " in code]
    names = {"__name__": "example"}
    exec(example, names)
    assert outcome(names)


FORK_AFTER_TORCH = """
import os, signal, numpy as np, torch, quadrabo as qb
torch.set_num_threads(2)
torch.ones(2**22).mul(2).sum()
if not (child := os.fork()):
    signal.alarm(60)
    features = qb.FourierFeatures(qb.SquaredExponential(0.4), 4, [[0, 1], [2, 3]])
    points = np.random.default_rng(0).random((4000, 4))
    qb.Posterior(features, 0.01, threads=2).update(points, points.sum(axis=1))
    os._exit(0)
raise SystemExit(os.waitpid(child, 0)[1] != 0)
"""


def test_a_child_works_after_pytorch_has_used_its_threads():
    pytest.importorskip("torch")
    assert subprocess.run([sys.executable, "-c", FORK_AFTER_TORCH], check=False).returncode == 0
