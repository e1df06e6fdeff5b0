import json
import os
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from plsframe.engine import costs, dense

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def meat():
    """The example's spectra and its three responses, as frames indexed by sample."""
    frame = pd.read_csv(ROOT / "examples" / "meat.csv", index_col="sample")
    return frame.iloc[:, 3:], frame.iloc[:, :3]


@pytest.fixture(scope="session")
def published():
    """Loads a data set that may not be redistributed, as (frame, reference results)."""

    def load(name):
        if not SHARED.is_dir():
            pytest.skip("needs ../shared/data, which other licences keep out of this project")
        reference = json.loads((SHARED / "reference" / f"{name}.json").read_text("utf-8"))
        return pd.read_csv(SHARED / f"{name}.csv", index_col="sample"), reference

    return load


@pytest.fixture(params=list(costs.Route), ids=lambda route: route.name.lower())
def route(request, monkeypatch):
    """Runs a test on each route, wherever that route is open to the job."""

    def choose(*job):
        return request.param if request.param in costs.costs(*job) else costs.Route.ROWS

    monkeypatch.setattr(costs, "choose", choose)


@pytest.fixture(params="CF")
def order(request, monkeypatch):
    """Runs a test on each order in memory. Small arrays in Fortran order are read as they lie."""
    if request.param == "F":
        monkeypatch.setattr(dense, "_SMALL", 0)
    return request.param


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True, scope="module")
def environment():
    """Starting a Dask cluster sets OMP_NUM_THREADS=1, which would make all later tests serial."""
    with mock.patch.dict(os.environ):
        yield
