"""Outputs appear whole or not at all, and text in them is never a formula."""

import csv
import os
import stat

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plsframe.errors import InputError
from plsframe.files import read_table
from plsframe.files.output import atomic, check_outputs, write_csv, write_xlsx

TABLE = {"=id": ["=1+1", "-5", "@a", "+x,y"], "-500": [-1.5, np.nan, 0.25, 2.0]}


def test_an_interrupt_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_links_modes_and_pipes_are_kept(tmp_path):
    (path := tmp_path / "out").write_text("old")
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    with atomic(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o640)
    read, write = os.pipe()
    with atomic(f"/dev/fd/{write}") as file:
        file.write(b"piped")
    assert os.read(read, 10) == b"piped"
    os.close(read)
    os.close(write)


def test_check_outputs(tmp_path):
    (data := tmp_path / "data.csv").touch()
    (tmp_path / "link.csv").hardlink_to(data)
    check_outputs([tmp_path / "a", None, "-"], [data, None, "-"])
    for outputs, inputs, message in [
        ([tmp_path / "link.csv"], [data], "overwrite the input"),
        ([tmp_path / "a", f"{tmp_path}/./a"], [], "overwrite the output"),
        ([tmp_path / "no" / "a"], [], "there is no folder"),
        ([tmp_path], [], "it is a folder"),
        ([data], [tmp_path], "overwrite the input"),
    ]:
        with pytest.raises(InputError, match=message):
            check_outputs(outputs, inputs)


def test_csv_disarms_text_but_not_numbers(tmp_path):
    write_csv(path := tmp_path / "out.csv", [TABLE, TABLE])
    rows = [["'=1+1", "-1.5"], ["-5", ""], ["'@a", "0.25"], ["'+x,y", "2.0"]]
    assert list(csv.reader(path.read_text().splitlines())) == [["'=id", "-500"], *rows, *rows]
    assert read_table(path).text("=id").tolist() == TABLE["=id"] * 2


def test_xlsx_keeps_text_as_text(tmp_path):
    write_xlsx(path := tmp_path / "out.xlsx", {"First": TABLE, "Second": {"a": [1]}})
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["First", "Second"]
    assert [(c.value, c.data_type) for c in book["First"]["A"]] == [
        (text, "s") for text in ["=id", *TABLE["=id"]]
    ]
    assert [cell.value for cell in book["First"]["B"]] == ["-500", -1.5, None, 0.25, 2]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_csv_loses_no_digits(tmp_path_factory, values):
    write_csv(path := tmp_path_factory.getbasetemp() / "digits.csv", [{"y": values}])
    assert [float(line) for line in path.read_text().split()[1:]] == values
