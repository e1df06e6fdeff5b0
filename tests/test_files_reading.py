"""Every format, saved in the ways that people save it, reads as the clean file does."""

import csv
import gzip
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from plsframe.errors import InputError
from plsframe.files import (
    Roles,
    delimited,
    pieces,
    read_table,
    reader,
    scan_table,
    select,
    table,
)

MEAT = Path(__file__).parents[1] / "examples" / "meat_test.csv"
ROWS = list(csv.reader(MEAT.read_text().splitlines()))
HEADER, IDS = ROWS[0], [row[0] for row in ROWS[1:]]
VALUES = np.loadtxt(MEAT, delimiter=",", skiprows=1, usecols=range(1, 104))
FAT, X = VALUES[:, [1]], VALUES[:, 3:]


def text(rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def each(change, rows=ROWS):
    return [[change(cell) for cell in row] for row in rows]


def assert_meat(found, response="fat", ids=IDS):
    data = select(found, Roles(response))
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.Y, FAT)
    assert data.spectrum
    assert ids is None or data.ids.tolist() == ids


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(delimited, "_HEAD_CHARACTERS", 2000)
    monkeypatch.setattr(pieces, "BATCH_CELLS", 1000)


COMMAS = each(lambda cell: cell.replace(".", ","))
UNITS = ["", "%", "%", "%"] + ["AU"] * 100
SAVED = {
    "clean": text(),
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "aligned": text(each(lambda cell: cell.rjust(9)), " "),
    "space after comma": text(separator=", "),
    "space before quote": text(each('"{}"'.format), ", "),
    "decimal commas": text(COMMAS, ";"),
    "decimal commas and spaces": text(COMMAS, " "),
    "quoted decimal commas": text(each('"{}"'.format, COMMAS)),
    "all quoted": text(each('"{}"'.format)),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "blank lines": text(end="\r\r\n"),
    "no last line end": text().rstrip(),
    "trailing separators": text(end=",\n") + ",,,\n",
    "trailing separators below the header": text(ROWS[:1]) + text(ROWS[1:], end=",\n"),
    "titles": "sep=;\nMeat, minced\nScans;32\n\n" + text(separator=";"),
    "padded title": "Meat" + "," * 103 + "\n" + text(),
    "many titles": "".join(f"Setting {i},{i}\n" for i in range(60)) + text(),
    "comments": "# a" + ",b" * 200 + "\n# c\n" + text(),
    "headings": text([["Lab"] * 4 + ["NIR"] * 100, *ROWS]),
    "commented header": "# " + text(),
    "units": text([HEADER, UNITS, *ROWS[1:]]),
    "index": text([[str(i - 1) if i else "", *row] for i, row in enumerate(ROWS)]),
    "counter": text([[str(i) if i else "n", *row] for i, row in enumerate(ROWS)]),
    "R row names": text([HEADER[1:], *ROWS[1:]], " "),
    "numpy header": "# " + text(separator=" "),
    "stray spaces and quotes": text([[f" '{name}' " for name in HEADER], *ROWS[1:]]),
    "other columns": text(
        [
            [*row[:2], *(("2024-01-05", "TRUE", '5" dish') if i else "abc"), *row[2:]]
            for i, row in enumerate(ROWS)
        ]
    ),
    "mark": text().encode("utf-8-sig"),
    "utf-16": text(separator="\t", end="\r\n").encode("utf-16"),
    "gzip": gzip.compress(text().encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(save, way):
    assert_meat(read_table(save(SAVED[way])))


@pytest.mark.parametrize("way", ["clean", "blank lines", "decimal commas", "utf-16", "gzip"])
def test_text_in_batches(save, small_blocks, way):
    batches = list(scan_table(save(SAVED[way])))
    assert len(batches) > 5
    assert [batch.start for batch in batches[1:]] == np.cumsum([*map(len, batches)])[:-1].tolist()
    assert [b.progress for b in batches] == sorted(b.progress for b in batches)
    assert batches[-1].progress == 1
    np.testing.assert_array_equal(np.vstack([b.numbers(HEADER[1:]) for b in batches]), VALUES)
    assert_meat(reader.join_batches(batches))


@pytest.mark.parametrize("way", ["clean", "all quoted", "decimal commas", "aligned", "index"])
def test_wide_text(save, monkeypatch, way):
    monkeypatch.setattr(delimited, "_WIDE", 10)
    assert_meat(read_table(save(SAVED[way])))


@pytest.mark.parametrize("way", ["clean", "gzip"])
def test_standard_input(monkeypatch, way):
    content = SAVED[way] if way == "gzip" else SAVED[way].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_meat(read_table("-"))


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "cp1252", "utf-16", "utf-16-le"])
def test_accents(save, encoding):
    found = read_table(save("n°,Größe (µm),b\nRosé,1.5,2\nx,2.5,3\n".encode(encoding)))
    assert found.names == ["n°", "Größe (µm)", "b"]
    assert found.text("n°").tolist() == ["Rosé", "x"]


