"""How well a classifier tells its classes apart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from plsframe.diagnostics.figures import class_figures
from plsframe.errors import InputError
from plsframe.evaluation import Evaluation
from plsframe.model import Model
from plsframe.plots import drawing
from plsframe.plots.drawing import LIMIT, literals
from plsframe.plots.subjects import Rows, model_of
from plsframe.protocols import Array

NAMED_CLASSES = 20


def confusion(model: Any, ax: Axes | None = None, *, evaluation: Evaluation | None = None) -> Axes:
    """The confusion matrix, each cell shaded by its share of the true class."""
    model, rows = _classified(model, evaluation)
    ax, counts = drawing.axes(ax), class_figures(*rows.for_classes()).confusion
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    edges, many = np.arange(len(counts) + 1) - 0.5, len(counts) > NAMED_CLASSES
    ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1.1, rasterized=many)
    if not many:
        for (i, j), count in np.ndenumerate(counts):
            if count or len(counts) < 7:
                ink, size = "white" if shares[i, j] > 0.6 else "black", min(70 / len(counts), 13)
                ax.text(
                    j, i, f"{count:,.0f}", ha="center", va="center", color=ink, size=max(size, 6)
                )
        ax.set_xticks(range(len(counts)), literals(model.targets, max(44 // len(counts), 4)))
        ax.tick_params("x", labelrotation=90 * (len(counts) > 10))
    _name_rows(ax, model)
    ax.grid(False)
    return drawing.finish(ax, f"{rows.kind} class", "True class")


def roc(model: Any, ax: Axes | None = None, *, evaluation: Evaluation | None = None) -> Axes:
    """The ROC curve of each class against the rest; with two classes, that of the second."""
    model, rows = _classified(model, evaluation)
    ax, (truth, values, weights) = drawing.axes(ax), rows.for_classes()
    present, names = np.unique(truth), drawing.entries(model.targets)
    for k in present[len(present) < 3 :]:
        false, true = _roc(values[:, k], truth == k, weights)
        label = f"{names[k]} (AUC {np.trapezoid(true, false):.3f})"
        named = len(present) <= len(drawing.PALETTE)
        ax.plot(false, true, color=drawing.colour(k), label=label if named else None)
    ax.plot([0, 1], [0, 1], label="Chance", **LIMIT)
    return drawing.finish(ax, "False positive rate", "True positive rate")


def class_values(
    model: Any, ax: Axes | None = None, *, evaluation: Evaluation | None = None
) -> Axes:
    """By how much each sample's own class leads the best other one. Below 0 it is misclassified."""
    model, rows = _classified(model, evaluation)
    ax, own = drawing.axes(ax), rows.observed > 0
    lead = rows.predicted[own] - np.where(own, -np.inf, rows.predicted).max(axis=1)
    truth = own.argmax(axis=1)
    height = truth + 0.6 * (np.arange(len(truth)) * 0.6180339887 % 1 - 0.5)  # an even jitter
    by_class(ax, model, lead, height, truth, named=False)
    ax.axvline(0, **LIMIT)
    _name_rows(ax, model)
    drawing.ring(ax, lead, height, rows.marked, rows.mark)
    return drawing.finish(ax, f"{rows.kind} lead of the true class", "True class")


def by_class(ax: Axes, model: Model, x: Array, y: Array, truth: Array, named: bool = True) -> None:
    """A scatter with a colour and a mark for each class."""
    names = drawing.entries(model.targets) if named and len(model.targets) <= 12 else None
    for k in np.unique(truth):
        drawing.points(
            ax, x[truth == k], y[truth == k], len(x), color=drawing.colour(k),
            marker=drawing.MARKERS[k % len(drawing.MARKERS)],
            label=names and names[k],
        )  # fmt: skip


def _classified(fitted: Any, evaluation: Evaluation | None) -> tuple[Model, Rows]:
    model = model_of(fitted)
    if model.names.classes is None:
        raise InputError("this plot is for a classifier, and the model is a regression")
    return model, Rows.of(model, evaluation)


def _name_rows(ax: Axes, model: Model) -> None:
    if len(names := model.targets) <= NAMED_CLASSES:
        ax.set_yticks(range(len(names)), literals(names, 16))
    ax.set_ylim(len(names) - 0.5, -0.5)


def _roc(values: Array, positive: Array, weights: Array | None) -> tuple[Array, Array]:
    """The shares of the negative and of the positive rows at or above each value."""
    weights = np.ones(len(values)) if weights is None else weights
    rank = np.unique(-values, return_inverse=True)[1] + 1
    false, true = (np.bincount(rank, weights * side).cumsum() for side in (~positive, positive))
    return false / false[-1], true / true[-1]
