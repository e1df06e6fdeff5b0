"""Writes a new plugin's package. Its module is one of the `templates`, renamed."""

import re
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from plsframe import registry
from plsframe.errors import InputError

LONGEST_NAME = 40

_PYPROJECT = """\
[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "plsframe-{name}"
version = "0.1.0"
description = "The {kind} {name}, a plugin for plsframe"
readme = "README.md"
requires-python = ">=3.11"
dependencies = ["plsframe"]

[project.optional-dependencies]
test = ["pytest"]

# This is how plsframe finds the module's hooks.
[project.entry-points.plsframe]
{name} = "{module}"

[tool.setuptools]
py-modules = ["{module}"]
"""

_README = """\
# plsframe-{name}

The {kind} `{name}`, a plugin for plsframe. Its code is in `{module}.py`.

```sh
pip install -e ".[test]"
pytest
plsframe plugins check {name}
plsframe fit data.csv -y response {flag} {name}
```
"""

_TESTS = """\
import numpy as np

from plsframe import PLS
from plsframe.testing import assert_conforms


def test_it_conforms():
    assert_conforms("{kind}", "{name}")


def test_it_predicts_new_rows():
    random = np.random.default_rng(0)
    factors = random.normal(size=(80, 2))
    X = 10 + factors @ random.normal(size=(2, 30)) + 0.1 * random.normal(size=(80, 30))
    y = factors @ [2.0, -1.0]
    model = PLS({parameter}="{name}").fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.9
"""


def write_package(name: str, kind: str, parent: Path) -> Path:
    """Make the folder plsframe-NAME in `parent`, whole or not at all."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"{name!r} cannot name a plugin: use up to {LONGEST_NAME} lower-case letters, digits "
            "and hyphens, starting with a letter"
        )
    folder, module = parent / f"plsframe-{name}", f"plsframe_{name.replace('-', '_')}"
    if folder.exists():
        raise InputError(f"{folder} already exists")
    owners = [entry.origin for entry in registry.catalogue(kind).named(name)]
    if owners or module == "plsframe_builtin":
        raise InputError(f"the {kind} name '{name}' is taken by {[*owners, 'plsframe'][0]}")

    step = kind == "preprocessor"
    words = {"name": name, "kind": kind, "module": module}
    words |= {
        "flag": "--prep" if step else f"--{kind}",
        "parameter": "preprocess" if step else kind,
    }
    source = (files("plsframe.testing.templates") / f"{kind}.py").read_text("utf-8")
    title = "".join(map(str.capitalize, re.split("[-_]", name))) + kind.capitalize()
    texts = {
        "pyproject.toml": _PYPROJECT.format(**words),
        "README.md": _README.format(**words),
        f"{module}.py": source.replace("Template", title).replace('"template"', f'"{name}"'),
        f"tests/test_{module}.py": _TESTS.format(**words),
    }
    try:
        with TemporaryDirectory(dir=parent) as scratch:
            (draft := Path(scratch) / "draft").joinpath("tests").mkdir(parents=True)
            for path, text in texts.items():
                (draft / path).write_text(text, "utf-8")
            draft.rename(folder)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from error
    return folder