@pytest.mark.parametrize("word", ["é", "µ°±²", "Запе", "离的父坚", "21 ℃ ㎡ №", "✅", "Ã"])
def test_utf8_is_never_taken_for_another_encoding(save, word):
    assert read_table(save(f"id,a\n{word},1\n")).text("id").tolist() == [word]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("skip", [0, 1])
def test_no_header(save, header, skip):
    found = read_table(save(text([row[skip:] for row in ROWS[1:]])), header=header)
    assert_meat(found, response=str(3 - skip), ids=None if skip else IDS)


@pytest.mark.parametrize("names", [HEADER[4:], HEADER[:3:-1], list(map(str, range(100)))])
def test_a_header_of_numbers_alone(save, names):
    found = read_table(save(text([names, *(row[4:] for row in ROWS[1:])])))
    assert found.names == names
    np.testing.assert_array_equal(found.numbers(names), X)


@pytest.mark.parametrize(
    "content",
    [
        "id,fat\nA1,1.5\nA2,2\n",
        "id;fat\nA1;1,5\nA2;2\n",
        "id fat\nA1 1.5\nA2 2\n",
        "Laboratory\nid,fat\n,%\nA1,1.5\nA2,2\n",
        "Operator,AB\nid,fat\nA1,1.5\nA2,2\n",
        "Operator,AB\nRows,2\n\nid,fat\nA1,1.5\nA2,2\n",
        "Operator,AB\nRows,2\nid,fat,note\nA1,1.5,\nA2,2,late\n",
        "id,fat\nA1,1.5\n\nA2,2\n",
        "# by A, B, and C\nid,fat\nA1,1.5\nA2,2\n",
    ],
)
def test_narrow_tables(save, content):
    found = read_table(save(content))
    assert found.text("id").tolist() == ["A1", "A2"]
    assert found.numbers(["fat"]).tolist() == [[1.5], [2]]


