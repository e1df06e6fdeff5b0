"""How far the predictions are from the reference values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from plsframe.errors import InputError
from plsframe.evaluation import Evaluation
from plsframe.plots import drawing
from plsframe.plots.drawing import BLUE, GREY, LIMIT, OVER, RED, literal
from plsframe.plots.subjects import Response, Rows, model_of, response_of, typical_margins


def error_curve(model: Any, ax: Axes | None = None, *, response: Response | None = None) -> Axes:
    """The error against the number of components. Several responses are each relative to row 0."""
    model = model_of(model)
    cv, training, names = model.validation, model.path.rmse, model.targets
    k = None if response is None and len(names) > 1 else response_of(model, response or 0)
    if model.names.classes is not None and len(names) == 2:
        k = 1  # the two columns mirror each other
    ax = drawing.axes(ax)
    dots: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linewidth": 1.5}
    if k is not None:
        if cv:
            ax.plot(cv.rmse[:, k], color=BLUE, label="Cross-validated", zorder=3, **dots)
        ax.plot(training[:, k], color=GREY, label="Training", linewidth=1.2)
        ylabel = f"RMSE of {literal(names[k]) if model.names.classes is None else 'the 0/1 class'}"
    else:
        errors = cv.rmse if cv else training
        relative = errors / np.where(errors[0] > 0, errors[0], np.nan)
        if len(names) > len(drawing.PALETTE):
            ax.plot(relative, color=BLUE, linewidth=0.7, alpha=0.45)
        else:
            for j, name in enumerate(drawing.entries(names)):
                ax.plot(relative[:, j], color=drawing.colour(j), label=name, **dots)
        ylabel = f"{'RMSECV' if cv else 'Training RMSE'}, relative to 0 components"
    ax.axvline(model.n_components, label=f"In use: {model.n_components}", **LIMIT)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.set_ylim(0, 1.05 * ax.dataLim.y1 if ax.dataLim.y1 > 0 else 1)
    return drawing.finish(ax, "Components", ylabel)


def predicted(
    model: Any,
    ax: Axes | None = None,
    *,
    response: Response = 0,
    evaluation: Evaluation | None = None,
) -> Axes:
    """Predicted against observed: out of fold where the model was cross-validated."""
    model = model_of(model)
    rows, k = Rows.of(model, evaluation), response_of(model, response)
    ax, x, y = drawing.axes(ax), rows.observed[:, k], rows.predicted[:, k]
    drawing.points(ax, x, y)
    ends = [min(x.min(), np.nanmin(y)), max(x.max(), np.nanmax(y))]
    ax.plot(ends, ends, label="Predicted = observed", **OVER)
    drawing.ring(ax, x, y, rows.marked, rows.mark)
    name = literal(model.targets[k])
    return drawing.finish(ax, f"Observed {name}", f"{rows.kind} {name}")


def residuals(
    model: Any,
    ax: Axes | None = None,
    *,
    response: Response = 0,
    evaluation: Evaluation | None = None,
    in_order: bool = False,
) -> Axes:
    """Predicted less observed, against the prediction or, `in_order`, the row's place."""
    model = model_of(model)
    rows, k = Rows.of(model, evaluation), response_of(model, response)
    ax, y = drawing.axes(ax), rows.predicted[:, k] - rows.observed[:, k]
    x = np.arange(len(y)) if in_order else rows.predicted[:, k]
    drawing.points(ax, x, y)
    ax.axhline(0, **OVER)
    if model.limits:
        margin = typical_margins(model, rows.level)[k]
        ax.axhline(margin, label=f"Typical {rows.level:.0%} interval", **LIMIT)
        ax.axhline(-margin, **LIMIT)
        ax.update_datalim([(0, -margin), (0, margin)], updatex=False)
        ax.autoscale_view()
    drawing.ring(ax, x, y, rows.marked, rows.mark)
    xlabel = "Row, from 0" if in_order else f"{rows.kind} {literal(model.targets[k])}"
    return drawing.finish(ax, xlabel, "Predicted \N{MINUS SIGN} observed")


def permutation(model: Any, ax: Axes | None = None, *, test: Any = None) -> Axes:
    """Q2 against its values with Y shuffled, from `permutation_test` or the model's own test."""
    test = test or model_of(model).permutation
    if test is None:
        raise InputError("this model holds no permutation test: pass test=permutation_test(...)")
    ax, null = drawing.axes(ax), test.null_scores[np.isfinite(test.null_scores)]
    bins = int(np.clip(np.sqrt(len(null)), 5, 30))
    ax.hist(null, bins, histtype="stepfilled", color=BLUE, alpha=0.6, label="Shuffled")
    ax.axvline(test.score, color=RED, label=f"Unshuffled (p = {test.p_value:.3g})")
    ax.locator_params("y", integer=True)
    return drawing.finish(ax, "Cross-validated Q²", "Shuffles")
