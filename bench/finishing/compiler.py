"""GCC's flags, tuned for the size of one object file. The start is -O2."""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import quadrabo as qb
from bench.common.records import ROOT, Record
from bench.finishing.sparse import KEEP, TRIALS

SOURCE = ROOT / "examples/tune.c"
COMMAND = ["gcc", "-O2", "-I", ROOT / "cpp/include"]
FLAGS = """
    align-functions align-jumps align-labels align-loops caller-saves code-hoisting crossjumping
    cse-follow-jumps expensive-optimizations forward-propagate gcse guess-branch-probability
    if-conversion inline-functions inline-functions-called-once inline-small-functions ipa-cp
    ipa-sra move-loop-invariants omit-frame-pointer optimize-sibling-calls partial-inlining
    peel-loops peephole2 reorder-blocks reorder-blocks-and-partition schedule-insns2 shrink-wrap
    thread-jumps tree-ch tree-dominator-opts tree-loop-vectorize tree-pre tree-sink
    tree-slp-vectorize unswitch-loops
""".split()  # noqa: SIM905
PARAMETERS = {
    "early-inlining-insns": (0, 30),
    "max-inline-insns-auto": (0, 60),
    "max-inline-insns-single": (0, 200),
    "min-crossjump-insns": (1, 20),
}
SPACE = {flag: qb.Choice([False, True]) for flag in FLAGS} | {
    name: qb.Integer(*ends) for name, ends in PARAMETERS.items()
}


def output(*command: Any) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def version() -> str:
    return output(COMMAND[0], "-dumpfullversion").strip()


def defaults() -> dict[str, Any]:
    """The compiler's own account of -O2."""
    lines = output(*COMMAND, "-Q", "--help=optimizers") + output(*COMMAND, "-Q", "--help=params")
    enabled = re.findall(r"-f(\S+)\s+\[enabled\]", lines)
    numbers = dict(re.findall(r"--param=([\w-]+)=\S*[ \t]+(\d+)", lines))
    return {flag: flag in enabled for flag in FLAGS} | {n: int(numbers[n]) for n in PARAMETERS}


@cache
def size(*options: str) -> int:
    """The bytes of code and constants."""
    with tempfile.TemporaryDirectory() as folder:
        output(*COMMAND, *options, "-c", SOURCE, "-o", path := Path(folder, "object.o"))
        return int(output("size", path).splitlines()[1].split()[0])


def run(how: str, seed: int) -> Record:
    """`how` is "plain" or "simplify"."""
    x0 = defaults()

    def changes(x: dict[str, Any]) -> list[str]:
        return [
            f"--param={name}={value}" if name in PARAMETERS else f"-f{'' if value else 'no-'}{name}"
            for name, value in x.items()
            if value != x0[name]
        ]

    options: dict[str, Any] = {"x0": x0, "seed": seed, "threads": 1}
    options |= {"simplify": KEEP} if how == "simplify" else {}
    result = qb.minimize(lambda x: size(*changes(x)), SPACE, TRIALS, **options)
    answer = changes(result.recommendation.x)
    sizes = {"bytes": size(*answer), "best": int(result.value), "O2": size(), "Os": size("-Os")}
    return sizes | {"changes": len(answer), "gcc": version()}
