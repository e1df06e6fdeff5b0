"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from conftest import ROOT
from plsframe import registry
from plsframe.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for kind, block in BLOCK.findall(text):
        if kind == "python":
            exec(compile(block, page.name, "exec"), namespace)
            continue
        for line in re.findall(r"^\$ plsframe (.*)", block.replace("\\\n", " "), re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(line, comments=True))
            assert result.exit_code == 0, (line, result.output, result.exception)
    for link in re.findall(r"\]\((?!http)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / link).exists(), link


def test_every_option_is_documented():
    text = (ROOT / "docs/command-line.md").read_text("utf-8")
    for command in main.commands.values():
        assert f"plsframe {command.name}" in text
        for option in command.params:
            if isinstance(option, click.Option):
                assert any(f"`{name}" in text for name in option.opts), option.opts


def test_the_papers_experiment():
    script = [sys.executable, ROOT / "examples/steepest_descent.py"]
    lines = subprocess.run(script, capture_output=True, text=True, check=True).stdout.splitlines()
    sse = [float(line.split()[1]) for line in lines[1:]]
    assert sse[3] > 1
    assert sse[4:] == [sse[4]] * 5
    assert sse[4] < 1e-18