@pytest.mark.parametrize("separator", [",", ";"])
def test_transposed_text(save, separator):
    rows = [list(column) for column in zip(*(ROWS if separator == "," else COMMAS), strict=True)]
    assert_meat(read_table(save(text(rows, separator)), transpose=True))
    rows[5][2] = "oops"
    with pytest.raises(InputError, match=r"row 6 \('852'\), column 3: 'oops'"):
        select(read_table(save(text(rows, separator)), transpose=True), Roles("fat"))


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *((cell, np.nan) for cell in ["", "NA", "NaN", "?", "#N/A", "n/a"]),
        (" 1.5 ", 1.5),
        ("\N{MINUS SIGN}2e3", -2000),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234", 1.234),
        ("0,125", 0.125),
    ],
)
def test_spellings_of_a_number(save, cell, number):
    found = read_table(save(f"a\tb\n0.5\t1.25\n2.5\t{cell}\n"))
    np.testing.assert_array_equal(found.numbers(["b"]), [[1.25], [number]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\na,b\n1,2\n\n3,<0.5\n", r"row 6, column 'b': '<0.5' is not"),
        ('a,b\n"x\ny",2\nz,inf\n', r"row 4, column 'b': 'inf' is not"),
        ("a,b\n1,2\n3,true\n", "'true' is not"),
        ("a;b\n1;1,234\n2;2,345\n", "row 2, column 'b': '1,234' is ambiguous"),
        ("a;b\n1;45.000\n2;900\n", "'45.000' is ambiguous"),
        ("a;b\n1,5;1.234\n2,5;2\n", "'1.234' is ambiguous"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells"),
        ("a,b\nx,2,5\ny,4,5\n", "row 2 has 3 cells"),
        ("a,b,\n1,2,\n3,4,5,\n6,7,\n", "row 3 has 4 cells"),
        ("a b c\n1 2 3\n4  6\n7 8 9\n", "row 3 has 2 cells"),
        ('a,b\nx,1\n"y,2\nz,3\nw,4\n', "row 3: a quote"),
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        (gzip.compress(text().encode())[:-100], "Cannot read"),
        (b"PK\x03\x04junk", "cannot be read as a workbook"),
        (b"PAR1\x15junk", "cannot be read as Parquet"),
        (b"\x93NUMPYjunk", "cannot be read as an array"),
        (b"MATLAB 5.0junk", "cannot be read as a MATLAB"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 4, "neither text"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_input_names_its_cause(save, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(save(content)).numbers(["b"])
    assert "data.txt" in str(error.value)


def test_limits(save, monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "MAX_PACKING", 2)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(save(gzip.compress(b"a,b\n" + b"1,0\n" * 50_000)))
    with zipfile.ZipFile(tmp_path / "far.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>')
    with pytest.raises(InputError, match="reaches to XFD1048576"):
        read_table(tmp_path / "far.xlsx")
    monkeypatch.setattr(table, "MAX_COLUMNS", 50)
    with pytest.raises(InputError, match="104 columns, and the limit is 50"):
        read_table(MEAT)


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Spectra")
    for row in [[], ["Meat"], HEADER[:4] + list(range(850, 1050, 2))]:
        sheet.append(row)
    for name, row in zip(IDS, VALUES.tolist(), strict=True):
        sheet.append([name, *row])
    other = book.create_sheet("Lab")
    for row in [["id", "fat"], ["0007", 1.5], [8, "<0.5"], [9, "#DIV/0!"]]:
        other.append(row)
    other.append([None, 2.5])
    other.merge_cells("A4:A5")
    book.save(path := tmp_path / "book.xlsx")
    assert_meat(read_table(path))
    assert read_table(path).names == HEADER
    assert read_table(path, sheet="lab").text("id").tolist() == ["0007", "8", "9", "9"]
    with pytest.raises(InputError, match="sheet 'Lab', row 3, column 'fat'"):
        read_table(path, sheet="Lab").numbers(["fat"])
    with pytest.raises(InputError, match="no sheet 'x', but Sheet, Spectra, Lab"):
        read_table(path, sheet="x")


def test_parquet(tmp_path, small_blocks):
    frame = pl.read_csv(MEAT).with_columns(extra=pl.lit([1, 2]), day=pl.date(2024, 1, 5))
    frame.write_parquet(tmp_path / "one[1].parquet")
    assert_meat(read_table(tmp_path / "one[1].parquet"))
    (folder := tmp_path / "parts").mkdir()
    for index, part in enumerate(frame.iter_slices(4)):
        part.select(frame.columns[:: -1 if index else 1]).write_parquet(folder / f"{index}.parquet")
    assert_meat(read_table(folder))
    frame.drop("fat").write_parquet(folder / "99.parquet")
    with pytest.raises(InputError, match="differ in columns: fat"):
        read_table(folder)


@pytest.mark.parametrize("transpose", [False, True])
def test_npy(tmp_path, small_blocks, transpose):
    np.save(path := tmp_path / "x.npy", VALUES.T if transpose else VALUES)
    assert len(list(scan_table(path, transpose=transpose))) == 5
    assert_meat(read_table(path, transpose=transpose), "2", [str(i + 1) for i in range(43)])


def test_the_noisy_ends_of_a_spectrum_without_a_header_are_kept(tmp_path):
    rng = np.random.default_rng(0)
    peak = np.exp(-(np.linspace(-3, 3, 60) ** 2)) * rng.uniform(1, 2, (40, 1))
    peak += rng.normal(0, 0.002, peak.shape)
    np.save(tmp_path / "x.npy", np.c_[rng.normal(20, 3, (40, 2)), peak, np.arange(40) % 2])
    np.testing.assert_array_equal(select(read_table(tmp_path / "x.npy"), Roles("1")).X, peak)


@pytest.mark.parametrize("transpose", [False, True])
def test_matlab(tmp_path, transpose):
    turn = np.transpose if transpose else np.asarray
    variables = {
        "X": turn(X),
        "Y": turn(VALUES[:, :3]),
        "nm": np.arange(850, 1050, 2),
        "names": np.array(HEADER[1:4], dtype=object),
        "samples": IDS,
    }
    scipy.io.savemat(path := tmp_path / "x.mat", variables)
    assert read_table(path, transpose=transpose).names == [*HEADER[1:4], "samples", *HEADER[4:]]
    assert_meat(read_table(path, transpose=transpose))


LABELS = st.text('ab7 ,;"\né', max_size=5).map(lambda label: f"s{label}s")
NUMBERS = st.floats(allow_infinity=False) | st.integers(-9, 9).map(float)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    rows=st.lists(st.tuples(LABELS, NUMBERS, NUMBERS), min_size=1, max_size=30),
    separator=st.sampled_from(",;\t"),
    end=st.sampled_from(["\n", "\r\n"]),
    block=st.integers(20, 300),
    wide=st.sampled_from([1, 500]),
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, rows, separator, end, block, wide):
    frame = pd.DataFrame([("s", 0.5, 1.25), *rows], columns=["id", "a", "b"])
    path = tmp_path_factory.getbasetemp() / "round.csv"
    frame.to_csv(path, sep=separator, lineterminator=end, index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "_HEAD_CHARACTERS", block)
        patch.setattr(delimited, "_WIDE", wide)
        found = read_table(path)
    assert found.text("id").tolist() == frame["id"].tolist()
    np.testing.assert_array_equal(found.numbers(["a", "b"]), frame[["a", "b"]])


def test_a_late_first_letter_of_windows_1252(save):
    content = "id,a\n" + "s,1.5\n" * 20_000 + "Rosé €,2.5\n"
    assert read_table(save(content.encode("cp1252"))).text("id")[-1] == "Rosé €"


def test_units_that_are_all_dashes(save):
    found = read_table(save("id,a,b\n,-,-\np,1,2\nq,3,4\n"))
    assert found.numbers(["a", "b"]).tolist() == [[1, 2], [3, 4]]


def test_a_sheet_with_decimal_commas_in_text(tmp_path):
    rows = {"a": ["1,5", "2,25", "3,5"], "b": [2.344, 1.125, 3.001], "c": ["2.344", "7", "8"]}
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", index=False)
    found = read_table(tmp_path / "a.xlsx")
    assert found.numbers(["a", "b"]).T.tolist() == [[1.5, 2.25, 3.5], rows["b"]]
    with pytest.raises(InputError, match="ambiguous"):
        found.numbers(["c"])


def test_a_damaged_npy_header(save):
    np.save(buffer := io.BytesIO(), X)
    with pytest.raises(InputError, match="cannot be read as an array"):
        read_table(save(buffer.getvalue().replace(b"}", b" ", 1)))


def test_a_spectrum_stored_as_text_is_a_spectrum(tmp_path):
    pl.read_csv(MEAT, infer_schema=False).write_parquet(tmp_path / "a.parquet")
    assert_meat(read_table(tmp_path / "a.parquet"))


def test_a_spectrum_with_grouped_digits_is_a_spectrum(save):
    counts = np.round(X * 1e5).astype(int)
    rows = [r[:4] + [f"{c:_}" for c in row] for r, row in zip(ROWS[1:], counts, strict=True)]
    found = read_table(save(text([HEADER, *rows], ";").replace("_", " ")))
    np.testing.assert_array_equal(select(found, Roles("fat")).X, counts)


def test_the_end_of_file_mark_of_dos(save):
    assert len(read_table(save(text() + "\x1a"))) == len(IDS)


def test_a_workbook_with_a_damaged_directory(save):
    openpyxl.Workbook().save(buffer := io.BytesIO())
    content = bytearray(buffer.getvalue())
    content[content.rindex(b"PK\x01\x02") + 6] = 131  # the version needed to unpack it
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_table(save(bytes(content)))
