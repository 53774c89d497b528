"""Time per ask and tell, and peak memory, against Optuna and BoTorch, on one core.

Writes the tables and the figure of docs/speed.md. Run it on an idle machine.
"""

from bench.common import records
from bench.speed.methods import METHODS, time_steps

OURS, FIXED, TPE, GP, LOG_EI, PATHWISE = SHOWN = list(METHODS)[:6]
COLUMNS = [(20, 100), (20, 1000), (20, 10_000), (5, 100), (80, 100)]  # knobs, observations
Case = tuple[str, int, int]

# The steps to time. The defaults run until the history has doubled, to take in their refits.
STEPS: dict[Case, int] = {
    **{(OURS, dim, count): min(count, 1000) for dim, count in COLUMNS},
    **{(FIXED, *column): 1000 for column in [*COLUMNS, (20, 1_000_000)]},
    **{(TPE, *column): 20 for column in COLUMNS},
    **{
        (method, dim, count): 5 if count == 100 else 1
        for method in (GP, LOG_EI, PATHWISE)
        for dim, count in COLUMNS
        if count <= 1000
    },
    (OURS, 20, 0): 10_000,
}


def steps_table(found: dict[Case, dict[str, float]]) -> str:
    def cell(case: Case) -> str:
        result = found.get(case)
        return (
            f"{records.figures(1e3 * result['mean'])} ({result['MiB']:.0f})"
            if result
            else "not run"
        )

    header = ["ms per step (peak MiB)", *(f"{d} knobs, {n:,} rows" for d, n in COLUMNS)]
    return records.table(header, [[m, *(cell((m, *c)) for c in COLUMNS)] for m in SHOWN])


def ratio_table(found: dict[Case, dict[str, float]]) -> str:
    def mean(method: str, count: int) -> float:
        return found[method, 20, count]["mean"]

    rows = [
        *(
            (f"Defaults from {n:,} rows", mean(OURS, n), f"Optuna TPE at {n:,}", mean(TPE, n))
            for n in (100, 1000, 10_000)
        ),
        ("Defaults from 100 rows", mean(OURS, 100), "Optuna GP at 100", mean(GP, 100)),
        ("Defaults from 1,000 rows", mean(OURS, 1000), "Optuna GP at 1,000", mean(GP, 1000)),
        ("Slowest step of 10,000", found[OURS, 20, 0]["slowest"], "the same", mean(GP, 1000)),
        ("Fixed model at 100", mean(FIXED, 100), "BoTorch Thompson", mean(PATHWISE, 100)),
    ]
    return records.table(
        ["Step, 20 knobs", "ms", "Against", "Times faster"],
        [
            [name, records.figures(1e3 * ours), peer, records.figures(theirs / ours)]
            for name, ours, peer, theirs in rows
        ],
    )


def plot(found: dict[Case, dict[str, float]]) -> None:
    from matplotlib.figure import Figure  # not at the top, where it would add to every peak

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for method in SHOWN:
        counts = sorted(n for m, dim, n in found if (m, dim) == (method, 20) and n)
        axes.loglog(
            counts, [1e3 * found[method, 20, n]["mean"] for n in counts], "o-", label=method
        )
    axes.set(xlabel="observations, 20 knobs", ylabel="ms per ask and tell")
    axes.legend(frameon=False)
    figure.savefig(records.FIGURES / "speed.png", dpi=110)


if __name__ == "__main__":
    results = {case: records.apart(time_steps, *case, steps) for case, steps in STEPS.items()}
    records.save("speed", [{"case": case} | result for case, result in results.items()])
    records.publish("speed.md", "steps", steps_table(results))
    records.publish("speed.md", "ratios", ratio_table(results))
    plot(results)
