import numpy as np
import pytest

from plsframe import PLS
from plsframe.testing import assert_conforms

random = np.random.default_rng(0)
X = random.normal(size=(40, 25))
Y = X[:, :3] + random.normal(size=(40, 3))


@pytest.mark.parametrize("solver", ["cutoff", "cutoff-jit", "cutoff-jit:share=0.9"])
def test_it_conforms(solver):
    assert_conforms("solver", solver)


def test_compiling_changes_nothing():
    plain, jitted = (PLS(4, solver=name).fit(X, Y) for name in ("cutoff", "cutoff-jit"))
    np.testing.assert_allclose(jitted.coef_, plain.coef_, atol=1e-12)


def test_no_cutoff_is_ordinary_pls_of_one_response():
    ours, ordinary = (PLS(4, solver=name).fit(X, Y[:, 0]) for name in ("cutoff:share=0", "eigen"))
    np.testing.assert_allclose(ours.coef_, ordinary.coef_, atol=1e-12)
