"""The command line streams a file that is over its budget, and gives the in-memory answer."""

import shutil
import tempfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression

from plsframe import load
from plsframe.cli import main, streaming
from plsframe.files import delimited, pieces
from plsframe.files.spill import Spill
from plsframe.limits import Spread
from plsframe.validation import out_of_fold, suspects

COLUMNS = list("abcdefgh")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch, tmp_path):
    monkeypatch.setattr(pieces, "BATCH_CELLS", 1000)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 10_000)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield
    assert not list((tmp_path / "temporary").iterdir())


@pytest.fixture
def frame(random):
    """600 rows at offsets of a million spreads, with a wrong response and a wrong predictor."""
    X = random.normal(size=(600, 8)) @ random.normal(size=(8, 8))
    y = X @ random.normal(size=8) + random.normal(size=600)
    y[77], X[401, 2] = y[77] + 60, X[401, 2] + 40
    table = pd.DataFrame(X + 1e6 * X.std(axis=0), columns=COLUMNS).assign(y=y)
    return table.set_index(pd.Index([f"s{i}" for i in range(600)], name="sample"))


def run(*arguments, budget="0.001", **options):
    env = {"PLSFRAME_MEMORY_MB": budget}
    return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False, **options)


def fit(*arguments, budget="0.001", **options):
    result = run("fit", *arguments, "-o", "model", budget=budget, **options)
    assert result.exit_code == 0, result.output
    assert ("so streamed" in result.stderr) == bool(budget)
    return load("model").model_, result.stdout


def assert_streams_as_in_memory(*arguments, tolerance=1e-9):
    (found, text), (expected, expected_text) = fit(*arguments), fit(*arguments, budget="")
    assert text == expected_text
    assert [note for note in found.notes if "streamed" not in note] == expected.notes
    assert found.provenance == expected.provenance
    assert_array_equal(found.samples.ids, expected.samples.ids)
    for figure in (
        lambda model: model.equation[0],
        lambda model: model.validation.rmse,
        lambda model: model.samples.predicted,
        lambda model: model.samples.T,
        lambda model: list(vars(model.limits.usual).values()),
    ):
        atol = tolerance * np.nanmax(np.abs(figure(expected)))
        assert_allclose(figure(found), figure(expected), rtol=0, atol=atol)
    return found


@pytest.mark.parametrize(
    "name", ["t.csv", "t.csv.gz", "t.parquet", "folder", "t.npy", "across.npy"]
)
def test_every_format(frame, tmp_path, name):
    frame.to_csv("t.csv"), frame.to_csv("t.csv.gz"), frame.to_parquet("t.parquet")
    np.save("t.npy", frame.to_numpy()), np.save("across.npy", frame.to_numpy().T.copy())
    (tmp_path / "folder").mkdir()
    frame[:250].to_parquet("folder/part.2.parquet"), frame[:0].to_parquet("folder/part.3.parquet")
    frame.iloc[250:, ::-1].to_parquet("folder/part.10.parquet")
    options = ["-y", "9" if "npy" in name else "y", *["--transpose"] * ("across" in name)]
    model = assert_streams_as_in_memory(name, *options, "-n", "4")
    assert {77, 401} <= {suspect.row for suspect in model.suspects}
    assert_allclose(model.equation[0], PLSRegression(4).fit(frame[COLUMNS], frame.y).coef_, 1e-8)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    "options",
    [
        "-y y --cv repeated:3x2",
        "-y y -y a --groups site --cv loo",
        "-y kind --drop y",
        "-y y --id replicate",
        "-y y --exclude s77 --cv forward:4 --permutations 3 --bootstrap 5",
        "-y outside --reference reference.csv --drop y",
    ],
)
def test_choices(frame, name, options):
    frame["site"] = [f"site {i % 7}" for i in range(600)]
    frame["replicate"] = [f"r{i % 200}" for i in range(600)]
    frame["kind"] = np.where(np.arange(600) > 560, "late", np.where(frame.y > 0, "high", "low"))
    frame.y[300:].rename("outside").to_csv("reference.csv")
    frame.iloc[250:450:2, 3] = np.nan
    frame.to_csv(name) if name == "t.csv" else frame.to_parquet(name)
    assert_streams_as_in_memory(name, *options.split(), "--missing", "drop")


def test_meat_streams_to_15_components_and_is_preprocessed(meat):
    pd.concat(meat[::-1], axis=1).to_csv("meat.csv")
    model = assert_streams_as_in_memory("meat.csv", "-y", "fat", "-n", "15", tolerance=1e-6)
    assert model.n_components == 15
    steps = "--prep", "snv", "--prep", "savgol:window=15,deriv=2"
    assert_streams_as_in_memory("meat.csv", "-y", "fat", "-n", "8", *steps, tolerance=1e-6)


