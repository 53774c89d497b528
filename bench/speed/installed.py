"""An update and a draw in a default install of the C++ library, against a -march=native build.

It builds and installs both under build/, which takes some minutes the first time. One program then
runs on each in turn, and on the default install's baseline copy. Writes a table of
docs/speed-details.md.
"""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np

from bench.common import records

SIZES, ROUNDS = (256, 1024, 2496), 30
FOLDER = records.ROOT / "build" / "installed"


def call(*words: object, **environment: object) -> str:
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.check_output(list(map(str, words)), env=variables, text=True)


def install(name: str, *options: str) -> Path:
    """Returns the folder of its libraries."""
    build, prefix = FOLDER / f"{name}-build", FOLDER / name
    common = "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_INSTALL_LIBDIR=lib"
    eigen = f"-DCMAKE_PREFIX_PATH={sysconfig.get_path('purelib')}"
    call("cmake", "-G", "Ninja", "-S", records.ROOT, "-B", build, eigen, *common, *options)
    call("cmake", "--build", build)
    call("cmake", "--install", build, "--prefix", prefix)
    return prefix / "lib"


def main() -> None:
    default, native = install("default"), install("native", "-DCMAKE_CXX_FLAGS=-march=native")
    alone = shutil.ignore_patterns("glibc-hwcaps")
    baseline = shutil.copytree(default, FOLDER / "baseline", ignore=alone, dirs_exist_ok=True)
    source, program = records.ROOT / "bench" / "native" / "update_draw.cpp", FOLDER / "update_draw"
    flags = "-std=c++20", "-O2", f"-I{default.parent / 'include'}", f"-L{default}"
    call(os.environ.get("CXX", "c++"), *flags, source, "-lquadrabo", "-o", program)

    libraries = {"Default install": default, "`-march=native`": native, "Baseline copy": baseline}
    runs = np.array(
        [
            [call(program, *SIZES, LD_LIBRARY_PATH=each).split() for each in libraries.values()]
            for _ in range(ROUNDS)
        ]
    )
    best = 1e6 * runs[:, :, 1:].astype(float).min(axis=0)
    names = [f"{name}, {level} (µs)" for name, level in zip(libraries, runs[0, :, 0], strict=True)]
    rows = [
        [f"{size:,}", *map(records.figures, times), f"{times[0] / times[1]:.2f}"]
        for size, times in zip(SIZES, best.T, strict=True)
    ]
    header = ["Features", *names, "Default over native"]
    records.publish("speed-details.md", "installed", records.table(header, rows))


if __name__ == "__main__":
    main()
