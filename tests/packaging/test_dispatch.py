"""A build of the core is chosen only if the CPU has all that it was compiled for."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from quadrabo import _core, _cpu

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="other CPUs have one build")
NEEDS = _core._NEEDS


def enabled_by(march):
    command = ["gcc", f"-march={march}", "-Q", "--help=target"]
    text = subprocess.run(command, capture_output=True, text=True).stdout
    return set(re.findall(r"-m([\w.-]+)\s+\[enabled\]", text))


@pytest.mark.parametrize(("level", "march"), [("avx2", "x86-64-v3"), ("avx512", "x86-64-v4")])
def test_a_level_needs_all_that_the_compiler_may_use(level, march):
    if not shutil.which("gcc") or not (enabled := enabled_by(march)):
        pytest.skip("only GCC lists its instruction sets")
    cmake = (Path(__file__).parents[2] / "cpp" / "bindings" / "CMakeLists.txt").read_text()
    assert f"set(flags_{level} -march={march})" in cmake
    parts_of_others = {"sse4", "crc32", "mwait"}
    assert enabled - enabled_by("x86-64") - parts_of_others == NEEDS[level]


@pytest.mark.parametrize("masked", ["lzcnt", "movbe", "f16c", "avx512bw"])
def test_one_masked_feature_rules_a_level_out(masked):
    lower = ["baseline", "avx2"] if masked == "avx512bw" else ["baseline"]
    assert _core._runnable(NEEDS["avx512"] - {masked}) == lower
    assert _core._runnable(NEEDS["avx512"]) == ["baseline", "avx2", "avx512"]


@pytest.mark.skipif(platform.system() != "Linux", reason="asks Linux")
def test_the_features_are_those_that_the_kernel_sees():
    flags = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[1].split()
    names = {"sse3": "pni", "lzcnt": "abm", "sahf": "lahf_lm", "bmi": "bmi1"}
    seen = {each for each in NEEDS["avx512"] if names.get(each, each.replace(".", "_")) in flags}
    assert set(_cpu.features().split()) == seen
