"""A problem with 40 mixed knobs of which 6 matter. It is 1 at the start, and 0 at its best."""

from typing import Any

import numpy as np

import quadrabo as qb
from bench.common.records import Record, rounded

TRIALS, KEEP, NOISE = 130, 0.95, 0.01
KINDS = {"real": (16, 2), "integer": (6, 1), "flag": (12, 2), "choice": (6, 1)}  # all, and active
LOSS = 0.1  # the share of the gain by which tolerances and alternatives are defined
CLOSE = 1.5  # the factor within which a tolerance agrees with the true one
TOPS = {"real": 1, "integer": 20}


class Sparse:
    """A sum of one term for each knob that matters, which is 0 at that knob's best value."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        self.space: dict[str, Any] = {}
        self.x0: dict[str, Any] = {}
        self.tops: dict[str, int] = {}  # of the numbers, whose ranges start at 0
        self.optima: dict[str, float] = {}  # of the numbers that matter
        self.levels: dict[str, list[float]] = {}  # of the flags and choices that matter
        knobs = [(kind, i < used) for kind, (count, used) in KINDS.items() for i in range(count)]
        for place in rng.permutation(len(knobs)):
            kind, matters = knobs[place]
            name = f"{kind}{len(self.space)}"
            (self._add_number if kind in TOPS else self._add_choice)(name, kind, matters, rng)
        weights = rng.uniform(1, 2, len(names := [*self.optima, *self.levels]))
        self.weights = dict(zip(names, weights / weights.sum(), strict=True))
        self._rng = np.random.default_rng([seed, 2])

    def _add_number(self, name: str, kind: str, matters: bool, rng: np.random.Generator) -> None:
        top = self.tops[name] = TOPS[kind]
        start = rng.uniform(0.2, 0.8)
        best = start + np.sign(0.5 - start) * rng.uniform(0.25, 0.45)
        snap = round if kind == "integer" else float
        self.space[name] = qb.Integer(0, top) if kind == "integer" else qb.Real(0, top)
        self.x0[name] = snap(top * start)
        if matters:
            self.optima[name] = snap(top * best)

    def _add_choice(self, name: str, kind: str, matters: bool, rng: np.random.Generator) -> None:
        """A choice has a value that is nearly as good as the best, and one below the start."""
        levels = rng.permutation([0, 1] if kind == "flag" else [0, 0.2, 1, 1.5]).tolist()
        self.space[name], self.x0[name] = qb.Choice(list(range(len(levels)))), levels.index(1)
        if matters:
            self.levels[name] = levels

    def true(self, x: dict[str, Any]) -> float:
        terms = {name: levels[int(x[name])] for name, levels in self.levels.items()}
        for name, best in self.optima.items():
            terms[name] = ((x[name] - best) / (self.x0[name] - best)) ** 2
        return float(sum(self.weights[name] * term for name, term in terms.items()))

    def measure(self, x: dict[str, Any]) -> float:
        return self._rng.normal(self.true(x), NOISE)

    def tolerance(self, x: dict[str, Any], name: str) -> float:
        """The true one, as `Recommendation.tolerances` defines it."""
        top, allowed = self.tops[name], LOSS * max(1 - self.true(x), 0)
        ends = []
        if name in self.optima:
            best = self.optima[name]
            extra = allowed / self.weights[name] * (self.x0[name] - best) ** 2
            radius = np.sqrt((x[name] - best) ** 2 + extra)
            ends = [abs(end - x[name]) for end in (best - radius, best + radius) if 0 <= end <= top]
        return float(min(ends, default=max(x[name], top - x[name])))

    def outcome(self, x: dict[str, Any]) -> Record:
        changes = sum(x[name] != start for name, start in self.x0.items())
        return {"changes": int(changes), "share": rounded(1 - self.true(x))}


def agreement(problem: Sparse, answer: qb.Recommendation) -> dict[str, list[int]]:
    """For each kind of claim, how many are right, and how many there are."""
    x, verdicts = answer.x, dict[str, list[bool]]()
    worst = problem.true(x) + LOSS * (1 - problem.true(x))
    for name, knob in problem.space.items():
        role = "active" if name in problem.weights else "idle"
        if name in problem.tops:
            true = problem.tolerance(x, name)
            is_close = true / CLOSE <= answer.tolerances[name] <= true * CLOSE
            verdicts.setdefault(f"{role} tolerances", []).append(is_close)
            continue
        for value in (value for value in knob.values if value != x[name]):
            is_good = problem.true(x | {name: value}) < worst
            kind = "idle" if role == "idle" else "good" if is_good else "bad"
            is_right = is_good == (value in answer.alternatives[name])
            verdicts.setdefault(f"{kind} values", []).append(is_right)
    return {kind: [int(sum(each)), len(each)] for kind, each in verdicts.items()}


def run(how: str, seed: int) -> Record:
    """`how` is "plain" or "simplify"."""
    problem = Sparse(seed)
    options: dict[str, Any] = {"x0": problem.x0, "budget": TRIALS, "seed": seed, "threads": 1}
    if how == "simplify":
        result = qb.minimize(problem.measure, problem.space, simplify=KEEP, **options)
        return problem.outcome(result.recommendation.x)
    optimizer = qb.Optimizer(problem.space, **options)
    for _ in range(TRIALS):
        optimizer.tell(trial := optimizer.ask(), problem.measure(trial.x))
    answer = optimizer.recommend()
    return problem.outcome(answer.x) | {"agreement": agreement(problem, answer)}
