"""Where the samples lie: in the components' plane, and off it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from plsframe.diagnostics.structure import y_scores
from plsframe.errors import InputError
from plsframe.evaluation import Evaluation
from plsframe.model import Model
from plsframe.plots import drawing
from plsframe.plots.classes import by_class
from plsframe.plots.drawing import GUIDE, LIMIT, OVER
from plsframe.plots.subjects import (
    Components,
    Rows,
    component_axis,
    component_name,
    model_of,
    pair_of,
    samples_of,
    view_of,
)
from plsframe.protocols import Array


def scores(model: Any, ax: Axes | None = None, *, components: Components | None = None) -> Axes:
    """Two components' training scores, counted from 1. A lone one is drawn in the rows' order."""
    model = model_of(model)
    pair = pair_of((1, min(model.fit.size, 2)) if components is None else components)
    view, rows = view_of(model, *pair), Rows.of(model)
    ax, T = drawing.axes(ax), samples_of(model).T @ view.mixing
    x, y = (T[:, a - 1] for a in pair)
    xlabel, ylabel = (component_axis(model, view, a) for a in pair)
    ax.axhline(0, **GUIDE)
    if pair[0] == pair[1]:
        x, xlabel = np.arange(len(T)), "Row, from 0"
    else:
        ax.axvline(0, **GUIDE)
    _scatter(ax, model, rows, x, y)
    ax.locator_params(nbins=7)
    return drawing.finish(ax, xlabel, ylabel)


def inner_relation(model: Any, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """A component's score in Y, u, against its score in X, t."""
    model = model_of(model)
    view, rows = view_of(model, component), Rows.of(model)
    if model.options["orthogonal"] and component > 1:
        raise InputError("an orthogonal component is unrelated to Y, so it has no score there")
    ax, T = drawing.axes(ax), samples_of(model).T @ view.mixing
    t, u = T[:, component - 1], y_scores(view.fit, rows.observed, T)[:, component - 1]
    weighted = t if rows.weights is None else t * rows.weights
    ends = np.array([t.min(), t.max()])
    ax.plot(ends, ends * (weighted @ u) / (weighted @ t), **OVER)
    _scatter(ax, model, rows, t, u)
    ax.locator_params(nbins=7)
    name = component_name(model, component).lower()
    return drawing.finish(ax, f"t, the score in X ({name})", "u, the score in Y")


def outliers(model: Any, ax: Axes | None = None, *, evaluation: Evaluation | None = None) -> Axes:
    """Q against T2, out of fold, with their limits and the suspects named."""
    model = model_of(model)
    rows = Rows.of(model, evaluation)
    if model.limits is None or rows.t2 is None or rows.q is None:
        raise InputError('T2 and Q limits come from cross-validation: fit with cv="auto"')
    ax, cutoffs = drawing.axes(ax), model.limits.at(rows.level)
    q, q_limit = rows.q, cutoffs.q
    if not model.limits.q.g:  # the components exhaust X, so Q is rounding noise
        q, q_limit = np.where(q > q_limit, q, 0 * q), 0
    lines = (ax.axvline, cutoffs.t2), (ax.axhline, q_limit)
    for i, (line, limit) in enumerate(pair for pair in lines if pair[1]):
        line(limit, label=None if i else f"{rows.level:.0%} limit", **LIMIT)
    xlabel = _fit_axis(ax, "x", rows.t2, cutoffs.t2, "T², distance within the model")
    ylabel = _fit_axis(ax, "y", q, q_limit, "Q, distance from the model")
    _scatter(ax, model, rows, rows.t2, q)
    return drawing.finish(ax, xlabel, ylabel)


def _fit_axis(ax: Axes, side: str, values: Array, limit: float, label: str) -> str:
    """Span the values, without letting a gross outlier squeeze the rest into a corner."""
    top = max(np.nanmax(values), limit) or 1
    if not top > 12 * limit > 0:
        ax.set(**{f"{side}lim": (-0.02 * top, 1.07 * top)})
        return label
    knee = 10 ** np.round(np.log10(limit))
    getattr(ax, f"set_{side}scale")("symlog", linthresh=knee)
    getattr(ax, f"{side}axis").set_major_formatter("{x:g}")
    ax.set(**{f"{side}lim": (-0.05 * knee, top * (top / knee) ** 0.08)})
    return f"{label.partition(',')[0]} (logarithmic above {knee:g})"


def _scatter(ax: Axes, model: Model, rows: Rows, x: Array, y: Array) -> None:
    if model.names.classes is None:
        drawing.points(ax, x, y)
    else:
        by_class(ax, model, x, y, rows.observed.argmax(axis=1))
    drawing.ring(ax, x, y, rows.marked, rows.mark)