def test_wide_data(random):
    np.save("wide.npy", random.normal(size=(30, 200)))
    assert_streams_as_in_memory("wide.npy", "-y", "1", "-n", "3")


def test_standard_input_is_parsed_once_in_few_passes(frame, monkeypatch):
    blocks, block = [], streaming._block
    monkeypatch.setattr(streaming, "_block", lambda fetch: blocks.append(fetch) or block(fetch))
    frame = frame.drop(["s77", "s401"])
    model, _ = fit("-", "-y", "y", input=frame.to_csv())
    assert len(set(blocks)) > 5
    assert len(blocks) == 4 * len(set(blocks))  # moments, row order, limits and scores
    expected = PLSRegression(model.n_components).fit(frame[COLUMNS], frame.y)
    assert_allclose(model.equation[0], expected.coef_, 1e-8)


@pytest.mark.parametrize("options", ["-y y", "-y kind --drop y"])
def test_only_some_rows_are_kept_but_all_count(frame, monkeypatch, tmp_path, options):
    monkeypatch.setattr(suspects, "KEPT", 50)
    frame.assign(kind=np.where(frame.y > 0, "high", "low")).to_csv("t.csv")
    model, text = fit("t.csv", *options.split(), "--report", "report.html")
    expected, expected_text = fit("t.csv", *options.split(), budget="")
    assert text == expected_text and "s401" in (tmp_path / "report.html").read_text("utf-8")
    assert 50 < len(model.samples.ids) <= 50 + len(model.suspects)
    assert [model.samples.ids[s.row] for s in model.suspects] == [s.name for s in expected.suspects]
    assert_allclose(model.samples.t2, expected.samples.t2[model.samples.rows], 1e-7)
    assert_allclose(model.limits.usual.t2, expected.limits.usual.t2)


@given(seed=st.integers(0, 999), outliers=st.integers(0, 20), discrete=st.booleans())
def test_limits_without_sorting_equal_those_with(seed, outliers, discrete):
    random = np.random.default_rng(seed)
    values = random.integers(0, 3, 2000) * 1.0 if discrete else random.chisquare(3, 2000)
    values[:outliers] = 10 ** random.uniform(3, 9, outliers)
    weights, used = random.random(2000), random.random(2000) < 0.9
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(out_of_fold, "_SORTED", 1500)
        found = out_of_fold.spread(values, weights, used, 0.0)
    expected = Spread.of(values[used], weights[used], 0.0)
    assert_allclose([found.g, found.nu], [expected.g, expected.nu], 1e-9)


@pytest.mark.parametrize("options", ["--solver pcr", "--prep msc", "--missing nipals"])
def test_what_needs_all_rows_is_refused_before_the_file_is_read(frame, tmp_path, options):
    (tmp_path / "t.csv").write_text(frame.to_csv() + "last,not a number" + ",1" * 8)
    for more in ([], ["--scheduler", ""]):
        result = run("fit", "t.csv", "-y", "y", *options.split(), *more)
        assert result.exit_code == 1 and "needs all rows at once" in result.stderr
    assert "row 602, column 'a'" in run("fit", "t.csv", "-y", "y").stderr


def test_a_row_that_preprocessing_spoils_is_named(frame):
    frame.loc["s555", "c"] = -1
    frame.to_parquet("t.parquet")
    assert "sample s555" in run("fit", "t.parquet", "-y", "y", "--prep", "log").stderr


def test_a_full_disk_is_refused(frame, monkeypatch):
    frame.to_csv("t.csv")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "Set TMPDIR" in run("fit", "t.csv", "-y", "y").stderr


def test_parquet_is_read_in_place_where_the_disk_is_short(frame, monkeypatch, tmp_path):
    monkeypatch.setattr(Spill, "room", lambda _: 10_000)
    (tmp_path / "folder").mkdir()
    frame.iloc[250:450:2, 3] = np.nan
    (
        frame[:250].to_parquet("folder/1.parquet"),
        frame.iloc[250:, ::-1].to_parquet("folder/2.parquet"),
    )
    assert_streams_as_in_memory("folder", "-y", "y", "--missing", "drop")


def test_a_file_that_changes_between_passes_is_refused(frame, monkeypatch):
    np.save("t.npy", frame.to_numpy())
    block = streaming._block

    def change_then_read(fetch):
        np.save("t.npy", frame[:500].to_numpy())
        return block(fetch)

    monkeypatch.setattr(streaming, "_block", change_then_read)
    assert "has changed" in run("fit", "t.npy", "-y", "9").stderr


def test_a_bad_budget_is_refused():
    assert "number of megabytes" in run("fit", "t.csv", "-y", "y", budget="lots").stderr
