"""Checks what `make wheel` left in dist/, from a new environment outside the checkout."""

import importlib.util
import platform
import re
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.installs import FIRST_EXAMPLE, install
from support.pages import ROOT

LEVELS = ["baseline", "avx2", "avx512"] if platform.machine() == "x86_64" else ["baseline"]

THREADED_WORK = """
import numpy as np
features = quadrabo.FourierFeatures(quadrabo.SquaredExponential(0.4), 4, [[0, 1], [2, 3]])
X = np.random.default_rng(0).random((4000, 4))
posterior = quadrabo.Posterior(features, 0.01, threads=2)
torch.set_num_threads(2)
for _ in range(2):
    assert torch.ones(2**22).mul(2).sum() == 2**23
    posterior.update(X, X.sum(axis=1))
    assert np.abs(posterior.predict(X)[0] - X.sum(axis=1)).max() < 0.02
print(torch.get_num_threads())
"""


@pytest.fixture(scope="module")
def wheel():
    (path,) = ROOT.glob("dist/*.whl")
    return path


@pytest.fixture(scope="module")
def run(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("clean"))


def test_the_sdist_holds_only_sources():
    (path,) = ROOT.glob("dist/*.tar.gz")
    with tarfile.open(path) as sdist:
        names = [name.split("/", 1)[1] for name in sdist.getnames()]
    assert {"CMakeLists.txt", "LICENSE", "cpp/include/quadrabo/quadrabo.h"} <= set(names)
    junk = r"^(build|dist|\.venv|\.git)/|__pycache__|_cache/|\.(so|o|a|pyc)$"
    assert not [name for name in names if re.search(junk, name)]


def test_the_wheel_is_repaired_typed_and_stripped(wheel):
    assert "manylinux" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        modules = [name for name in names if re.fullmatch(r"quadrabo/.*\.so", name)]
        assert not [name for name in modules if b"\0.symtab\0" in archive.read(name)]
    expected = {"quadrabo/_cpu", *(f"quadrabo/_core_{level}" for level in LEVELS)}
    assert {name.split(".")[0] for name in modules} == expected
    assert {"quadrabo/py.typed", "quadrabo/_core.pyi", "quadrabo/_cpu.pyi"} <= set(names)
    assert any(name.startswith("quadrabo.libs/libgomp") for name in names)


@pytest.mark.parametrize("level", [None, *LEVELS[:-1]])
def test_the_readme_example_runs(run, level):
    usable = run("import quadrabo; print(*quadrabo.build_info()['levels'])")
    if level and level not in usable[:-1]:
        pytest.skip(f"{level} is no lower than this CPU's best level")
    report = "import quadrabo; print(quadrabo.build_info()['level'])"
    *printed, loaded = run(FIRST_EXAMPLE + report, **({"QUADRABO_LEVEL": level} if level else {}))
    assert printed
    assert loaded == (level or usable[-1])


@pytest.mark.parametrize("order", ["torch, quadrabo", "quadrabo, torch"])
def test_it_runs_beside_the_openmp_of_pytorch(run, order):
    # PyTorch is large, so it is borrowed from this environment, at the end of the path.
    site = Path(importlib.util.find_spec("torch").origin).parents[1]
    imports = f"import sys; sys.path.append({str(site)!r}); import {order}\n"
    imports += "assert quadrabo.__file__.startswith(sys.prefix)"
    assert run(imports + THREADED_WORK, OMP_NUM_THREADS="2") == ["2"]
