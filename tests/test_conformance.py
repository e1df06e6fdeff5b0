"""The kit passes the built-ins, and each of its checks catches a plugin that is wrong."""

import subprocess
import sys
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest

import plsframe_builtin
from conftest import ROOT
from plsframe import BatchSolver, Components, InputError, register, registry, testing
from plsframe.testing.kit import CHECKS
from plsframe_builtin.solvers.pcr import PCR
from plugin_tools import site_fixture  # noqa: F401

BUILT_IN = [
    (kind, name)
    for kind in registry.KINDS
    for name in getattr(plsframe_builtin, f"plsframe_{kind}s")()
]
noise, calls = np.random.default_rng(0), count()


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_the_built_ins_conform(kind, name):
    testing.assert_conforms(kind, name)


def leading(S):
    return np.linalg.svd(S).Vh[0]


def scribbling(S):
    S /= abs(S).max()
    return leading(S)


def soft_at_a_fixed_size(S):
    return np.sign(S[0]) * np.maximum(abs(S[0]) - 0.1, 0)


def dividing_by_each_row(S):
    return leading(S / np.linalg.norm(S, axis=1, keepdims=True))


class PoolsTheBatch(BatchSolver):
    def batch(self, S):
        return S[:, 0] + 0.1 * S[:, 0].mean(axis=0)


class StartsFromTheLargestRow:
    exact = True

    def __call__(self, S):
        w = S[np.linalg.norm(S, axis=1).argmax()]
        for _ in range(30):
            w = S.T @ (S @ (w / np.linalg.norm(w)))
        return w


class NotPLS(PCR):
    exact = True


class IgnoresWeights(PCR):
    def fit(self, X, Y, A, weights):
        return super().fit(X, Y, A, np.ones(len(X)))


class CannotTakeGaps(PCR):
    accepts_missing = True


class WrongSign(PCR):
    def fit(self, *arguments):
        found = super().fit(*arguments)
        return Components(found.W, found.P, -found.C)


@dataclass(frozen=True)
class Unspellable:
    function: object = leading

    def __call__(self, S):
        return self.function(S)


def deflation(change):
    def deflate(fits):
        while True:
            yield change(fits.Z)

    return deflate


def halving(array):
    array /= 2
    return array


class Explains:
    def __call__(self, evidence):
        return 0

    def figures(self, evidence):
        return {"gain": np.diff(evidence.rmse)}


class UnweightedMean:
    def fit(self, X, weights):
        return {"mean": X.mean(axis=0)}

    def __call__(self, X, mean):
        return abs(X - mean)


def by_batch(X):
    return X / X.mean()


WRONG = [
    ("solver", "shapes", lambda S: leading(S)[None]),
    ("solver", "shapes", lambda S: leading(S) * 1j),
    ("solver", "determinism", lambda S: leading(S) + 1e-3 * noise.random(S.shape[1])),
    ("solver", "inputs unchanged", scribbling),
    ("solver", "scale invariance", soft_at_a_fixed_size),
    ("solver", "batches", PoolsTheBatch()),
    ("solver", "cross-validation", PoolsTheBatch()),
    ("solver", "learning", lambda S: 0 * S[0]),
    ("solver", "learning", WrongSign()),
    ("solver", "degenerate data", dividing_by_each_row),
    ("solver", "missing values", CannotTakeGaps()),
    ("solver", "weights", IgnoresWeights()),
    ("solver", "reference", StartsFromTheLargestRow()),
    ("solver", "reference", NotPLS()),
    ("solver", "options", Unspellable()),
    ("solver", "saving", lambda S: leading(S)),
    ("deflation", "shapes", deflation(lambda Z: Z[0])),
    ("deflation", "determinism", deflation(lambda Z: Z * noise.random(Z.shape))),
    ("deflation", "inputs unchanged", deflation(halving)),
    ("deflation", "scale invariance", deflation(lambda Z: Z + 1)),
    ("deflation", "learning", lambda fits: iter(())),
    ("deflation", "degenerate data", deflation(lambda Z: Z / abs(Z).max(axis=2, keepdims=True))),
    ("deflation", "cross-validation", deflation(lambda Z: Z + Z.mean(axis=0))),
    ("selector", "shapes", lambda evidence: len(evidence.rmse)),
    ("selector", "determinism", lambda evidence: noise.integers(len(evidence.rmse))),
    ("selector", "inputs unchanged", lambda evidence: halving(evidence.press).argmin()),
    ("selector", "degenerate data", lambda evidence: 1 + evidence.rmse[1:].argmin()),
    ("selector", "explanation", Explains()),
    ("preprocessor", "shapes", np.diff),
    ("preprocessor", "determinism", lambda X: X + next(calls)),
    ("preprocessor", "inputs unchanged", halving),
    ("preprocessor", "rows alone", by_batch),
    ("preprocessor", "cross-validation", by_batch),
    ("preprocessor", "degenerate data", lambda X: X / X.std(axis=1, keepdims=True)),
    ("preprocessor", "weights", UnweightedMean()),
]
# These are so wrong that other checks may fail too. The rest fail nothing else but pickling.
GROSS = {"shapes", "determinism", "inputs unchanged", "learning"}
GROSS |= {"batches", "cross-validation", "rows alone", "explanation"}


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Casting complex")
@pytest.mark.parametrize(("kind", "check", "plugin"), WRONG, ids=[" ".join(w[:2]) for w in WRONG])
def test_a_wrong_plugin_fails_the_right_check(site, kind, check, plugin):
    register(solvers={"unspellable": Unspellable})
    failed = set(testing.check(kind, plugin).failed)
    assert check in failed
    assert check in GROSS or failed <= {check, "saving"}
    with pytest.raises(AssertionError, match=f"FAILED +{check}: "):
        testing.assert_conforms(kind, plugin)


def test_every_check_has_caught_something_and_is_documented():
    names = {name for checks in CHECKS.values() for name in checks} | {"options", "saving"}
    assert names == {check for _, check, _ in WRONG}
    page = (ROOT / "docs" / "hooks.md").read_text("utf-8")
    assert [name for name in names if f"| {name} |" not in page] == []


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="solver, deflation, selector, preprocessor"):
        testing.check("solvers", "eigen")


def test_the_kit_needs_neither_pytest_nor_assert():
    code = (
        "import sys; sys.modules['pytest'] = None; from plsframe import testing; "
        "print(testing.check('solver', lambda S: S[0] + 1).failed)"
    )
    result = subprocess.run([sys.executable, "-O", "-c", code], capture_output=True, text=True)
    assert "scale invariance" in result.stdout, result.stderr
