"""Threads, forks, start-up and the layers of the package."""

import ast
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_limits

from conftest import ROOT
from literal import close, sample
from plsframe import PLS
from plsframe.engine import threads

# A module may import from its own layer and those below it.
LAYERS = [
    "__main__ cli",
    "estimators report plots testing",
    "files incremental comparison evaluation summary tables",
    "calibration",
    "validation diagnostics",
    "recipe",
    "engine model",
    "fit limits results preprocessing",
    "registry columns compiling",
    "hookspecs protocols errors __version__",
]


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, cwd=ROOT / "tests",
        capture_output=True, text=True, timeout=120,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def imports(path):
    """(module, name) of each absolute import in a file."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)


def test_imports_point_down_and_the_core_knows_no_built_in():
    depth = {name: i for i, layer in enumerate(LAYERS) for name in layer.split()}
    for path in (ROOT / "plsframe").rglob("*.py"):
        own = path.relative_to(ROOT / "plsframe").parts[0].removesuffix(".py")
        for module, name in (
            imports(path) if own != "__init__" and "templates" not in path.parts else ()
        ):
            package, used, *_ = [*module.split("."), name]
            assert package != "plsframe_builtin", path
            assert package != "plsframe" or depth.get(used, 0) >= depth[own], (path, used)


def test_built_ins_use_the_public_api_only():
    import plsframe

    for path in (ROOT / "plugins/plsframe_builtin").rglob("*.py"):
        for module, name in imports(path):
            assert not module.startswith("plsframe."), path
            assert module != "plsframe" or name in ["", *plsframe.__all__], path


def test_help_imports_nothing_heavy():
    code = "import sys; from plsframe.cli import main; print(*sys.modules)"
    assert not {"numpy", "numba", "polars", "sklearn", "pluggy"} & set(python(code))


def test_fits_from_several_threads_at_once():
    X, Y = sample(1500, 200, 2)
    expected = PLS(5, cv=5).fit(X, Y).coef_
    with ThreadPoolExecutor(3) as pool:
        for model in pool.map(lambda _: PLS(5, cv=5).fit(X, Y), range(9)):
            close(model.coef_, expected, 1e-12)


def test_overlapping_fits_give_blas_back():
    """The second starts after the first, and ends after it."""
    code = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from plsframe.engine.threads import cores

def show():
    print(min(library["num_threads"] for library in threadpool_info()))

show()
first, second, other = cores(None), cores(None), ThreadPoolExecutor(1)
first.__enter__()
other.submit(second.__enter__).result()
show()
first.__exit__(None, None, None)
other.submit(second.__exit__, None, None, None).result()
show()
other.submit(threadpool_limits, 1).result()
show()
"""
    before, during, after, limited = python(code)
    assert (during, after, limited) == ("1", before, "1")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fits_after_a_fork():
    code = """
import os, literal, plsframe
X, Y = literal.sample(1500, 200, 1)
coef = plsframe.PLS(5).fit(X, Y).coef_
if child := os.fork():
    print(os.waitpid(child, 0)[1])
else:
    os._exit(int(abs(plsframe.PLS(5).fit(X, Y).coef_ - coef).max() > 1e-12))
"""
    assert python(code) == ["0"]


def test_n_jobs_and_the_usual_variables_limit_the_threads(monkeypatch):
    def used(n_jobs=None):
        with threads.cores(n_jobs):
            return threads.available()

    assert used(1) == 1
    with threadpool_limits(1):
        assert used() == 1
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        with monkeypatch.context() as patch:
            patch.setenv(name, "1")
            assert used() == 1


def test_work_is_shared_and_errors_come_back():
    with threads.cores(2):
        if threads.available() < 2:
            pytest.skip("needs two cores")
        both = threading.Barrier(2, timeout=30)
        assert sorted(threads.spread(lambda i: both.wait(), 2)) == [0, 1]
        with pytest.raises(ZeroDivisionError):
            threads.spread(lambda i: 1 / (i - 3), 9)


def test_a_cached_kernel_notices_a_change_elsewhere_in_the_engine(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "plsframe", tmp_path / "plsframe", ignore=ignored)
    code = """
import numpy as np
from plsframe.engine.passes import median_of_three as kernel
kernel(np.eye(3))
print(len(kernel.stats.cache_hits))
"""
    hits = [python(code, PYTHONPATH=str(tmp_path)) for _ in range(2)]
    with (tmp_path / "plsframe/engine/tiles.py").open("a") as file:
        file.write("# changed")
    assert [*hits, python(code, PYTHONPATH=str(tmp_path))] == [["0"], ["1"], ["0"]]


def test_says_that_it_needs_the_compiler():
    code = "from plsframe import PLS; PLS(1).fit([[1], [2], [4]], [1, 2, 3])"
    with pytest.raises(AssertionError, match="cannot fit under NUMBA_DISABLE_JIT"):
        python(code, NUMBA_DISABLE_JIT="1")


def test_works_where_no_cache_folder_is_writable(tmp_path):
    """Numba is told to look only in a folder that cannot be made, since root can write anywhere."""
    (tmp_path / "file").touch()
    code = """
from plsframe import PLS
from plsframe.engine.steps import absorb
print(PLS(2).fit([[1, 2], [2, 1], [3, 5], [4, 3]], [9, 8, 22, 18]).coef_[0, 1].round(9))
print(absorb.stats.cache_path)
"""
    nowhere = str(tmp_path / "file" / "cache")
    locator = "UserProvidedCacheLocator"
    assert python(code, NUMBA_CACHE_DIR=nowhere, NUMBA_CACHE_LOCATOR_CLASSES=locator) == [
        "3.0",
        "None",
    ]
