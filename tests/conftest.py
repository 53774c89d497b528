import numpy as np
import pytest
from hypothesis import settings
from support import rates

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--first-seed", type=int, default=0, help="of the statistical tests")
    parser.addoption(
        "--measure-rates",
        type=int,
        default=0,
        metavar="RUNS",
        help="print each stated rate beside the measured one; give `-m rate -rP` too",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "rate: states in what share of runs it holds")
    rates.OPTIONS.update({name: config.getoption(name) for name in rates.OPTIONS})


@pytest.fixture
def rng():
    return np.random.default_rng(0)
