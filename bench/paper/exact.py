"""The exact Gaussian process, in dense NumPy. It shares no code with quadrabo."""

import numpy as np

from bench.paper.problems import Problem

GRID = np.linspace(0, 1, 101)


def covariance(A: np.ndarray, B: np.ndarray, lengthscale: float, nu: float | None) -> np.ndarray:
    """A product over knobs of Matérn kernels, or squared exponentials if `nu` is None."""
    r = np.abs(A[:, None] - B[None]) / lengthscale
    if nu is None:
        return np.exp(-(r**2).sum(axis=2) / 2)
    s = np.sqrt(2 * nu) * r
    return ({0.5: 1, 1.5: 1 + s, 2.5: 1 + s + s**2 / 3}[nu] * np.exp(-s)).prod(axis=2)


def posterior(
    K: np.ndarray, cross: np.ndarray, y: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sd at the points that index the columns of `cross`, for a prior sd of 1."""
    root = np.linalg.cholesky(K + noise**2 * np.eye(len(y)))
    whitened = np.linalg.solve(root, cross)
    return np.linalg.solve(root, y) @ whitened, np.sqrt(1 - (whitened**2).sum(axis=0))


def chain_argmax(tables: list[np.ndarray]) -> list[int]:
    """Maximises the sum of tables[i][x_i, x_(i+1)] by dynamic programming."""
    best, choices = np.zeros(len(GRID)), []
    for table in tables:
        total = best[:, None] + table
        best = total.max(axis=0)
        choices.append(total.argmax(axis=0))
    cells = [best.argmax()]
    for choice in reversed(choices):
        cells.append(choice[cells[-1]])
    return cells[::-1]


class ExactThompson:
    """Maximises joint posterior draws on GRID, on which all its observations must lie.

    A draw is a prior draw f, plus k(., X) (K + noise^2 I)^-1 (y - f(X) - e) for fresh noise e. The
    inverse Cholesky factor grows by a row per observation, so a step costs O(n^2), not O(n^3).
    """

    def __init__(self, problem: Problem, capacity: int, rng: np.random.Generator) -> None:
        self.problem, self.rng, self.count = problem, rng, 0
        self.variance = 1 / len(problem.groups)
        self.axis = covariance(GRID[:, None], GRID[:, None], problem.lengthscale, None)
        values, vectors = np.linalg.eigh(self.axis)
        self.root = vectors[:, values > 1e-13] * np.sqrt(values[values > 1e-13])
        self.cells = np.zeros((capacity, problem.dim), int)
        self.y, self.inverse = np.zeros(capacity), np.zeros((capacity, capacity))

    def tell(self, x: np.ndarray, y: float) -> None:
        n = self.count
        self.cells[n], self.y[n] = np.rint(x * (len(GRID) - 1)), y
        factors = self.axis[self.cells[:n], self.cells[n]]
        terms = factors[:, 1:] * factors[:, :-1] if self.problem.paired else factors
        row = self.inverse[:n, :n] @ (self.variance * terms.sum(axis=1))
        pivot = np.sqrt(1 + self.problem.noise**2 - row @ row)
        self.inverse[n, :n], self.inverse[n, n] = -row @ self.inverse[:n, :n] / pivot, 1 / pivot
        self.count += 1

    def draw(self) -> list[np.ndarray]:
        """One table over the grid per group."""
        n, groups = self.count, self.problem.groups
        seen = [tuple(self.cells[:n, group].T) for group in groups]
        shapes = [(self.root.shape[1],) * len(group) for group in groups]
        sd = np.sqrt(self.variance)
        prior = [sd * self._apply(self.root, self.rng.standard_normal(s)) for s in shapes]
        residual = self.y[:n] - self.rng.normal(0, self.problem.noise, n)
        residual -= sum(table[cells] for table, cells in zip(prior, seen, strict=True))
        weights = self.variance * (self.inverse[:n, :n] @ residual) @ self.inverse[:n, :n]
        for table, cells in zip(prior, seen, strict=True):
            spikes = np.zeros_like(table)
            np.add.at(spikes, cells, weights)
            table += self._apply(self.axis, spikes)
        return prior

    def ask(self) -> np.ndarray:
        tables = self.draw()
        return GRID[chain_argmax(tables) if self.problem.paired else np.argmax(tables, axis=1)]

    @staticmethod
    def _apply(matrix: np.ndarray, table: np.ndarray) -> np.ndarray:
        return matrix @ table if table.ndim == 1 else matrix @ table @ matrix.T
