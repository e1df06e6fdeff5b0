"""Puts packages where plsframe finds them, as pip would, for one test only."""

import importlib
import sys
import tomllib

import pytest
from click.testing import CliRunner

from plsframe import registry
from plsframe.cli import main


def forget():
    importlib.invalidate_caches()
    for cached in (registry._entry_points, registry._installed, registry._from_spec):
        cached.cache_clear()


def run(*arguments):
    return CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)


class Site:
    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch, self.modules = folder, monkeypatch, []

    def announce(self, name, points):
        info = self.folder / f"{name.replace('-', '_')}-1.2.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        lines = "".join(f"{key} = {module}\n" for key, module in points.items())
        (info / "entry_points.txt").write_text(f"[plsframe]\n{lines}")
        self.modules += points.values()
        forget()

    def install(self, name, source):
        """A distribution of one module."""
        module = name.replace("-", "_")
        (self.folder / f"{module}.py").write_text(source)
        self.announce(name, {name: module})

    def install_project(self, folder):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        self.monkeypatch.syspath_prepend(folder)
        self.announce(project["name"], project["entry-points"]["plsframe"])


@pytest.fixture(name="site")
def site_fixture(tmp_path, monkeypatch):
    """An empty folder of packages. Whatever the test registers is forgotten too."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(registry, "_registered", {})
    yield (site := Site(folder, monkeypatch))
    for name in [name for name in sys.modules if name.partition(".")[0] in site.modules]:
        del sys.modules[name]
    forget()
