"""Saved models open whole, and bad files get a clear message."""

import json
import pickle
import zipfile
from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn.cross_decomposition import PLSRegression

from conftest import ROOT
from literal import close
from plsframe import PLS, PLSDA, InputError, load

FIXTURE = ROOT / "tests/data/format-1.pls"


def assert_same(a, b):
    if is_dataclass(a):
        for field in fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, list | tuple):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_equal(a, b)


@pytest.mark.parametrize(
    "model",
    [
        PLS(0),
        PLS(2, deflation="canonical", cv="forward:3"),
        PLS(preprocess=["log", "msc", "savgol:deriv=1", "detrend"], scale="pareto"),
        PLSDA(),
    ],
    ids=range(4),
)
def test_round_trip(model, meat, tmp_path):
    X, Y = meat
    y = pd.cut(Y.fat, 3, labels=["=a", "é", "c"]).astype(object) if isinstance(model, PLSDA) else Y
    model.fit(X, y).save(tmp_path / "m.pls")
    opened = load(tmp_path / "m.pls")
    assert type(opened) is type(model)
    assert_same(opened.model_, model.model_)
    assert opened.summary() == model.summary()
    assert np.array_equal(opened.predict(X), model.predict(X))
    close(opened.fit(X, y).coef_, model.coef_)  # its parameters are the same too


def test_a_released_model_still_opens(meat, tmp_path):
    """Made by: plsframe fit meat.csv -y fat -n 4 --prep snv --prep savgol:deriv=1."""
    X, y = meat[0], meat[1].fat
    E = signal.savgol_filter(stats.zscore(X, axis=1, ddof=1), 11, 2, 1)
    model = load(FIXTURE)
    close(model.predict(X), PLSRegression(4, scale=False).fit(E, y).predict(E))
    fresh = PLS(**model.get_params()).fit(X, y)
    close(model.predict_interval(X), fresh.predict_interval(X))
    close(model.cv_results_.predictions, fresh.cv_results_.predictions)
    close(model.jackknife_.se, fresh.jackknife_.se)
    close(model.y_scores_, fresh.y_scores_)
    model.report(tmp_path / "report.html")
    assert "SHA-256" in (tmp_path / "report.html").read_text("utf-8")


def test_foreign_and_newer_files(tmp_path):
    path = tmp_path / "m.pls"
    with pytest.raises(InputError, match="No such file"):
        load(path)
    for content in (b"", b"a,b\n1,2\n", pickle.dumps(PLS())):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a plsframe model"):
            load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "plsframe", "version": 99}))
    with pytest.raises(InputError, match="format 99, which is newer"):
        load(path)


@given(share=st.floats(0, 0.999), truncate=st.booleans())
def test_damage_is_refused_or_harmless(tmp_path, share, truncate):
    content = bytearray(FIXTURE.read_bytes())
    at = int(share * len(content))
    content[at] ^= 0x55
    (tmp_path / "m.pls").write_bytes(content[:at] if truncate else content)
    try:
        opened = load(tmp_path / "m.pls")
    except InputError:
        return
    assert not truncate
    assert_same(opened.model_, load(FIXTURE).model_)
