"""Two peers for many knobs, built on BoTorch. Both maximise on the unit cube, one point a step.

Each fit starts from the last one's hyperparameters, so that more steps fit under a cap on time.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress

import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.exceptions import ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.constraints import Interval
from gpytorch.kernels import MaternKernel, ScaleKernel
from gpytorch.likelihoods import GaussianLikelihood
from gpytorch.mlls import ExactMarginalLogLikelihood
from torch import Tensor
from torch.quasirandom import SobolEngine

Measure = Callable[[Tensor], Tensor]  # from points (n, dim) to values (n, 1)
OPENING = 10  # Sobol points before log-EI's first model
# TuRBO-1's trust region, as in Eriksson et al. (2019).
FIRST_LENGTH, LEAST_LENGTH, MOST_LENGTH, SUCCESSES_TO_GROW = 0.8, 0.5**7, 1.6, 3


def sobol(count: int, dim: int) -> Tensor:
    return SobolEngine(dim, scramble=True).draw(count, dtype=torch.float64)


def fitted(model: SingleTaskGP, last: SingleTaskGP | None) -> SingleTaskGP:
    if last is not None:
        model.load_state_dict(dict(last.named_parameters()), strict=False)
    with suppress(ModelFittingError):  # it then keeps the hyperparameters that it started from
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model.eval()


def log_ei(measure: Measure, dim: int, budget: int) -> None:
    """BoTorch's default model, whose prior on lengthscales grows with the root of `dim`."""
    points, model = sobol(min(OPENING, budget), dim), None
    values, cube = measure(points), torch.tensor([[0.0] * dim, [1.0] * dim], dtype=torch.float64)
    while len(values) < budget:
        model = fitted(SingleTaskGP(points, values), model)
        point, _ = optimize_acqf(
            LogExpectedImprovement(model, values.max()),
            cube,
            q=1,
            num_restarts=4,
            raw_samples=512,
            options={"sample_around_best": True, "maxiter": 200},
            retry_on_optimization_warning=False,
        )
        points, values = torch.cat([points, point]), torch.cat([values, measure(point)])


def turbo(measure: Measure, dim: int, budget: int) -> None:
    """TuRBO-1 with Thompson sampling. It starts afresh when its trust region has collapsed."""
    while budget > 0:
        points, model = sobol(min(2 * dim, budget), dim), None
        values, length, successes, failures = measure(points), FIRST_LENGTH, 0, 0
        while len(values) < budget and length >= LEAST_LENGTH:
            model = fitted(turbo_model(points, values), model)
            point, best = draw_in_region(model, points[values.argmax()], length), values.max()
            points, values = torch.cat([points, point]), torch.cat([values, measure(point)])
            improved = values[-1] > best + 1e-3 * best.abs()
            successes, failures = (successes + 1, 0) if improved else (0, failures + 1)
            if successes == SUCCESSES_TO_GROW:
                length, successes = min(2 * length, MOST_LENGTH), 0
            elif failures == max(4, dim):
                length, failures = length / 2, 0
        budget -= len(values)


def turbo_model(points: Tensor, values: Tensor) -> SingleTaskGP:
    matern = MaternKernel(ard_num_dims=points.shape[1], lengthscale_constraint=Interval(0.005, 2))
    kernel = ScaleKernel(matern, outputscale_constraint=Interval(0.05, 20))
    likelihood = GaussianLikelihood(noise_constraint=Interval(5e-4, 0.2))
    matern.lengthscale, kernel.outputscale, likelihood.noise = 0.5, 1.0, 0.005
    return SingleTaskGP(points, values, covar_module=kernel, likelihood=likelihood)


def draw_in_region(model: SingleTaskGP, centre: Tensor, length: float) -> Tensor:
    """The best of 100 candidates a knob under one draw. Each moves about 20 knobs at most."""
    dim, scales = len(centre), model.covar_module.base_kernel.lengthscale.detach().ravel()
    half = length / 2 * scales / scales.log().mean().exp()
    low, high = (centre - half).clamp(0, 1), (centre + half).clamp(0, 1)
    candidates = low + (high - low) * sobol(min(100 * dim, 5000), dim)
    candidates = torch.where(torch.rand(candidates.shape) < 20 / dim, candidates, centre)
    with torch.no_grad():
        return candidates[model.posterior(candidates).rsample().argmax()][None]


def run(
    name: str, objective: Callable, bounds: list[tuple[float, float]], budget: int, seed: int
) -> None:
    low, high = torch.tensor(bounds, dtype=torch.float64).T

    def measure(points: Tensor) -> Tensor:
        values = [[-objective(x)] for x in (low + (high - low) * points).numpy()]
        return torch.tensor(values, dtype=torch.float64)

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    with warnings.catch_warnings(action="ignore"):
        {"log_ei": log_ei, "turbo": turbo}[name](measure, len(bounds), budget)
