"""The report's tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plsframe import summary
from plsframe.diagnostics.figures import ClassFigures
from plsframe.evaluation import Evaluation
from plsframe.limits import LEVEL
from plsframe.model import Model
from plsframe.plots.subjects import Rows, typical_margins
from plsframe.report.markup import Html, join, note, table, tag
from plsframe.report.verdict import grades

LISTED = 10


def _of_columns(columns: Mapping[str, Any]) -> Html:
    """Columns that are None are left out."""
    kept = {name: np.asarray(v).tolist() for name, v in columns.items() if v is not None}
    return table(list(kept), list(zip(*kept.values(), strict=True)))


def components(model: Model) -> Html:
    remark = "Shares of variance are cumulative, and the model's row is marked."
    if model.validation and len(model.targets) > 1:
        remark += " Q² is the mean over the columns of Y."
    if model.options["orthogonal"]:
        remark += " Each component after the first adds an orthogonal one."
    return join([table(*summary.component_table(model), model.n_components), note(remark)])


def responses(model: Model) -> Html | None:
    """For a classifier, or a regression of several."""
    if model.names.classes is not None:
        figures = summary.cross_validated_classes(model)
        return _classes(model, figures) if figures else None
    if len(model.targets) == 1:
        return None
    cv, a = model.validation, model.n_components
    return _of_columns(
        {
            "Response": model.targets,
            "RMSECV": cv and cv.rmse[a],
            "RMSECV of the mean": cv and cv.rmse[0],
            "Q2": cv and cv.q2[a],
            f"{LEVEL:.0%} interval, ±": model.limits and typical_margins(model),
            "Training RMSE": model.fit.rmse[-1],
            "Predicted?": cv and grades(model),
        }
    )


def _classes(model: Model, figures: ClassFigures) -> Html:
    right, sizes = figures.confusion.diagonal(), figures.confusion.sum(axis=1)
    with np.errstate(invalid="ignore"):
        found, precision = right / sizes, right / figures.confusion.sum(axis=0)
    columns = {
        "Class": model.targets,
        "Samples": sizes.round().astype(int),
        "Found": right.round().astype(int),
        "Found %": 100 * found,
        "Right when predicted %": 100 * precision,
    }
    return _of_columns(columns)


def suspects(model: Model) -> Html:
    rows = [(s.name, s.detail) for s in model.suspects]
    return table(["Suspect", "Why"], rows) or tag("p", "No sample is far enough out to be suspect.")


def test_figures(model: Model, test: Evaluation) -> Html:
    if model.names.classes is not None:
        return _classes(model, test.class_figures)
    figures = test.figures
    columns = {
        "Response": model.targets,
        "RMSEP": figures.rmse,
        "RMSECV": model.limits and model.limits.rmse,
        "Bias": figures.bias,
        "SEP": figures.sep,
        "Slope": figures.slope,
        "R": figures.r,
        "R2": figures.r2,
        "RPD": figures.rpd,
        "SSE": figures.sse,
        "Covered %": None if figures.coverage is None else 100 * figures.coverage,
    }
    remark = (
        "Bias is the mean of predicted less observed, SEP the standard deviation around it, and "
        "RPD the observed standard deviation over SEP."
    )
    return join([_of_columns(columns), note(remark)])


def flagged(model: Model, test: Evaluation) -> Html:
    rows, found = list(Rows.of(model, test).marked), test.diagnosis
    if not found or not rows:
        return tag("p", "No sample is flagged.")
    worst = rows[:LISTED]
    columns = {
        "Flagged sample": test.ids[worst].astype(str),
        "T²": found.t2[worst],
        "T² limit": [found.t2_limit] * len(worst),
        "Q": found.q[worst],
        "Q limit": [found.q_limit] * len(worst),
    }
    return join([_of_columns(columns), _more(len(rows))])


def largest_errors(model: Model, test: Evaluation) -> Html:
    """The misclassified samples, or else the errors that are largest beside their RMSEP."""
    names, errors = np.array(model.targets), test.predicted - test.observed
    if model.names.classes is not None:
        truth, chosen = test.observed.argmax(axis=1), test.predicted.argmax(axis=1)
        wrong = np.flatnonzero(truth != chosen)
        rows = wrong[np.argsort(errors[wrong, truth[wrong]])][:LISTED]
        ids = test.ids[rows].astype(str)
        columns = {
            "Sample": ids,
            "True class": names[truth[rows]],
            "Predicted": names[chosen[rows]],
        }
        return join([_of_columns(columns), _more(len(wrong))])
    sizes = abs(errors) / np.maximum(test.figures.rmse, 1e-300)
    rows = np.argsort(-sizes.max(axis=1))[:LISTED]
    cells = rows, sizes[rows].argmax(axis=1)
    return _of_columns(
        {
            "Sample": test.ids[rows].astype(str),
            "Response": names[cells[1]] if len(names) > 1 else None,
            "Observed": test.observed[cells],
            "Predicted": test.predicted[cells],
            "Error": errors[cells],
            "Interval, ±": None if test.margins is None else test.margins[cells],
        }
    )


def _more(count: int) -> Html:
    return note(f"These are the worst {LISTED} of {count:,}." * (count > LISTED))
