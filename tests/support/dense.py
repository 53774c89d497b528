"""A dense Gaussian process in NumPy, which shares no code with quadrabo."""

import numpy as np


def correlation(distance, nu=None):
    if nu is None:
        return np.exp(-0.5 * distance**2)
    s = np.sqrt(2 * nu) * np.abs(distance)
    return {0.5: 1, 1.5: 1 + s, 2.5: 1 + s + s**2 / 3}[nu] * np.exp(-s)


def additive_kernel(kernels, groups):
    """From one quadrabo kernel per group, of which only the numbers are read."""

    def covariance(a, b):
        offsets = a[:, None, :] - b[None, :, :]
        return sum(
            (kernel.variance or 1)
            * correlation(
                offsets[:, :, group] / np.asarray(kernel.lengthscale), getattr(kernel, "nu", None)
            ).prod(axis=2)
            for kernel, group in zip(kernels, groups, strict=True)
        )

    return covariance


class DenseGP:
    def __init__(self, kernel, noise, points, values):
        self.kernel, self.points = kernel, np.asarray(points)
        self.factor = np.linalg.cholesky(
            kernel(self.points, self.points) + noise**2 * np.eye(len(points))
        )
        self.whitened = np.linalg.solve(self.factor, values)
        self.information_gain = np.log(np.diag(self.factor) / noise).sum()

    def predict(self, points):
        cross = np.linalg.solve(self.factor, self.kernel(self.points, points))
        prior = self.kernel(points[:1], points[:1])[0, 0]
        return cross.T @ self.whitened, np.sqrt(np.maximum(prior - (cross**2).sum(axis=0), 0))

    def covariance(self, points):
        cross = np.linalg.solve(self.factor, self.kernel(self.points, points))
        return self.kernel(points, points) - cross.T @ cross


def grid(dim, points):
    axes = np.meshgrid(*[np.linspace(0, 1, points)] * dim, indexing="ij")
    return np.stack(axes, axis=-1).reshape(-1, dim)


def differences(function, points, step=1e-6):
    shifts = step * np.eye(points.shape[1])
    return np.transpose(
        [(function(points + h) - function(points - h)) / (2 * step) for h in shifts]
    )
