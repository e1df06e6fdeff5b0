"""A plugin that raises, or gives NaN or a wrong shape, is named in the error."""

from itertools import repeat
from types import SimpleNamespace

import numpy as np
import pytest

from conftest import ROOT
from plsframe import PLS, Components, PLSFrameError, register
from plugin_tools import run, site_fixture  # noqa: F401

pytestmark = pytest.mark.usefixtures("site")


def boom():
    raise KeyError("boom")


# Each takes the shape that was due.
FAULTS = {
    "raises": lambda shape: boom(),
    "NaN": lambda shape: np.full(shape, np.nan),
    "infinity": lambda shape: np.full(shape, np.inf),
    "shape": lambda shape: np.ones((*shape, 2)),
    "text": lambda shape: "w",
}


class Batch:
    def __init__(self, batch):
        self.batch = self.__call__ = batch


def whole(fault):
    def fit(X, Y, A, weights):
        return Components(fault((1, X.shape[1])), np.ones((1, X.shape[1])), np.ones((1, 1)))

    return SimpleNamespace(fit=fit)


PLUGINS = {
    "solver": ("solver", lambda fault: lambda S: fault(S.shape[1:])),
    "batch solver": ("solver", lambda fault: Batch(lambda S: fault(S.shape[::2]))),
    "whole-fit solver": ("solver", whole),
    "deflation": ("deflation", lambda fault: lambda fits: repeat(fault(fits.Z.shape))),
    "selector": ("selector", lambda fault: lambda evidence: fault(())),
    "preprocessor": ("preprocessor", lambda fault: lambda X: fault(X.shape)),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize(("kind", "make"), PLUGINS.values(), ids=PLUGINS)
def test_the_error_names_the_plugin(kind, make, fault, random):
    register(**{f"{kind}s": {"faulty": lambda: make(fault)}})
    model = PLS(**{"preprocess" if kind == "preprocessor" else kind: "faulty"})
    with pytest.raises(PLSFrameError, match=f"{kind} 'faulty'"):
        model.fit(random.normal(size=(20, 5)), random.normal(size=20))


@pytest.mark.parametrize("fault", ["raises", "shape", "text"])
def test_a_selectors_faulty_figures_name_it(fault, meat):
    def selector(evidence):
        return 1

    selector.figures = lambda evidence: {"odd": FAULTS[fault](evidence.press.shape)}
    with pytest.raises(PLSFrameError, match="selector 'selector'"):
        PLS(selector=selector).fit(*meat)


def test_the_command_line_names_it_and_writes_nothing(tmp_path):
    register(solvers={"faulty": lambda: lambda S: boom()})
    data, model = ROOT / "examples" / "meat.csv", tmp_path / "fat.pls"
    result = run("fit", data, "-y", "fat", "--solver", "faulty", "-o", model)
    assert result.exit_code == 1
    assert "the solver 'faulty' raised KeyError" in result.stderr
    assert not model.exists()
