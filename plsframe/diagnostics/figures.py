"""How well predictions match reference values."""

from dataclasses import dataclass

import numpy as np

from plsframe.protocols import Array
from plsframe.results import ClassFigures


@dataclass
class RegressionFigures:
    """Each is (q,). Figures that the rows are too few or too alike for are NaN."""

    n: int
    rmse: Array
    bias: Array  # predicted - observed
    sep: Array  # the residuals' standard deviation
    slope: Array  # of predicted on observed
    r: Array
    r2: Array  # 1 - SSE / the observed sum of squares
    rpd: Array  # the observed standard deviation / SEP
    sse: Array
    coverage: Array | None  # the share of rows within their interval


def regression_figures(
    observed: Array, predicted: Array, margins: Array | None = None
) -> RegressionFigures:
    """All arguments are (n, q)."""
    n, errors = len(observed), predicted - observed
    x, y = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    xx, xy, yy, sse = ((a * b).sum(axis=0) for a, b in ((x, x), (x, y), (y, y), (errors, errors)))
    xx = np.where(np.ptp(observed, axis=0) > 0, xx, np.nan)
    coverage = None if margins is None else (abs(errors) <= margins).mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        sep = np.sqrt(((y - x) ** 2).sum(axis=0) / (n - 1))
        r, rpd = xy / np.sqrt(xx * yy), np.sqrt(xx / (n - 1)) / sep
    rmse, bias = np.sqrt(sse / n), errors.mean(axis=0)
    return RegressionFigures(n, rmse, bias, sep, xy / xx, r, 1 - sse / xx, rpd, sse, coverage)


def class_figures(truth: Array, predicted: Array, weights: Array | None = None) -> ClassFigures:
    """`truth` (n,) numbers each row's class; `predicted` (n, classes) has the fitted values."""
    k = predicted.shape[1]
    cells = truth * k + predicted.argmax(axis=1)
    confusion = np.bincount(cells, weights, k * k).reshape(k, k)
    sizes = confusion.sum(axis=1)
    present = np.flatnonzero(sizes)
    recall = confusion.diagonal()[present] / sizes[present]
    areas = [_auc(predicted[:, c], truth == c, weights) for c in present if len(present) > 1]
    accuracy, auc = confusion.trace() / sizes.sum(), np.mean(areas) if areas else np.nan
    return ClassFigures(len(truth), confusion, float(accuracy), float(recall.mean()), float(auc))


def _auc(values: Array, positive: Array, weights: Array | None) -> float:
    """The chance that a positive row outranks a negative one, ties counting half."""
    weights = np.ones(len(values)) if weights is None else weights
    rank = np.unique(values, return_inverse=True)[1]
    good, bad = np.bincount(rank, weights * positive), np.bincount(rank, weights * ~positive)
    return float(good @ (bad.cumsum() - bad / 2) / (good.sum() * bad.sum()))
