"""The commands, as an analyst types them."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.cross_decomposition import PLSRegression

import plsframe
from conftest import ROOT
from literal import close
from plsframe.cli import main


def run(line, status=0, stdin=None):
    result = CliRunner().invoke(main, shlex.split(line), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def predictions(line):
    return pd.read_csv(io.StringIO(run(f"predict {line}").stdout), index_col=0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/meat.csv", "meat.csv")
    shutil.copy(ROOT / "examples/meat_test.csv", "test.csv")
    run("fit meat.csv -y fat -o fat.pls")


@pytest.fixture
def test_set():
    return pd.read_csv("test.csv", index_col=0)


def test_the_main_job(meat, test_set):
    result = run("fit meat.csv -y fat")
    assert "Not used: water, protein" in result.stderr
    assert all(text in result.stdout for text in ("RMSECV", "one-sigma", "Variance explained"))
    facts = json.loads(run("fit meat.csv -y Fat --json").stdout)
    assert (facts["n_samples"], facts["n_features"], facts["solver"]) == (172, 100, "eigen")
    peer = PLSRegression(facts["n_components"], scale=False).fit(meat[0], meat[1].fat)
    close(facts["rmse_train"]["fat"], np.sqrt(np.mean((peer.predict(meat[0]) - meat[1].fat) ** 2)))
    assert facts["rmse_cv"] == json.loads(run("show fat.pls --json").stdout)["rmse_cv"]

    table = predictions("fat.pls test.csv")
    assert list(table) == ["fat", "fat_lower", "fat_upper", "t2", "q", "flagged"]
    assert list(table.index) == list(test_set.index)
    close(table.fat, peer.predict(test_set.iloc[:, 3:]))
    close(table.fat_upper, plsframe.load("fat.pls").predict_interval(test_set)[1])
    records = json.loads(run("predict fat.pls test.csv --json").stdout)
    close([record["fat"] for record in records], table.fat)

    figures = json.loads(run("evaluate fat.pls test.csv --json").stdout)
    close(figures["rmsep"]["fat"], np.sqrt(np.mean((table.fat - test_set.fat) ** 2)))
    close(figures["bias"]["fat"], np.mean(table.fat - test_set.fat))


def test_options_reach_the_model(meat, test_set):
    run(
        "fit meat.csv -y fat -y water -x 850..900 -x 950..1048 -n 4 --solver simpls --scale pareto "
        "--prep msc --prep savgol:deriv=1 --cv blocks:5 --exclude T001 --permutations 9 "
        "--bootstrap 9 -o m.pls"
    )
    X = meat[0].drop(columns=meat[0].loc[:, "902":"948"].columns)
    steps = ["msc", "savgol:deriv=1"]
    model = plsframe.PLS(4, solver="simpls", scale="pareto", preprocess=steps, cv="blocks:5")
    model.fit(X[1:], meat[1][["fat", "water"]][1:])
    close(predictions("m.pls test.csv")[["fat", "water"]], model.predict(test_set))
    shown = run("show m.pls").stdout
    assert all(text in shown for text in ("Excluded on request: T001", "p = 0.1 ", "SHA-256"))
    assert "water_bootstrap_upper" in run("export m.pls --table coefficients").stdout


def test_columns_are_matched_by_name_or_axis_value(test_set):
    expected = predictions("fat.pls test.csv")
    spectra = test_set.iloc[:, :2:-1]
    for frame in (
        spectra,
        spectra.add_prefix("X").assign(extra="text"),
        spectra.add_suffix(".0nm"),
    ):
        frame.to_csv("other.csv", sep=";", decimal=",")
        pd.testing.assert_frame_equal(predictions("fat.pls other.csv"), expected)
    piped = run("predict fat.pls -", stdin=Path("test.csv").read_bytes()).stdout
    assert piped == run("predict fat.pls test.csv").stdout


def test_a_failed_run_writes_nothing(test_set):
    test_set.drop(columns="900").to_csv("short.csv")
    Path("out.csv").write_text("precious")
    assert "no column '900'" in run("predict fat.pls short.csv -o out.csv", 1).stderr
    assert not run("predict fat.pls short.csv", 1).stdout
    run("fit meat.csv -y fat --solver none -o out.csv", 1)
    assert Path("out.csv").read_text() == "precious"
    for line in (
        "fit meat.csv -y fat -o meat.csv",
        "fit meat.csv -y fat -o a.pls --report a.pls",
        "predict fat.pls test.csv -o fat.pls",
        "evaluate fat.pls test.csv --report test.csv",
        "export fat.pls -o fat.pls",
    ):
        assert "would overwrite" in run(line, 1).stderr
    assert sorted(map(str, Path().iterdir())) == [
        "fat.pls",
        "meat.csv",
        "out.csv",
        "short.csv",
        "test.csv",
    ]


def test_errors_name_the_sample(test_set):
    run("fit meat.csv -y fat --prep log -o log.pls")
    test_set.iloc[5, 9] = -1
    test_set.to_csv("bad.csv")
    for line in ("predict log.pls bad.csv", "fit bad.csv -y fat --prep log"):
        assert "bad.csv, sample T178: the preprocessor 'log'" in run(line, 1).stderr


def test_replicates_stay_in_one_fold(meat):
    frame = pd.read_csv("meat.csv")[:40]
    frame.loc[frame.index.repeat(3)].sample(frac=1, random_state=0).to_csv(
        "thrice.csv", index=False
    )
    thrice = json.loads(run("fit thrice.csv -y fat -n 9 --cv loo --json").stdout)
    once = plsframe.cross_validate(plsframe.PLS(9, scale=False), meat[0][:40], frame.fat, cv="loo")
    close(thrice["rmse_cv"]["fat"], once.rmse[9, 0])


def test_planted_errors_are_named():
    frame = pd.read_csv("meat.csv")
    frame.loc[9, "fat"] *= 10
    frame.loc[49, "900":"920"] = 0
    frame.to_csv("spoilt.csv", index=False)
    suspects = run("fit spoilt.csv -y fat").stdout.partition("Suspect samples")[2]
    assert "T010: fat is" in suspects
    assert "T050: its predictors are unlike" in suspects


def test_a_text_response_makes_a_classifier(meat, test_set):
    labels = np.where(meat[1].fat > 15, "fatty", "lean")
    meat[0].assign(kind=labels).to_csv("kinds.csv")
    facts = json.loads(run("fit kinds.csv -y kind -o kind.pls --json").stdout)
    assert facts["classification"]["balanced_accuracy"] > 0.9
    expected = plsframe.PLSDA(scale=False).fit(meat[0], labels).predict(test_set)
    assert list(predictions("kind.pls test.csv").kind) == list(expected)
    test_set.assign(kind=expected).to_csv("truth.csv")
    assert json.loads(run("evaluate kind.pls truth.csv --json").stdout)["accuracy"] == 1
    test_set.assign(kind="vegan").to_csv("truth.csv")
    assert "'vegan' is none of the model's" in run("evaluate kind.pls truth.csv", 1).stderr


def test_export_keeps_names_as_text(random):
    frame = pd.DataFrame(random.normal(size=(20, 3)), columns=["=1+1", "variable", "q"])
    frame.to_csv("odd.csv", index=False)
    run("fit odd.csv -y q -n 2 -o odd.pls")
    run("export odd.pls -o odd.xlsx")
    book = openpyxl.load_workbook("odd.xlsx")
    assert book.sheetnames == ["coefficients", "equation", "scores", "loadings", "importance"]
    assert (book["equation"]["A3"].value, book["equation"]["A3"].data_type) == ("=1+1", "s")
    run("export odd.pls -o tables")
    equation = pd.read_csv("tables/equation.csv")
    assert equation.term[1] == "'=1+1"
    X = np.column_stack([np.ones(20), frame.iloc[:, :2]])
    close(equation.q, np.linalg.lstsq(X, frame.q)[0])
    close(predictions("odd.pls odd.csv").q, X @ equation.q)  # the response, not the distance Q


def test_compare():
    line = "compare meat.csv -y fat -n 3 --recipe none --recipe snv+savgol:deriv=1 --scale none"
    best, other = json.loads(run(f"{line} --json").stdout)["candidates"]
    assert (other["name"], other["within_noise"]) == ("none, scale none", False)
    alone = json.loads(
        run("fit meat.csv -y fat -n 3 --prep snv --prep savgol:deriv=1 --json").stdout
    )
    close(best["rmse"][0], alone["rmse_cv"]["fat"])


def test_a_model_from_python_predicts_on_the_command_line(meat, test_set):
    model = plsframe.PLS(3).fit(meat[0].to_numpy(), meat[1].fat.to_numpy())
    model.save("bare.pls")
    close(predictions("bare.pls test.csv").y, model.predict(test_set.to_numpy()[:, 3:]))


def test_predict_imports_nothing_slow():
    run("fit meat.csv -y fat --prep snv --prep savgol -o prep.pls")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "plsframe",
        "predict",
        "prep.pls",
        "test.csv",
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "polars" in loaded
    assert not {"numba", "sklearn", "scipy", "matplotlib"} & loaded


def test_only_the_first_run_says_that_it_is_compiling(tmp_path):
    command = [sys.executable, "-m", "plsframe", "fit", "meat.csv", "-y", "fat"]
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}, "text": True}
    first, second = (subprocess.run(command, capture_output=True, **options) for _ in range(2))
    assert "compiling" in first.stderr
    assert "compiling" not in second.stderr
    assert first.stdout == second.stdout != ""


def test_csv_is_not_written_under_another_format_s_name():
    assert "is CSV, not .xlsx" in run("predict fat.pls test.csv -o out.xlsx", 1).stderr
    assert not Path("out.xlsx").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_reported():
    assert "No space left" in run("predict fat.pls test.csv -o /dev/full", 1).stderr


def test_a_repeated_option_is_not_dropped():
    assert "--solver only once" in run("fit meat.csv -y fat --solver pcr --solver=eigen", 2).stderr


def test_a_report_name_is_checked_before_the_fit():
    run("fit meat.csv -y fat -o new.pls --report new.pdf", 1)
    assert not Path("new.pls").exists()


def test_columns_without_a_header_cannot_shift_unnoticed(random):
    table = random.normal(size=(30, 5))
    for name, columns in (("train", table[:, 1:]), ("wider", table), ("bare", table[:, 2:])):
        np.savetxt(f"{name}.txt", columns)
    run("fit train.txt -y 1 -n 2 -o m.pls")
    close(predictions("m.pls bare.txt").iloc[:, 0], predictions("m.pls train.txt").iloc[:, 0])
    assert "the model's data had 4" in run("predict m.pls wider.txt", 1).stderr


def test_a_spreadsheets_error_is_no_missing_value():
    book = openpyxl.Workbook()
    for row in [["y", "a", "b"], [1, 2, 3], [2, "#DIV/0!", 5], [4, 1, 1], [3, 3, 0], [5, 6, 7]]:
        book.active.append(row)
    book.save("errors.xlsx")
    assert "#DIV/0!" in run("fit errors.xlsx -y y --missing drop", 1).stderr


@pytest.mark.parametrize("encoding", ["cp932", "cp1251", "gbk"])
def test_a_short_file_in_another_code_page_gives_its_numbers(encoding):
    rows = "".join(f"\u043e\u0431\u0440{i},{i}.5,{i * i}\n" for i in range(10))
    Path("short.csv").write_bytes(
        f"\u0438\u043c,\u0436\u0438,\u0432\u0434\n{rows}".encode(encoding)
    )
    table = plsframe.read_table("short.csv")
    close(table.numbers(table.names[1:]), [[i + 0.5, i * i] for i in range(10)])
