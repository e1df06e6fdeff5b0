"""A model's numbers as tables: {column name: values}."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from plsframe.diagnostics import importance, structure
from plsframe.model import Model
from plsframe.protocols import Array

Table = dict[str, Any]
Column = tuple[str, Any]


def distinct(columns: Iterable[Column]) -> Table:
    """A table in which a name that is already taken gets an underscore, so that none is lost."""
    table: Table = {}
    for name, values in columns:
        while name in table:
            name += "_"
        table[name] = values
    return table


def coefficients(model: Model) -> Table:
    """In the original units, with their intervals."""
    columns: list[Column] = [("variable", model.columns)]
    columns += zip(model.targets, model.equation[0], strict=True)
    for method, found in (("jackknife", model.jackknife), ("bootstrap", model.bootstrap)):
        for part in ("se", "lower", "upper", "p_value") if found else ():
            columns += _by_target(model, f"{method}_{part}", getattr(found, part))
    return distinct(columns)


def equation(model: Model) -> Table:
    """The intercept and then the coefficients: all that a spreadsheet needs to predict."""
    coef, intercept = model.equation
    terms = ("term", ["(intercept)", *model.columns])
    return distinct([terms, *zip(model.targets, np.column_stack([intercept, coef]), strict=True)])


def scores(model: Model) -> Table:
    """The training samples' scores, with their out-of-fold predictions and distances."""
    if (rows := model.samples) is None:
        return {"sample": []}
    view = structure.view(model.fit, model.options["orthogonal"])
    T = rows.T @ view.mixing
    ids = np.arange(len(T)) if rows.ids is None else rows.ids
    columns = [(model.provenance.id_name or "sample", ids), *_numbered("t", T.T)]
    columns += _numbered("u", structure.y_scores(view.fit, rows.Y, T).T)
    columns += zip(model.targets, rows.Y.T, strict=True)
    if rows.predicted is not None:
        columns += _by_target(model, "cv", rows.predicted.T)
        columns += [("cv_t2", rows.t2), ("cv_q", rows.q)]
    return distinct(columns)


def loadings(model: Model) -> Table:
    """The weights, loadings and rotations of the scaled X."""
    fit = structure.view(model.fit, model.options["orthogonal"]).fit
    columns = [*_numbered("p", fit.P), *_numbered("w", fit.W), *_numbered("r", fit.R)]
    return distinct([("variable", model.columns), *columns])


def variable_importance(model: Model) -> Table:
    """VIP, and each response's selectivity ratio."""
    ratios = _by_target(model, "selectivity_ratio", importance.selectivity_ratio(model.fit))
    return distinct([("variable", model.columns), ("vip", importance.vip(model.fit)), *ratios])


TABLES: dict[str, Callable[[Model], Table]] = {
    "coefficients": coefficients,
    "equation": equation,
    "scores": scores,
    "loadings": loadings,
    "importance": variable_importance,
}


def _numbered(letter: str, rows: Array) -> list[Column]:
    return [(f"{letter}{a + 1}", row) for a, row in enumerate(rows)]


def _by_target(model: Model, what: str, rows: Array) -> list[Column]:
    return [(f"{name}_{what}", row) for name, row in zip(model.targets, rows, strict=True)]
