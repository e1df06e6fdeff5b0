"""Installed plugins: a stranger's, broken ones, scaffolded ones and the tutorial's."""

import json
import os
import pickle
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import plsframe
from conftest import ROOT
from plsframe import PLS, InputError, PluginError, cross_validate, registry, testing
from plugin_tools import forget, run, site_fixture  # noqa: F401

MEAT = ROOT / "examples" / "meat.csv"
EXAMPLE = ROOT / "plugins" / "example"
SOFT = '''
from dataclasses import dataclass
import numpy as np
import plsframe

@dataclass(frozen=True)
class SoftThreshold:
    """Shrink small weights to zero."""
    eta: float = 0.5

    def __call__(self, S):
        w = np.linalg.svd(S, full_matrices=False).Vh[0]
        return np.sign(w) * np.maximum(abs(w) - self.eta * abs(w).max(), 0)

@plsframe.hookimpl
def plsframe_solvers():
    return {"soft": SoftThreshold}
'''


def soft_by_hand(X, y, A, eta):
    """Predictions for X's last row from the others, deflating X itself."""
    mean, F = X[:-1].mean(axis=0), y[:-1] - y[:-1].mean()
    E, predicted = X - mean, y[:-1].mean()
    for _ in range(A):
        w = F @ E[:-1]
        t = E @ (np.sign(w) * np.maximum(abs(w) - eta * abs(w).max(), 0))
        known = t[:-1] / (t[:-1] @ t[:-1])
        predicted += t[-1] * (known @ F)
        E = E - np.outer(t, known @ E[:-1])
    return predicted


def test_a_strangers_solver_gets_everything(site, random, tmp_path):
    site.install("plsframe-soft", SOFT)
    X = random.normal(size=(20, 8))
    y = X[:, 0] - X[:, 1] + random.normal(size=20)
    model = PLS(3, solver="soft:eta=0.3", scale=False)
    held_out = cross_validate(model, X, y, cv="loo").predictions
    assert_allclose(held_out[3, -1, 0], soft_by_hand(X, y, 3, 0.3), rtol=1e-10)

    model.fit(X, y).save(tmp_path / "model.pls")
    instance = sys.modules["plsframe_soft"].SoftThreshold(0.3)
    by_instance = PLS(3, solver=instance, scale=False).fit(X, y)
    copies = [plsframe.load(tmp_path / "model.pls"), pickle.loads(pickle.dumps(by_instance))]
    for copy in copies + [clone(copy).fit(X, y) for copy in copies]:
        assert_allclose(copy.predict(X), model.predict(X), rtol=1e-12)
    assert by_instance.model_.options["solver"] == "soft:eta=0.3"
    assert by_instance.model_.provenance.versions["plsframe-soft"] == "1.2"
    testing.assert_conforms("solver", "soft")


def test_a_strangers_solver_on_the_command_line(site, tmp_path):
    site.install("plsframe-soft", SOFT)
    listed = json.loads(run("plugins", "list", "--json").stdout)["solvers"]
    assert {
        "name": "soft",
        "description": "Shrink small weights to zero.",
        "origin": "plsframe-soft",
        "version": "1.2",
        "options": {"eta": 0.5},
    } in listed
    assert re.search(
        r"soft .*\[plsframe-soft 1.2\]\n +options: eta=0.5", run("plugins", "list").stdout
    )
    compared = run("compare", MEAT, "-y", "fat", "--solver", "soft", "--solver", "eigen")
    assert compared.exit_code == 0
    assert "soft" in compared.stdout

    path = tmp_path / "fat.pls"
    fitted = run("fit", MEAT, "-y", "fat", "--solver", "soft:eta=0.2", "-o", path, "--json")
    assert json.loads(fitted.stdout)["solver"] == "soft:eta=0.2"
    before = run("predict", path, MEAT).stdout
    sys.path.remove(str(site.folder))
    forget()
    assert run("fit", MEAT, "-y", "fat", "--solver", "soft").exit_code == 1
    assert run("predict", path, MEAT).stdout == before != ""


HOOK = "import plsframe\n@plsframe.hookimpl\ndef plsframe_solvers():\n    "
BROKEN = {
    "import": "import no_such_module",
    "syntax": "def (",
    "exit": "raise SystemExit(3)",
    "hook raises": HOOK + "raise KeyError('boom')",
    "not a mapping": HOOK + "return [dict]",
    "not a name": HOOK + "return {3: lambda: None}",
    "not a factory": HOOK + "return {'three': 3}",
    "misspelt hook": HOOK.replace("solvers", "solver") + "return {}",
}


