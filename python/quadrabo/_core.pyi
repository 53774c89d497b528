from collections.abc import Callable, Mapping, Sequence

from ._util.checks import Array

level: str
levels: list[str]

def version() -> str: ...
def instruction_set() -> str: ...
def available_threads() -> int: ...
def gauss_hermite(count: int) -> tuple[Array, Array]: ...
def gauss_legendre(count: int) -> tuple[Array, Array]: ...

class Domain:
    def __init__(self, table: Array, levels: Mapping[int, Array]) -> None: ...

class Group:
    knobs: list[int]
    lengthscales: list[float]
    variance: float
    def __init__(
        self, knobs: Sequence[int], lengthscales: Sequence[float], variance: float, nu: float
    ) -> None: ...

class Features:
    size: int
    error_bound: float
    def __init__(
        self,
        dim: int,
        groups: Sequence[Group],
        rule: int,
        tol: float | None,
        nodes: int | None,
        seed: int,
    ) -> None: ...
    def evaluate(self, points: Array, threads: int) -> Array: ...

class Path:
    def evaluate(self, points: Array, gradient: bool, threads: int) -> tuple[Array, Array]: ...
    def minimize(
        self, domain: Domain, tol: float, max_work: int, threads: int
    ) -> tuple[Array, float, float, bool]: ...

class Posterior:
    noise: float
    information_gain: float
    def __init__(self, features: Features, noise: float) -> None: ...
    def update(self, points: Array, values: Array, threads: int) -> None: ...
    def predict(
        self, points: Array, gradient: bool, threads: int
    ) -> tuple[Array, Array, Array, Array]: ...
    def sample(self, seed: int, scale: float) -> Path: ...

class Model:
    size: int
    fits: int
    feature_count: int
    noise: float
    latent_noise: float
    unit: float
    information_gain: float
    groups: list[Group]
    def __init__(
        self,
        dim: int,
        choices: Sequence[int],
        groups: Sequence[Group],
        find_pairs: bool,
        remainder: bool,
        warp: bool,
        noise: float | None,
        memory: int,
        features: Features | None,
    ) -> None: ...
    def add(self, points: Array, values: Array, threads: int) -> None: ...
    def predict(self, points: Array, threads: int) -> tuple[Array, Array]: ...
    def shares(self) -> list[float]: ...
    def forecasts(self) -> list[list[float]]: ...
    def take_warning(self) -> str: ...
    def snapshot(self) -> Array: ...
    def restore(self, points: Array, values: Array, snapshot: Array, threads: int) -> None: ...

class Term:
    def __init__(self, function: Callable[[Array, bool], Array], dim: int) -> None: ...
    def evaluate(self, points: Array) -> Array: ...

class Plan:
    bound: bool
    width: float
    cost_weight: float
    scouts: bool

def lower_confidence_bound(model: Model, beta: float, weight: float) -> Term: ...
def log_feasibility(model: Model, limit: float) -> Term: ...
def auto_policy(number: int, budget: int, has_cost: bool, pending: bool, model: Model) -> Plan: ...
def scout(
    model: Model, plan: Plan, penalties: Sequence[Term], domain: Domain, starts: Array, seed: int
) -> Array | None: ...
def padded(term: Term, dim: int) -> Term: ...
def multistart(
    terms: Sequence[Term], domain: Domain, starts: Array, seed: int, samples: int, descents: int
) -> Array: ...
def minimize_draw(
    model: Model,
    scale: float,
    penalties: Sequence[Term],
    domain: Domain,
    starts: Array,
    seed: int,
    threads: int,
) -> Array: ...
