"""The report's plots. Each takes a fitted estimator and a matplotlib `ax`, and returns the `ax`."""

from plsframe.plots.classes import class_values, confusion, roc
from plsframe.plots.errors import error_curve, permutation, predicted, residuals
from plsframe.plots.samples import inner_relation, outliers, scores
from plsframe.plots.variables import (
    coefficients,
    correlation_loadings,
    loadings,
    s_plot,
    selectivity_ratio,
    vip,
)

__all__ = [
    "class_values",
    "coefficients",
    "confusion",
    "correlation_loadings",
    "error_curve",
    "inner_relation",
    "loadings",
    "outliers",
    "permutation",
    "predicted",
    "residuals",
    "roc",
    "s_plot",
    "scores",
    "selectivity_ratio",
    "vip",
]