@pytest.mark.parametrize("source", BROKEN.values(), ids=BROKEN)
def test_a_broken_package_stops_nothing_else(site, source):
    site.install("plsframe-broken", source)
    site.install("plsframe-soft", SOFT)
    X, y = [[1, 2], [2, 1], [3, 5], [4, 3]], [9, 8, 22, 18]
    with pytest.warns(UserWarning, match="Skipped the plugin plsframe-broken"):
        assert_allclose(PLS(2, solver="soft:eta=0").fit(X, y).coef_, [[2, 3]])
    listed = run("plugins", "list")
    assert listed.exit_code == 0
    assert "soft" in listed.stdout
    assert listed.stderr.count("plsframe-broken") == 1
    with pytest.raises(InputError, match="Skipped the plugin plsframe-broken"):
        PLS(2, solver="three").fit(X, y)


def test_two_claims_to_one_name_name_both(site):
    site.install("plsframe-one", SOFT)
    site.install("plsframe-two", SOFT)
    with pytest.raises(PluginError) as caught:
        registry.resolve("solver", "soft")
    for message in (str(caught.value), run("plugins", "list").stderr):
        assert "plsframe-one" in message
        assert "plsframe-two" in message
    assert registry.resolve("solver", "eigen").name == "eigen"


@pytest.mark.parametrize("kind", registry.KINDS)
def test_a_scaffolded_package_works(site, tmp_path, kind):
    made = run("plugins", "new", "my-idea", "--kind", kind, "--directory", tmp_path, "--json")
    folder = tmp_path / "plsframe-my-idea"
    assert json.loads(made.stdout)["path"] == str(folder)
    site.install_project(folder)

    own = runpy.run_path(str(folder / "tests" / "test_plsframe_my_idea.py"))
    own["test_it_conforms"]()
    own["test_it_predicts_new_rows"]()
    checked = run("plugins", "check", "my-idea")
    assert (checked.exit_code, checked.stdout.splitlines()[-1]) == (0, "It conforms.")
    flag = (folder / "README.md").read_text().split()[-3]
    assert run("fit", MEAT, "-y", "fat", flag, "my-idea").exit_code == 0


@pytest.mark.parametrize(
    "name", ["../up", "a b", "Big", "3d", "x-", 'a"', "x" * 41, "eigen", "builtin"]
)
def test_new_refuses_a_bad_or_taken_name(tmp_path, name):
    result = run("plugins", "new", name, "--directory", tmp_path)
    assert result.exit_code == 1
    assert name in result.stderr
    assert not list(tmp_path.iterdir())


def test_new_overwrites_nothing(tmp_path):
    run("plugins", "new", "mine", "--directory", tmp_path)
    (module := tmp_path / "plsframe-mine" / "plsframe_mine.py").write_text("my work")
    assert "already exists" in run("plugins", "new", "mine", "--directory", tmp_path).stderr
    assert module.read_text() == "my work"


def test_check_fails_a_wrong_plugin_and_does_not_time_it(site):
    site.install("plsframe-soft", SOFT.replace("self.eta * abs(w).max()", "1e-3 / abs(S).max()"))
    result = run("plugins", "check", "soft", "--json")
    (found,) = json.loads(result.stdout)["plugins"]
    assert (result.exit_code, found["passed"], found["speed"]) == (1, False, [])
    assert {o["check"]: o["status"] for o in found["outcomes"]}["scale invariance"] == "failed"


def test_check_takes_every_kind_of_that_name():
    found = json.loads(run("plugins", "check", "simpls", "--json").stdout)["plugins"]
    assert [(each["kind"], each["speed"][0]["baseline"]) for each in found] == [
        ("solver", "eigen"),
        ("deflation", "regression"),
    ]
    assert "Did you mean 'simpls'?" in run("plugins", "check", "simple").stderr


def test_the_example_passes_its_own_tests(site):
    site.install_project(EXAMPLE)
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [site.folder, EXAMPLE]))}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"]
    result = subprocess.run(command, cwd=EXAMPLE, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_the_tutorial_shows_the_examples_files_whole():
    page = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    shown = dict(re.findall(r"`plugins/example/(\S+)`:\n\n```\w+\n(.*?)```", page, re.S))
    paths = [EXAMPLE / "pyproject.toml", *EXAMPLE.glob("*/*.py")]
    assert shown == {path.relative_to(EXAMPLE).as_posix(): path.read_text() for path in paths}
