"""Dask arrays and frames give the in-memory answer, on a cluster of local worker processes."""

import os
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import ShuffleSplit

from literal import close, sample
from plsframe import PLS, PLSDA, bootstrap, cross_validate, load, permutation_test
from plsframe.errors import InputError
from plsframe.validation import suspects

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    http = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with distributed.LocalCluster(host="127.0.0.1", **options, **http) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def data(random):
    X = random.normal(size=(300, 8)) @ random.normal(size=(8, 8))
    Y = X @ random.normal(size=(8, 2)) + random.normal(size=(300, 2))
    return X + 1e6 * X.std(axis=0), Y


def assert_near(found, expected, tolerance=1e-9):
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)))


def watched(folder, values, height):
    """A Dask array that leaves a file in the folder whenever one of its blocks is read."""
    folder = str(folder)

    def read(block):
        Path(folder, uuid4().hex).touch()
        return block

    return da.from_array(values, (height, -1)).map_blocks(read, meta=values[:0])


def reads(folder):
    return len(list(folder.iterdir()))


def test_tall_data_takes_one_pass(client, data, tmp_path):
    X, y = data[0], data[1][:, 0]
    table = watched(tmp_path, np.column_stack([X, y]), 30)
    model = PLS(4).fit(table[:, :-1], table[:, -1])
    assert reads(tmp_path) == 10
    assert_near(model.coef_, PLSRegression(4).fit(X, y).coef_)

    found = cross_validate(PLS(4), table[:, :-1], table[:, -1], cv=5)
    predicted, (lower, _) = (
        model.predict(table[:, :-1]),
        PLS().fit(X, y).predict_interval(table[:, :-1]),
    )
    assert reads(tmp_path) == 20
    expected = cross_validate(PLS(4), X, y, cv=5)
    assert_near(found.press, expected.press)
    assert_near(found.q2, expected.q2)
    assert_near(found.predictions.compute(), expected.predictions)
    assert_near(predicted.compute(), model.predict(X))
    assert reads(tmp_path) == 40 and lower.shape == (300,)


def test_wide_data_takes_a_product_a_component(client, random, tmp_path):
    X, y = random.normal(size=(40, 500)) + 1e6, random.normal(size=40)
    lazy = watched(tmp_path, X, 10)
    assert_near(PLS(5).fit(lazy, y).coef_, PLSRegression(5).fit(X - 1e6, y).coef_)
    assert reads(tmp_path) == 3 + 4 * (1 + 5)  # the shift, the sums, and the components
    assert_near(PLS(3, cv=4).fit(lazy, y).cv_results_.rmse, PLS(3, cv=4).fit(X, y).cv_results_.rmse)


def test_the_loss_of_a_worker_changes_nothing(client, data, tmp_path):
    X, Y = data
    marker = tmp_path / "lost"

    def end_this_worker_once(block, block_id=None):
        if block_id[0] == 6 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    lazy = da.from_array(X, (25, -1))
    found = PLS(4, cv=5).fit(lazy.map_blocks(end_this_worker_once, meta=X[:0]), Y)
    assert marker.exists()
    expected = PLS(4, cv=5).fit(lazy, Y)
    assert_array_equal(found.coef_, expected.coef_)
    assert_array_equal(found.cv_results_.press, expected.cv_results_.press)


