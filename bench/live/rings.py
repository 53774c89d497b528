"""Two accelerator problems that pyAT simulates. Writes a table of docs/live-benchmarks.md."""

import numpy as np

from bench.common import records
from bench.live import accelerators
from bench.live.accelerators import RINGS
from bench.live.methods import METHODS, NOISY_PEERS, QUICK_PEERS, Meter

SEEDS, PEER_SEEDS = {"coupling": 20, "matching": 50}, 10
PEERS = [*QUICK_PEERS, *NOISY_PEERS]
JOBS = [
    (method, name, seed)
    for method in ["quadrabo", *PEERS]
    for name in RINGS
    for seed in range(SEEDS[name] if method == "quadrabo" else PEER_SEEDS)
]
CAPTION = f"""\
`python -m bench.live.rings` runs two problems on the accelerator simulator pyAT. In `coupling`,
16 skew quadrupoles lower a ring's vertical emittance in 150 steps. In `matching`, 10 quadrupoles
raise the brightness after a beam line in 200 steps. The gap is the share of the possible gain that
the answer misses. quadrabo has {SEEDS["coupling"]} seeds of the first problem, and
{SEEDS["matching"]} of the second. Each peer has {PEER_SEEDS}. RCDS is Xopt's, and it and PyBADS are
told the true noise at the start. PyBADS gives an answer of its own, and the other peers' is their
best measurement.

"""


def run(job: records.Job) -> records.Record:
    method, name, seed = job
    meter = Meter(RINGS[name](seed), seed)
    return {"gap": records.rounded(meter.score(METHODS[method](meter, seed)))}


def table(found: dict[records.Job, records.Record]) -> str:
    columns = [(name, statistic) for name in RINGS for statistic in (np.median, np.max)]
    rows = [
        [
            method,
            *(
                records.summary(records.column(found, method, n, "gap"), s, ".2g")
                for n, s in columns
            ),
        ]
        for method in ["quadrabo", *PEERS]
    ]
    titles = [f"`{name}`: {figure} gap" for name in RINGS for figure in ("median", "worst")]
    return records.table(["Method", *titles], rows)


if __name__ == "__main__":
    arguments = records.parse_arguments(__doc__, ["quadrabo"])
    if not accelerators.installed():
        raise SystemExit(f"This benchmark cannot run. {accelerators.MISSING}")
    found = records.collect("rings", JOBS, run, arguments)
    records.publish("live-benchmarks.md", "rings", CAPTION + table(found))
