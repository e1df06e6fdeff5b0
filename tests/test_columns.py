"""Axes in column names, and matching new columns to a model's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plsframe.columns import align, axis_of, is_spectrum, segments
from plsframe.errors import InputError


@pytest.mark.parametrize(
    ("names", "axis"),
    [
        (["850", "852", "860"], [850, 852, 860]),
        ([850, 852.5], [850, 852.5]),
        (["X900", "X902"], [900, 902]),
        (["675.0cm-1", "673.1cm-1"], [675, 673.1]),
        (["850,5 nm", "851 nm"], [850.5, 851]),
        (["-0.5 ppm", "0.5 ppm"], [-0.5, 0.5]),
        (["nm-900", "nm-902"], [900, 902]),
        (["8.5e+02", "8.52e+02"], [850, 852]),
        (["850", "fat"], None),
        (["850", "854", "852"], None),
        (["850", "850"], None),
        (["a1", "b2"], None),
        ([], None),
    ],
)
def test_axis_of(names, axis):
    found = axis_of(names)
    assert (None if found is None else found.tolist()) == axis


def test_a_spectrum_needs_width_an_axis_and_correlated_neighbours():
    noise = np.random.default_rng(0).normal(size=(50, 30))
    smooth = noise.cumsum(1)
    names = [f"V{j}" for j in range(30)]
    assert is_spectrum(names, smooth)
    assert is_spectrum(None, smooth)
    assert not is_spectrum(names, noise)
    assert not is_spectrum(names[:19], smooth[:, :19])
    assert not is_spectrum(["fat", *names[1:]], smooth)
    assert not is_spectrum(None, np.ones((50, 30)))
    smooth[::7, ::3] = np.nan
    smooth[:, :4] = 0
    assert is_spectrum(names, smooth)


@pytest.mark.parametrize(
    ("axis", "bounds"),
    [
        (np.r_[900:951:2, 1000:1041:2], [(0, 26), (26, 47)]),
        (np.r_[1040:999:-2, 950:899:-2], [(0, 21), (21, 47)]),
        (np.r_[0:10, 20, 30:35], [(0, 10), (10, 11), (11, 16)]),
        (1e7 / np.arange(4000, 12000, 80), [(0, 100)]),
        (np.r_[0:10, 10:90:8], [(0, 20)]),
        (np.array([1.0]), [(0, 1)]),
    ],
)
def test_segments(axis, bounds):
    assert [(s.start, s.stop) for s in segments(axis)] == bounds


@pytest.mark.parametrize(
    ("wanted", "found", "positions"),
    [
        (["a", "A"], ["A", "b", "a"], [2, 0]),
        (["Dry matter"], ["id", " drymatter"], [1]),
        (["850", "852"], ["id", "x1", "X852", "X850"], [3, 2]),
        (["850 nm", "852 nm"], [852.0, 850.0], [1, 0]),
        (["850", "pH"], ["PH", "850.0"], [1, 0]),
    ],
)
def test_align(wanted, found, positions):
    assert align(wanted, found).tolist() == positions


@pytest.mark.parametrize(
    ("wanted", "found", "message"),
    [
        (["protien"], ["fat", "protein"], "Did you mean 'protein'"),
        (["850", "852", "854"], ["850"], "2 of the 3 columns needed are missing: 852, 854"),
        (["fat"], ["Fat", "FAT"], "ambiguous"),
        (["fat"], ["fat", "fat"], "ambiguous"),
        (["a", "A"], ["a"], "no column 'A'"),
        (["900nm", "902nm"], ["900cm-1", "902cm-1"], "missing"),
        (["pH7"], ["day7"], "no column"),
    ],
)
def test_align_refuses(wanted, found, message):
    with pytest.raises(InputError, match=message):
        align(wanted, found)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.permutations(range(12)), st.sampled_from(["{}", "{}.0", "X{}", "{} nm"]))
def test_align_undoes_any_order_and_spelling(order, spelling):
    found = ["id"] + [spelling.format(900 + j) for j in order]
    positions = align([str(900 + j) for j in range(10)], found)
    assert [order[position - 1] for position in positions] == list(range(10))