def test_frames_keep_their_names_and_predict_lazily(client, meat, tmp_path):
    X, Y = meat
    frame = pd.concat([Y, X], axis=1).reset_index(drop=True)

    def part(top):
        Path(tmp_path, uuid4().hex).touch()
        return frame[top : top + 50]

    table = dd.from_map(part, [0, 50, 500, 100, 150], meta=frame[:0])  # one is empty
    model = PLS(15).fit(table[list(X)], table["fat"])
    assert reads(tmp_path) == 5 + 4  # one pass counts the rows, and one skips the empty part
    predicted = model.predict(table[list(frame)[::-1]])
    assert reads(tmp_path) == 9 and model.model_.targets == ["fat"]
    assert_near(predicted.compute(), PLSRegression(15).fit(X, Y["fat"]).predict(X), 1e-6)
    assert_near(model.score(table, table["fat"]), model.score(X, Y["fat"]))
    lower, _ = PLS().fit(X, Y).predict_interval(table)
    assert_near(lower.compute(), PLS().fit(X, Y).predict_interval(X)[0])


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_the_command_line_reads_on_the_cluster(cluster, data, tmp_path, monkeypatch, name):
    from click.testing import CliRunner

    from plsframe.cli import main
    from plsframe.files import delimited, pieces

    monkeypatch.setattr(pieces, "BATCH_CELLS", 900)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 8000)
    frame = pd.DataFrame(data[0], columns=list("abcdefgh")).assign(y=data[1][:, 0])
    path, output = tmp_path / name, str(tmp_path / "model")
    frame.to_csv(path, index=False) if name.endswith("csv") else frame.to_parquet(path)
    arguments = [
        "fit",
        str(path),
        "-y",
        "y",
        "-o",
        output,
        "--scheduler",
        cluster.scheduler_address,
    ]
    before = cluster.scheduler.n_tasks
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert cluster.scheduler.n_tasks > before
    assert_near(load(output).coef_, PLS().fit(data[0], data[1][:, 0]).coef_)


