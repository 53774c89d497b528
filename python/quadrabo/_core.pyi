from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ._util.checks import Array

level: str
levels: list[str]

def model_margin(given_features: bool) -> float: ...
def version() -> str: ...
def instruction_set() -> str: ...
def available_threads() -> int: ...
def gauss_hermite(count: int) -> tuple[Array, Array]: ...
def gauss_legendre(count: int) -> tuple[Array, Array]: ...

class Domain:
    def __init__(
        self,
        *,
        lower: Array,
        upper: Array,
        position: Array,
        weight: Array = ...,
        charge: Array = ...,
        growth: Array = ...,
        levels: Mapping[int, Array] = ...,
        periodic: Sequence[int] = ...,
    ) -> None: ...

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
    def predict(self, points: Array, threads: int) -> tuple[Array, Array]: ...
    def shares(self) -> list[float]: ...
    def forecasts(self) -> tuple[float, float, Array, Array]: ...

class Formula:
    def __init__(self, targets: Sequence[float], weights: Sequence[float]) -> None: ...
    def evaluate(self, readings: Array) -> Array: ...

class Knob:
    def __init__(
        self,
        label: str,
        choices: int,
        is_context: bool,
        is_free: bool,
        least_gap: float,
        widest_gap: float,
        is_periodic: bool,
        levels: Sequence[float],
        descriptors: Descriptors | None,
    ) -> None: ...

class Descriptors:
    def __init__(self, table: Array, choices: int) -> None: ...

class Units:
    def __init__(
        self,
        low: float,
        high: float,
        log: bool,
        periodic: bool,
        step: float,
        levels: Sequence[float],
        values: Sequence[float],
    ) -> None: ...

_Nodes = Sequence[tuple[str, float, int, int]]

class Rules:
    def __init__(
        self,
        units: Sequence[Units],
        codes: Sequence[Sequence[float]],
        rules: Sequence[_Nodes],
        when: Sequence[tuple[int, _Nodes, float, float]],
        function: Callable[[Array], bool] | None,
    ) -> None: ...
    def judge(self, settings: Array) -> tuple[NDArray[np.int32], NDArray[np.bool_]]: ...
    def find_examples(self, whole: Domain) -> bool: ...

class Candidates:
    def __init__(self, knobs: Sequence[Knob], points: Array) -> None: ...
    def find(self, points: Array) -> NDArray[np.int64]: ...

first_symbol: float
most_candidates: int
few_values: int

class Plan:
    warnings: list[str]
    reads_pending: bool
    is_discrete: bool
    local: list[float]  # the local models' options; empty if there are none
    def __init__(self, **options: object) -> None: ...

largest_safe_radius: float
vouched_reasons: list[str]
recalled_reasons: int

most_sources: int
most_source_rows: int

class SourceModel:
    def __init__(
        self,
        plan: Plan,
        shared: Sequence[int],
        choices: Sequence[int],
        points: Array,
        values: Array,
        threads: int,
    ) -> None: ...

class Models:
    size: int
    objective: Model
    def __init__(self, **options: object) -> None: ...
    def column(self, index: int) -> Model: ...
    def trust(self) -> list[float]: ...
    def distrusted(self) -> list[int]: ...
    def has_values(self, column: int) -> bool: ...
    def allows_move(self, start: Array, end: Array, time: float) -> bool: ...
    def set_pending(self, points: Array) -> None: ...
    def predict(
        self, column: int, points: Array, time: float, threads: int
    ) -> tuple[Array, Array]: ...
    def add(
        self,
        points: Array,
        values: Array,
        sds: Array,
        failed: Array,
        times: Array = ...,
        trusted: Array = ...,
    ) -> None: ...
    def update(self, threads: int) -> str: ...
    @property
    def keeps_rows(self) -> bool: ...
    def reserve(self, rows: int) -> None: ...
    def fit_in_background(self) -> None: ...
    @property
    def is_fitting(self) -> bool: ...
    def drop_fits(self) -> None: ...
    def inherit(self, other: Models) -> None: ...
    def adopt_fits(self, threads: int) -> tuple[bool, str]: ...
    def snapshot(self) -> Array: ...
    def restore(self, snapshot: Array, threads: int) -> None: ...

class Term:
    def __init__(self, function: Callable[[Array, bool], Array], dim: int) -> None: ...
    def evaluate(self, points: Array) -> Array: ...

class Linear:
    def __init__(
        self,
        knobs: list[int],
        repair: Callable[[Array], Array],
        scatter: Callable[[Array], Array],
        penalty: Callable[[float, Array], Term],
    ) -> None: ...

class Region:
    def __init__(
        self,
        domain: Domain,
        placed: bool,
        linear: Linear | None,
        rules: Rules | None,
        candidates: Candidates | None,
        start: Sequence[float],
        most_changes: int | None,
        exact_cost: Term | None = ...,
        charges: Array = ...,
    ) -> None: ...
    def legal(self, point: Array) -> Array: ...

class Situation:
    step_seed: int
    def __init__(
        self,
        seed: int,
        number: int,
        discarded: int,
        budget: int,
        pending: int,
        attempt: int,
        time: float,
        reasons: list[str | None],
    ) -> None: ...

class Search:
    def __init__(
        self, plan: Plan, models: Models, region: Region, now: Situation, threads: int
    ) -> None: ...
    def choose(
        self, refused: Array | None, policy: Callable[[], Array] | None
    ) -> tuple[Array, str]: ...
    def recommend(self, weights: Sequence[float], keep: float | None) -> Array: ...
    def potential(self, point: Array) -> float: ...
    def obstacle(self) -> int | None: ...
    def safe_move(self, goal: Array) -> Array: ...
    def unused(self, wish: Array, is_used: Callable[[Array], bool]) -> Array | None: ...
    def starts(self, count: int) -> Array: ...
    def penalty(self) -> Term: ...
    def draw(self, scale: float, cost_weight: float) -> Array: ...
    def bound(self, beta: float, cost_weight: float, terms: Sequence[Term]) -> Array: ...
    def minimize(self, terms: Sequence[Term], cost_weight: float, starts: Array) -> Array: ...

class Estimate:
    mean: float
    sd: float

class Answer:
    gains: list[Estimate]
    chances: list[float]
    tolerances: list[float]
    alternatives: list[list[float]]
    pressed: list[int]
    skill: float
    failure: float
    remote: bool
    drift: float
    def __init__(
        self,
        models: Models,
        point: Array,
        start: Array,
        domain: Domain,
        weights: Sequence[float],
        time: float,
        points: Array,
        values: Array,
        threads: int,
    ) -> None: ...

def lower_confidence_bound(model: Model, beta: float, weight: float) -> Term: ...
def python_formula(width: int, function: Callable[[Array], Array]) -> Formula: ...
def nondominated(values: Array) -> list[int]: ...
def hypervolume(values: Array, reference: Sequence[float]) -> float: ...
def with_tail(term: Term, tail: Array) -> Term: ...
def fit_price(distances: Array, costs: Array) -> Array: ...
def short_tour(costs: Array) -> list[int]: ...
def simulator_design(
    plan: Plan, region: Region, points: Array, ranks: Array, count: int, seed: int
) -> Array: ...
