"""Choosing X, Y, ids and groups from a table, whole or in batches."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from plsframe.cli.inspect import inspect
from plsframe.errors import InputError
from plsframe.files import Roles, decide, delimited, match, read_table, scan_table, select

MEAT = Path(__file__).parents[1] / "examples" / "meat_test.csv"
FRAME = pd.read_csv(MEAT).copy()
AXIS = list(FRAME.columns[4:])


@pytest.fixture
def table(tmp_path):
    def table(content, name="data.csv"):
        text = (
            content.replace("|", "\n") if isinstance(content, str) else content.to_csv(index=False)
        )
        (tmp_path / name).write_text(text)
        return read_table(tmp_path / name)

    return table


def test_the_spectrum_alone_is_x(table):
    data = select(table(FRAME.assign(train=1, x2=0.5)), Roles("Fat"))
    assert (data.columns, data.responses, data.id_name) == (AXIS, ["fat"], "sample")
    assert data.groups is None
    assert data.labels is None
    assert data.notes[-1] == "Not used: water, protein, train, x2."


def test_two_spectra_and_overlapping_detectors(table):
    names = [f"nir{j}" for j in [*range(900, 935), *np.arange(930.5, 955)]]
    names += [f"{j}cm-1" for j in range(440, 400, -1)]
    data = select(table(FRAME.set_axis([*FRAME.columns[:4], *names], axis=1)), Roles("fat"))
    assert data.columns == names


def test_unrelated_numbered_columns_are_an_ordinary_table(table):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 32))).add_prefix("V")
    data = select(table(noise.rename(columns={"V0": "y", "V1": "age"})), Roles("y"))
    assert (data.spectrum, len(data.columns), data.id_name) == (False, 31, None)
    assert data.ids[[0, -1]].tolist() == ["1", "40"]


@pytest.mark.parametrize(
    ("x", "drop", "columns"),
    [
        (["899..905"], [], ["900", "902", "904"]),
        (["1048..1046", "850.0"], [], ["850", "1046", "1048"]),
        (["water..852"], [], ["water", "protein", "850", "852"]),
        ([], ["854..1046"], ["850", "852", "1048"]),
        (["850..856"], ["852"], ["850", "854", "856"]),
    ],
)
def test_ranges(x, drop, columns):
    data = select(read_table(MEAT), Roles("fat", x=x, drop=drop))
    assert data.columns == columns
    np.testing.assert_array_equal(data.X, FRAME[columns])


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("code,y,a|0007,1,2|0010,2,3|0003,3,5", ["0007", "0010", "0003"]),
        ("when,y,a|31-00:00,1,2|31-01:00,2,3|31-02:00,3,5", ["31-00:00", "31-01:00", "31-02:00"]),
        ("y,a,Sample ID|1,2,1.10|2,3,1.1|3,5,7", ["1.10", "1.1", "7"]),
        (",y,a|5,1,2|9,2,3|2,3,5", ["5", "9", "2"]),
        ("n,y,a|0,1,2|1,2,3|2,3,5", ["0", "1", "2"]),
        ("No.,y,a|4,1,2|9,2,3|2,3,5", ["4", "9", "2"]),
        ("Unnamed: 0,lot,y,a|0,p,1,2|1,q,2,3|2,r,3,5", ["p", "q", "r"]),
        ("site,y,a|n,1,2|s,2,3|n,3,5|s,4,4", ["1", "2", "3", "4"]),
        ("id,y,a|p,1,2|,2,3|,3,5|q,1,1|r,1,1", ["p", "row 2", "row 3", "q", "r"]),
    ],
)
def test_the_id_is_found_and_is_never_in_x(table, content, ids):
    data = select(table(content), Roles("y"))
    assert (data.ids.tolist(), data.columns, data.groups) == (ids, ["a"], None)


def test_a_measurement_is_not_an_id(table):
    data = select(table("NO,index,y|1.5,7,1|2.5,9,2|0.5,3,4"), Roles("y"))
    assert data.columns == ["NO", "index"]


def test_replicates_and_groups(table):
    triplicates = (
        FRAME[:42].drop(columns="sample").assign(Probe=np.repeat(list("abcdefghijklmn"), 3))
    )
    assert select(table(triplicates), Roles("fat")).groups.tolist() == list(triplicates["Probe"])
    data = select(table("id,y,a,lot|p,1,2,7|q,2,3,7.0|r,3,5,8"), Roles("y", groups="lot"))
    assert (data.groups.tolist(), data.columns) == (["7", "7", "8"], ["a"])


def test_classes(table):
    data = select(table("y,a|+,1.5|-,2|NA,3|None,4"), Roles("y"))
    assert (data.Y, data.labels.tolist(), data.X.ravel().tolist()) == (
        None,
        ["+", "-", "None"],
        [1.5, 2, 4],
    )
    assert select(table("y,a|1.0,1|2,5"), Roles("y", classify=True)).labels.tolist() == ["1", "2"]


def test_true_and_false_are_predictors_on_request(table):
    found = table("y,a,ok|1,2,TRUE|2,3,FALSE|4,5,TRUE")
    assert select(found, Roles("y")).columns == ["a"]
    assert select(found, Roles("y", x="ok")).X.ravel().tolist() == [1, 0, 1]


def test_missing_values(table):
    found = table("id,y,a,b|p,1,2,3|q,NA,oops,4|r,3,?,5|s,4,6,7")
    with pytest.raises(InputError, match=r"row 4, column 'a': the value is missing.*--missing"):
        select(found, Roles("y"))
    dropped = select(found, Roles("y", missing="drop"))
    assert (dropped.ids.tolist(), dropped.Y.ravel().tolist()) == (["p", "s"], [1, 4])
    assert dropped.notes[-2:] == [
        "Left out 1 row without a response: q.",
        "Left out 1 row with missing predictors: r.",
    ]
    kept = select(found, Roles("y", missing="nipals", exclude=["s"]))
    np.testing.assert_array_equal(kept.X, [[2, 3], [np.nan, 5]])
    assert kept.excluded == ["s"]


@pytest.mark.parametrize(
    ("content", "roles", "message"),
    [
        ("y,a|1,2|pending,3|2,4", {}, "row 3, column 'y': 'pending'"),
        ("id,y,a|p1,pending,3|p2,1,2|p3,2,4", {}, "row 2, column 'y': 'pending'"),
        ("y,a|<0.5,2|<0.5,3|<0.5,4", {}, "row 2, column 'y': '<0.5'"),
        ("y,a|5%,2|6%,3|5%,4", {}, "'5%' is not"),
        ("y,a,b|1,5,n.d.|2,3,n.d.|3,4,n.d.|5,4,0.1|4,4,0.2", {}, "row 2, column 'b'"),
        ("y,a,b|1,5,n.d.|2,3,n.d.|3,4,n.d.|5,4,0.1", {}, "row 2, column 'b'"),
        ("id,y,a|p,1,2|q,2,3|Total,3,5", {}, "row 4: 'Total'"),
        ("n,y,a|1,1,2|2,2,3|Mean,3,5", {"x": "a"}, "row 4: 'Mean'"),
        ("id,y,a|p,1,2|id,y,a|q,2,3", {}, "row 3: 'id' marks"),
        ("y,a|beef,x|pork,3|beef,4|beef,5", {}, "row 2, column 'a'"),
        ("id,y,a,b|p,bad,bad,bad|q,1,2,3|r,2,3,5", {}, "row 2, column 'y'"),
        ("y,a,a|1,2,3|2,3,4", {}, "columns 2, 3 are all named 'a'"),
        ("y,a|1,2|2,3", {"x": "y"}, "'y' is a response"),
        ("y,a|1,2|2,3", {"x": "5..9"}, "no columns in 5..9"),
        ("y,a|1,2|2,3", {"drop": "a"}, "no columns of numbers"),
        ("y,a|1,2|2,3", {"exclude": "7"}, "no sample 7"),
        ("y,a|NA,2|NA,3", {}, "no rows remain"),
        ("y,a,g|1,2,u|2,3,", {"groups": "g"}, "row 3, column 'g': the group is missing"),
    ],
)
def test_refusals(table, content, roles, message):
    with pytest.raises(InputError, match=message):
        select(table(content), Roles("y", **roles))


def test_reference_by_id(table):
    spectra = table("id,a,fat|0007,1,0|0007,2,0|0008,3,0|0009,4,0|0011,5,0")
    lab = table("Lab code,fat,lot|9,90,u|10,100,u|7,70,v|11,,v", "lab.csv")
    data = select(spectra, Roles("fat", reference=lab.source, groups="lot"))
    assert data.X.tolist() == [[1], [2], [4]]
    assert data.Y.tolist() == [[70], [70], [90]]
    assert data.groups.tolist() == ["v", "v", "u"]
    assert data.notes[-3] == "Left out 1 row with no match in the reference file: 0008."
    assert data.notes[-1].endswith("has no sample for 1 of its ids: 10.")


@pytest.mark.parametrize(
    ("spectra", "lab", "message"),
    [
        ("id,a|p,5|q,6", "id,y|u,1|v,2", "--join position"),
        ("a,b|5,1|6,1", "y|1|2", "--join position"),
        (",a|0,5|1,6", ",y|0,1|1,2", "--join position"),
        ("id,a|p,5|q,6", "id,y|p,1|p,2", "row 3: 'p' has other values"),
    ],
)
def test_reference_by_position_only_on_request(table, spectra, lab, message):
    spectra, lab = table(spectra), table(lab, "lab.csv")
    with pytest.raises(InputError, match=message):
        select(spectra, Roles("y", reference=lab))
    assert select(spectra, Roles("y", reference=lab, join="position")).Y.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="cannot be paired"):
        select(spectra, Roles("y", reference=table("y|1|2|3", "long.csv"), join="position"))


def test_new_data(table):
    found = table(FRAME[FRAME.columns[::-1]].rename(columns=lambda c: f"X{c}" if c in AXIS else c))
    data = match(found, AXIS, "sample", Roles("fat")).whole(found)
    np.testing.assert_array_equal(data.X, FRAME[AXIS])
    np.testing.assert_array_equal(data.Y, FRAME[["fat"]])
    assert data.ids.tolist() == list(FRAME["sample"])
    one = table(FRAME[:1].drop(columns="fat"))
    np.testing.assert_array_equal(match(one, AXIS).whole(one).X, FRAME[AXIS][:1])
    with pytest.raises(InputError, match=r"data\.csv: There is no column '900'"):
        match(table(FRAME.drop(columns="900")), AXIS)
    with pytest.raises(InputError, match="no header"):
        match(table("7.5,1,2|8.5,3,4"), ["x1", "x2"])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    holes=st.lists(st.tuples(st.integers(0, 42), st.integers(1, 5))), block=st.integers(100, 900)
)
def test_batches_add_up_to_the_whole(tmp_path_factory, holes, block):
    frame = FRAME.iloc[:, :6].copy()
    for row, column in holes[:10]:
        frame.iloc[row, column] = np.nan
    frame.to_csv(path := tmp_path_factory.getbasetemp() / "holes.csv", index=False)
    roles, notes = Roles("fat", x="water..852", missing="drop", exclude="T200"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "_HEAD_CHARACTERS", block)
        tables = list(scan_table(path))
    batches = list(decide(tables[0], roles).stream(tables, notes))
    expected = frame[frame["sample"] != "T200"].dropna()
    np.testing.assert_array_equal(np.vstack([b.X for b in batches]), expected.iloc[:, [1, 3, 4, 5]])
    assert np.concatenate([b.ids for b in batches]).tolist() == list(expected["sample"])
    assert notes == select(read_table(path), roles).notes


def test_inspect(table):
    printed = CliRunner().invoke(inspect, [str(MEAT)]).output
    assert "850 .. 1048 (100 columns)  number      predictor" in printed
    path = table("id,y,a,day,b|p,u,2,2024-01-05,1|p,v,,2024-01-05,4|q,u,3,2024-01-05,2").source
    report = json.loads(CliRunner().invoke(inspect, [path, "-y", "y", "--json"]).output)
    assert (report["n_samples"], report["n_distinct_ids"]) == (3, 2)
    assert (report["classes"], report["missing"]) == ({"u": 2, "v": 1}, {"a": 1})
    assert report["columns"][3] == {"name": "day", "kind": "date", "role": "not used"}


@pytest.mark.parametrize("place", [0, 5, 25, 99])
@pytest.mark.parametrize("header", ["", "9O0", "#REF!", "NaN", "about 900"])
def test_a_channel_that_lost_its_header_is_refused(table, place, header):
    found = table(FRAME.rename(columns={AXIS[place]: header}))
    with pytest.raises(InputError, match=f"column {place + 5}, .* continues the spectrum"):
        select(found, Roles("fat"))
    data = select(found, Roles("fat", drop=[found.names[place + 4]]))
    assert data.columns == AXIS[:place] + AXIS[place + 1 :]


def test_other_columns_may_border_a_spectrum(table):
    frame = FRAME.assign(mean=FRAME[AXIS].mean(axis=1))
    frame.insert(4, "conc1", 100 * FRAME[AXIS[0]])
    frame.insert(50, "T", FRAME.water)
    assert select(table(frame), Roles("fat")).columns == AXIS


def test_a_channel_of_words_is_not_dropped(table):
    with pytest.raises(InputError, match="row 2, column '900': 'err'"):
        select(table(FRAME.assign(**{"900": "err"})), Roles("fat"))


@pytest.mark.parametrize("spelling", ["({})", "{}-", "${}", "{}*"])
def test_a_column_of_marked_numbers_is_not_dropped(table, spelling):
    rows = "|".join(f"{i * i},{spelling.format(i + 0.5)},{i % 2}" for i in range(6))
    with pytest.raises(InputError, match="row 2, column 'b'"):
        select(table(f"a,b,y|{rows}"), Roles("y"))


def test_a_date_as_a_count_of_days_is_no_predictor(table):
    found = table("id,Date,a,y|p,45296,1.5,2|q,45297,2.5,1|r,45299,0.5,4")
    assert select(found, Roles("y")).columns == ["a"]


def test_many_scans_of_few_samples_are_replicates(table):
    ids = ["A1"] * 2500 + ["A2"] * 10 + ["A3"] * 10
    frame = pd.DataFrame({"sample": ids, "a": np.sin(range(2520)), "y": np.cos(range(2520))})
    assert select(table(frame), Roles("y")).groups.tolist() == ids
    assert select(table(frame[:2500]), Roles("y")).groups is None


def test_free_text_is_not_taken_for_classes(table):
    found = table(pd.DataFrame({"a": np.sin(range(600)), "y": [f"t{i % 200}" for i in range(600)]}))
    with pytest.raises(InputError, match="200 different texts"):
        select(found, Roles("y"))
    assert len(set(select(found, Roles("y", classify=True)).labels)) == 200


@pytest.mark.parametrize("before", [[], ["sample"], ["fat"], ["sample", "water", "fat"]])
def test_a_spectrum_without_a_header_is_found_where_it_is(table, before):
    found = table(FRAME[before + AXIS].to_csv(index=False, header=False))
    plan = match(found, [str(j) for j in range(2, 102)])
    np.testing.assert_array_equal(plan.whole(found).X, FRAME[AXIS])


def test_a_response_does_not_stand_in_for_a_lost_channel(table):
    found = table(FRAME[["fat", *AXIS[:-1]]].to_csv(index=False, header=False))
    with pytest.raises(InputError, match="no column '101'"):
        match(found, [str(j) for j in range(2, 102)])


@pytest.mark.parametrize("rows", ["1.5,7,3|2.5,9,1", "1.5,7,3"])
def test_predictors_alone_without_a_header(table, rows):
    found = table(rows)
    assert match(found, ["2", "3", "4"]).whole(found).X[0].tolist() == [1.5, 7, 3]


def test_predictions_need_no_note_of_their_id(table):
    assert match(table(FRAME), AXIS, "sample").notes == []


def test_an_axis_is_not_matched_by_position(table):
    found = table(FRAME[AXIS].to_csv(index=False, header=False))
    with pytest.raises(InputError, match="columns needed are missing"):
        match(found, [str(j) for j in range(50, 150)])
