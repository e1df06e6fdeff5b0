"""Every job that is timed. A case is a context that makes its data and gives a `Job`."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import plsframe
from plsframe import PLS, PLSDA

from . import peers

MEAT = Path(__file__).parents[2] / "examples" / "meat.csv"


@dataclass
class Job:
    ours: Callable
    theirs: Callable[[], Iterable[tuple[str, Callable]]] = tuple  # imports the peers when called
    tolerance: float = 1e-6  # to which a peer must agree


def spectra(n, p, q=1, seed=0):
    """Thirty fading factors over noise and a baseline, so that every component has work to do."""
    random = np.random.default_rng(seed)
    T = random.normal(size=(n, 30)) * 0.85 ** np.arange(30)
    X = T @ random.normal(size=(30, p))
    X += random.random((n, p)) + random.uniform(0, 10, p)
    Y = T @ random.normal(size=(30, q)) + 0.1 * random.normal(size=(n, q))
    return X, Y[:, 0].copy() if q == 1 else Y


FORMS = {
    "": lambda X: X,
    "Fortran": np.asfortranarray,
    "DataFrame": lambda X: pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])]),
    "float32": lambda X: X.astype(np.float32),
}


@contextmanager
def fit(n, p, A, q=1, form="", solver="eigen"):
    X, Y = spectra(n, p, q)
    X = FORMS[form](X)
    yield Job(
        lambda: PLS(A, solver=solver).fit(X, Y).coef_,
        partial(peers.fits, X, Y, A, solver == "simpls"),
        1e-2 if form == "float32" else 1e-6,
    )


@contextmanager
def cross_validation(n, p, A, K, q=1, form=""):
    X, Y = spectra(n, p, q)
    X, fold = FORMS[form](X), np.random.default_rng(0).permutation(n) % K
    yield Job(
        lambda: plsframe.cross_validate(PLS(A), X, Y, cv=fold).press[1:],
        partial(peers.cross_validations, X, Y, A, fold),
    )


@contextmanager
def calibration(n, p):
    """The default: 10 folds of up to 20 components, the choice, limits and suspects."""
    yield Job(partial(PLS().fit, *spectra(n, p)))


@contextmanager
def prediction(n, p):
    X, y = spectra(max(n, 300), p)
    model, new = PLS(10).fit(X[:300], y[:300]), X[:n]

    def theirs():
        import ikpls.numpy
        import plskit
        from sklearn.cross_decomposition import PLSRegression

        if n > 1:
            B, b = model.coef_[0], model.intercept_[0]
            yield "bare X @ B", lambda: new @ B + b
            return
        kernel = ikpls.numpy.PLS(ddof=1)
        kernel.fit(X, y, 10)
        yield "ikpls", lambda: kernel.predict(new, 10)[:, 0]
        yield "plskit", partial(plskit.pls1_predict, plskit.pls1_fit(X, y, 10), new)
        yield "scikit-learn", partial(PLSRegression(10).fit(X, y).predict, new)

    yield Job(partial(model.predict, new), theirs)


@contextmanager
def permutations(n, p, A, count):
    X, y = spectra(n, p)

    def theirs():
        from sklearn.cross_decomposition import PLSRegression
        from sklearn.model_selection import permutation_test_score

        test = partial(permutation_test_score, cv=10, n_permutations=count, n_jobs=2)
        yield "scikit-learn, 2 jobs", lambda: test(PLSRegression(A), X, y)[2]

    yield Job(
        lambda: plsframe.permutation_test(PLS(A), X, y, n_permutations=count, cv=10).p_value, theirs
    )


@contextmanager
def bootstrap(n, p, A, count):
    X, y = spectra(n, p)

    def by_plskit():
        import plskit

        random = np.random.default_rng(0)
        draws = (random.integers(n, size=n) for _ in range(count))
        return np.std([plskit.pls1_fit(X[i], y[i], A).beta for i in draws], axis=0, ddof=1)

    yield Job(
        lambda: plsframe.bootstrap(PLS(A), X, y, n_draws=count).se[0],
        lambda: [("plskit in a loop", by_plskit)],
    )


@contextmanager
def classification(n, p, A, classes):
    X, Y = spectra(n, p, classes)
    labels = Y.argmax(axis=1)
    yield Job(
        lambda: PLSDA(A).fit(X, labels).coef_, partial(peers.fits, X, np.eye(classes)[labels], A)
    )


@contextmanager
def preprocessing(n, p, A):
    X, y = spectra(n, p)

    def by_scipy():
        import plskit
        from scipy import signal, stats

        E = signal.savgol_filter(stats.zscore(X, axis=1, ddof=1), 15, 2, 2)
        return plskit.pls1_fit(E, y, A).beta[None]

    model = PLS(A, preprocess=["snv", "savgol:window=15,deriv=2"])
    yield Job(lambda: model.fit(X, y).coef_, lambda: [("SciPy and plskit", by_scipy)])


@contextmanager
def grid_search(n, p):
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.model_selection import GridSearchCV

    X, y = spectra(n, p)

    def search(model, n_jobs):
        grid = GridSearchCV(model, {"n_components": [2, 5, 10, 20]}, n_jobs=n_jobs)
        return grid.fit(X, y).cv_results_["mean_test_score"]

    yield Job(
        partial(search, PLS(), 2), lambda: [("scikit-learn", partial(search, PLSRegression(), 2))]
    )


@contextmanager
def reading(n, p):
    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spectra.csv")
        pl.DataFrame(spectra(n, p)[0]).write_csv(path, float_precision=7)

        def ours():
            table = plsframe.read_table(path)
            return table.numbers(table.names)

        yield Job(ours, lambda: [("pandas", lambda: pd.read_csv(path).to_numpy())])


@contextmanager
def report(n, p):
    model = PLS().fit(*spectra(n, p))
    with tempfile.TemporaryDirectory() as folder:
        yield Job(partial(model.report, Path(folder, "report.html")))


@contextmanager
def command(*arguments):
    """From the start of the process, in a folder that holds the meat model."""
    with tempfile.TemporaryDirectory() as folder:

        def run(*words):
            line = [sys.executable, "-m", "plsframe", *map(str, words)]
            subprocess.run(line, cwd=folder, check=True, capture_output=True)

        run("fit", MEAT, "-y", "fat", "-o", "fat.pls")
        yield Job(partial(run, *arguments))


def draw(random):
    """n, p, q, A, the folds (0 for a plain fit) and the memory order."""
    while True:
        n, p = (int(10 ** random.uniform(*span)) for span in ((1.7, 5.5), (0.8, 3.5)))
        q, A = int(random.choice([1, 1, 1, 3, 10, 40])), min(int(random.integers(2, 26)), p)
        K = min(int(random.choice([0, 0, 0, 5, 10, 10, 40, n])), n)
        if n * p < 3e7 and n * q * A < 2e7 and K * n * (p + 20) * (A + q) < 6e9:
            return n, p, q, A, K, str(random.choice(["C", "C", "F"]))


def drawn(count, seed):
    """Fits and cross-validations that nothing was tuned to."""
    random, cases = np.random.default_rng(seed), {}
    while len(cases) < count:
        n, p, q, A, K, order = draw(random)
        kind = "leave-one-out" if n == K else f"{K}-fold" if K else "fit"
        case = (cross_validation, n, p, A, K) if K else (fit, n, p, A)
        cases |= _named(kind, *case, q=q, form="Fortran" * (order == "F"))
    return cases


SHAPES = [(60, 401, 10), (1000, 700, 20), (10_000, 500, 20), (200_000, 100, 15)]
SHAPES += [(200, 20_000, 10), (5000, 5000, 20)]
CASES: dict[str, Callable] = {}


def _named(kind, case, n, p, A, *more, q=1, form="", **options):
    details = [f"{q} responses"] * (q > 1) + [form] * bool(form) + list(options.values())
    name = ", ".join([f"{kind} {n:,} x {p:,}", f"A={A}", *details])
    return {name: partial(case, n, p, A, *more, q=q, form=form, **options)}


for shape in SHAPES:
    CASES |= _named("fit", fit, *shape)
for responses in (10, 50):
    for shape in SHAPES[:5]:
        CASES |= _named("fit", fit, *shape, q=responses)
for form in ("Fortran", "DataFrame", "float32"):
    for shape in SHAPES[:5]:
        CASES |= _named("fit", fit, *shape, form=form)
for solver in ("nipals", "simpls", "steepest-descent"):
    for responses in (1, 10):
        CASES |= _named("fit", fit, *SHAPES[1], q=responses, solver=solver)
for shape in SHAPES[:5]:
    CASES |= _named("10-fold", cross_validation, *shape, 10)
CASES |= _named("10-fold", cross_validation, *SHAPES[1], 10, q=10)
CASES |= _named("10-fold", cross_validation, *SHAPES[3], 10, form="Fortran")
for shape in [(60, 401, 10), (1000, 50, 10), (1000, 700, 20)]:
    CASES |= _named("leave-one-out", cross_validation, *shape, shape[0])

CASES |= {
    "PLS().fit 200 x 700": partial(calibration, 200, 700),
    "PLS().fit 50,000 x 100": partial(calibration, 50_000, 100),
    "predict 1 x 401": partial(prediction, 1, 401),
    "predict 1,000,000 x 100": partial(prediction, 1_000_000, 100),
    "999 permutations, 10-fold, 100 x 2,000, A=3": partial(permutations, 100, 2000, 3, 999),
    "bootstrap, 1,000 draws, 200 x 700, A=10": partial(bootstrap, 200, 700, 10, 1000),
    "PLS-DA 500 x 2,000, A=10, 5 classes": partial(classification, 500, 2000, 10, 5),
    "SNV, Savitzky-Golay and fit 5,000 x 1,000, A=10": partial(preprocessing, 5000, 1000, 10),
    "GridSearchCV(n_jobs=2) 2,000 x 700": partial(grid_search, 2000, 700),
    "read 100 MB, 100,000 x 100": partial(reading, 100_000, 100),
    "read 100 MB, 500 x 20,000": partial(reading, 500, 20_000),
    "report 200 x 700": partial(report, 200, 700),
    "report 50,000 x 100": partial(report, 50_000, 100),
    "command --help": partial(command, "--help"),
    "command fit meat": partial(command, "fit", MEAT, "-y", "fat"),
    "command fit meat --report": partial(command, "fit", MEAT, "-y", "fat", "--report", "r.html"),
    "command predict meat": partial(command, "predict", "fat.pls", MEAT),
}
