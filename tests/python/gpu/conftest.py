"""These tests share a process, in which all three adapters are installed."""

import gc

import pytest

import millpond


@pytest.fixture(scope="session", autouse=True)
def adapters():
    millpond.torch.install()
    millpond.cupy.install()
    millpond.numba.install()


@pytest.fixture(autouse=True)
def empty_pool(adapters):
    gc.collect()
    millpond.trim()
    yield
    millpond.set_limit(None)