class TestWithoutCluster:
    @pytest.fixture(autouse=True)
    def in_this_thread(self):
        with dask.config.set(scheduler="synchronous"):
            yield

    @pytest.mark.parametrize(
        "options",
        [
            {},
            {"cv": "repeated:4x2", "center": False, "n_components": 1},
            {"cv": "forward:3", "selector": "randomization"},
            {"cv": "stratified:5", "solver": "sparse:keep=4"},
            {"cv": [(range(100), range(100, 150)), (range(200), range(120, 300))]},
            {"selector": "simca", "max_components": 3},
            {"n_components": 0, "cv": 3},
            {"preprocess": "snv", "n_components": 2, "cv": 3},
        ],
        ids=lambda options: str(options)[:50],
    )
    def test_the_default_fit_equals_that_in_memory(self, data, random, options):
        X, Y = data[0] - data[0].mean(axis=0).round() * ("preprocess" in options), data[1]
        Y[17] += 300
        weights = random.integers(0, 3, 300) + (np.arange(300) == 17)
        lazy = da.from_array(X, ((1, 0, 149, 150), (3, 5)))
        found = PLS(**options).fit(lazy, da.from_array(Y, (70, 1)), sample_weight=weights)
        expected = PLS(**options).fit(X, Y, sample_weight=weights)
        assert found.n_components_ == expected.n_components_
        assert [s.detail for s in found.suspects_] == [s.detail for s in expected.suspects_]
        assert_near(found.coef_, expected.coef_)
        assert_near(found.cv_results_.rmse, expected.cv_results_.rmse)
        assert_near(found.predict_interval(lazy), expected.predict_interval(X))
        assert_near(found.transform(lazy), expected.transform(X))
        assert_near(found.contributions(lazy), expected.contributions(X), 1e-8)
        assert_array_equal(found.diagnose(lazy).flagged, expected.diagnose(X).flagged)

    def test_resampling_groups_and_extreme_values(self, data):
        X, Y = data
        for figure in (
            lambda X: bootstrap(PLS(2), X, Y, n_draws=10).se,
            lambda X: permutation_test(PLS(2), X, Y, n_permutations=3, cv=3).null_scores,
            lambda X: cross_validate(PLS(2), X, Y, cv="loo", groups=np.arange(300) // 20).rmse,
            lambda X: cross_validate(PLS(2), X * 2.0**600, Y * 1e-200, cv=3).rmse,
            lambda X: PLS(2).partial_fit(X[:99], Y[:99]).partial_fit(X[99:], Y[99:]).coef_,
            lambda X: PLS(2).fit(X[X[:, 0] > X[0, 0]], Y[data[0][:, 0] > data[0][0, 0]]).coef_,
        ):
            assert_near(figure(da.from_array(X, (110, -1))), figure(X), 1e-8)

    @pytest.mark.parametrize("p", [20, 200])
    @pytest.mark.parametrize("preprocess", [None, "detrend"])
    def test_sparse_blocks(self, random, p, preprocess):
        X = random.normal(size=(90, p)) * (random.random((90, p)) < 0.3)
        y, lazy = X[:, :9].sum(axis=1), da.from_array(X, (40, -1)).map_blocks(sparse.csr_array)
        found, expected = (PLS(3, cv=3, preprocess=preprocess).fit(each, y) for each in (lazy, X))
        assert_near(found.predict_interval(lazy), expected.predict_interval(X))

    def test_classes_and_a_subsample(self, data, monkeypatch, tmp_path):
        monkeypatch.setattr(suspects, "KEPT", 40)
        X, labels = data[0], np.where(data[1][:, 0] > 0, "high", "low")
        X[101, 2] += 100
        table = dd.from_pandas(pd.DataFrame(X).assign(kind=labels), npartitions=3)
        found, expected = (
            PLSDA(3, cv=5).fit(table[list(range(8))], table["kind"]),
            PLSDA(3, cv=5).fit(X, labels),
        )
        predicted = found.predict(table)
        assert isinstance(predicted, da.Array)
        assert_array_equal(predicted.compute(), expected.predict(X))
        found.save(tmp_path / "model")
        found, rows = load(tmp_path / "model"), found.model_.samples.rows
        assert rows[found.suspects_[0].row] == 101 and len(rows) == 40 + len(found.suspects_)
        assert_near(found.model_.samples.T, expected.x_scores_[rows])
        assert not hasattr(found, "x_scores_")
        assert expected.summary().split("Cross-validated")[1].split("Suspect")[0] in found.summary()

    def test_folds_that_run_out_of_digits_say_so(self, meat):
        lazy = da.from_array(meat[0].to_numpy(), (60, -1))
        assert "lost in rounding" in cross_validate(PLS(60), lazy, meat[1]["fat"], cv=5).notes[0]

    @pytest.mark.parametrize("value", [np.nan, np.inf])
    def test_a_bad_cell_is_named(self, data, value):
        X, Y = data
        model, bad_X, bad_Y = PLS(2).fit(X, Y), X.copy(), Y.copy()
        bad_X[250, 3] = bad_Y[120, 1] = value
        for call in (PLS().fit, PLS(2).fit, lambda X, _: model.predict(X).compute()):
            with pytest.raises(InputError, match=r"row 250 .* X has .* in column 3"):
                call(da.from_array(bad_X, (100, -1)), Y)
        with pytest.raises(InputError, match=r"row 120 .* y has .* in column 1"):
            PLS().fit(da.from_array(X, (100, -1)), da.from_array(bad_Y))

    def test_refusals_come_before_any_reading(self, random, tmp_path):
        X, y = watched(tmp_path, random.normal(size=(200_000, 3)), 50_000), np.arange(2e5)
        for call, reason in [
            (lambda: PLS(2, solver="pcr").fit(X, y), "'pcr' needs all rows"),
            (lambda: PLS(2, preprocess="msc").fit(X, y), "'msc' needs all rows"),
            (lambda: PLS(2, cv="loo").fit(X, y), "200,000 folds would take"),
            (lambda: PLS(2).fit(X, y[1:]), "inconsistent numbers"),
            (lambda: PLS(2).fit(X[:, 0], y), "two dimensions"),
            (lambda: PLS(2).fit(X * 1j, y), "not real numbers"),
            (
                lambda: PLS().fit(
                    da.ones((10**13, 2), chunks=10**12), da.ones(10**13, chunks=10**12)
                ),
                "GB",
            ),
        ]:
            with pytest.raises(InputError, match=reason):
                call()
        assert reads(tmp_path) == 0


def test_test_sets_that_overlap_unevenly():
    X, Y = sample(60, 6, 2)
    cv = ShuffleSplit(3, test_size=20, random_state=0)
    lazy = cross_validate(PLS(2), da.from_array(X, chunks=(20, 6)), Y, cv=cv)
    dense = cross_validate(PLS(2), X, Y, cv=cv)
    close([lazy.press, lazy.rmse], [dense.press, dense.rmse])
    close(lazy.q2, dense.q2)
