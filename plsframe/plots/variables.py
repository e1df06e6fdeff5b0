"""What the predictors contribute."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from plsframe.diagnostics import importance, structure
from plsframe.errors import InputError
from plsframe.fit import degrees_of_freedom
from plsframe.model import Model
from plsframe.plots import drawing
from plsframe.plots.drawing import GUIDE, INK, LIMIT, ORANGE, literal
from plsframe.plots.profile import BARS, Profile
from plsframe.plots.subjects import (
    Components,
    Response,
    component_axis,
    component_name,
    model_of,
    pair_of,
    response_of,
    several,
    view_of,
)
from plsframe.protocols import Array
from plsframe.results import Intervals


def loadings(model: Any, ax: Axes | None = None, *, components: Components | None = None) -> Axes:
    """The X loadings of these components, counted from 1: by default the first two or three."""
    model = model_of(model)
    profile = Profile.of(model)
    most = min(max(model.fit.size, 1), 2 if profile.axis is None else 3)
    components = several(range(1, most + 1) if components is None else components)
    P, ax = view_of(model, *components).fit.P, drawing.axes(ax)
    for k, a in enumerate(components):
        profile.draw(ax, P[a - 1], k, len(components), component_name(model, a))
    return profile.finish(ax, "Loading")


def coefficients(
    model: Any,
    ax: Axes | None = None,
    *,
    response: Response = 0,
    intervals: Intervals | None = None,
) -> Axes:
    """The coefficients, with these `intervals`, or else the model's bootstrap or jackknife ones.

    Bars compare predictors of unlike units, so each is multiplied by its standard deviation.
    """
    model = model_of(model)
    fit, profile, k = model.fit, Profile.of(model), response_of(model, response)
    ax, unit, quantity = drawing.axes(ax), np.ones(1), "Coefficient"
    if profile.axis is None and model.options["center"]:
        unit = np.sqrt(fit.x_ss / degrees_of_freedom(fit.n)) * fit.x_scale
        quantity = "Coefficient \N{MULTIPLICATION SIGN} SD"
    profile.draw(ax, model.equation[0][k] * unit)
    kind = "" if intervals else "bootstrap " if model.bootstrap else "jackknife "
    if found := intervals or model.bootstrap or model.jackknife:
        label = f"{100 * found.level:g}% {kind}interval"
        profile.spread(ax, found.lower[k] * unit, found.upper[k] * unit, label)
    return profile.finish(ax, f"{quantity}, {literal(model.targets[k], 16)}")


def vip(model: Any, ax: Axes | None = None) -> Axes:
    """Variable importance in projection, with a line at its root mean square, 1."""
    model = model_of(model)
    profile, ax = Profile.of(model), drawing.axes(ax)
    profile.draw(ax, importance.vip(model.fit))
    return profile.finish(ax, "VIP", 1)


def selectivity_ratio(model: Any, ax: Axes | None = None, *, response: Response = 0) -> Axes:
    """Each predictor's variance along the fitted response over the rest. Infinity is left out."""
    model = model_of(model)
    profile, k = Profile.of(model), response_of(model, response)
    ax, ratios = drawing.axes(ax), importance.selectivity_ratio(model.fit)[k]
    profile.draw(ax, np.where(np.isfinite(ratios), ratios, np.nan))
    return profile.finish(ax, "Selectivity ratio")


def correlation_loadings(
    model: Any, ax: Axes | None = None, *, components: tuple[int, int] = (1, 2)
) -> Axes:
    """Each variable's correlation with two scores. The circles are at 50% and 100% explained."""
    model, chosen = model_of(model), pair_of(components)
    view, pair = view_of(model, *chosen), [a - 1 for a in chosen]
    if pair[0] == pair[1]:
        raise InputError("correlation loadings need two different components")
    of_x, of_y = (part[:, pair] for part in importance.correlation_loadings(view.fit))
    ax, angles = drawing.axes(ax), np.linspace(0, 2 * np.pi, 121)
    for radius, style in ((1, GUIDE), (np.sqrt(0.5), LIMIT)):
        ax.plot(radius * np.cos(angles), radius * np.sin(angles), **style)
    drawing.cross(ax)
    drawing.points(ax, of_x[:, 0], of_x[:, 1], label="Predictors")
    label = "Responses" if model.names.classes is None else "Classes"
    drawing.points(ax, of_y[:, 0], of_y[:, 1], color=ORANGE, marker="D", alpha=1, label=label)
    ax.set_aspect("equal")
    ax.set(xlim=(-1.45, 1.45), ylim=(-1.1, 1.1), xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    ax.apply_aspect()
    named = zip(of_y[: drawing.LABELS], model.targets, strict=False)
    places = [(x, y, name, "#9a5b00") for (x, y), name in named]
    outer = (of_x**2).sum(axis=1) > 0.5  # nearer the centre, names would only bury the points
    drawing.annotate(ax, places + _leading(model, of_x, outer * importance.vip(model.fit)))
    return drawing.finish(ax, *(component_axis(model, view, a) for a in chosen))


def s_plot(model: Any, ax: Axes | None = None) -> Axes:
    """Each predictor's correlation with the first (predictive) score against its covariance."""
    model = model_of(model)
    covariance, correlation = structure.s_plot(view_of(model, 1).fit)
    ax = drawing.axes(ax)
    drawing.cross(ax)
    drawing.points(ax, covariance, correlation)
    ax.set_ylim(-1.05, 1.05)
    both = np.column_stack([covariance, correlation])
    drawing.annotate(ax, _leading(model, both, covariance * correlation))
    name = component_name(model, 1).lower()
    return drawing.finish(ax, f"Covariance with the score ({name})", "Correlation with the score")


def _leading(model: Model, places: Array, merit: Array) -> list[tuple[float, float, str, str]]:
    """Labels for the predictors: all if they are few, or else those of most merit."""
    names, order = model.columns, np.argsort(-merit)
    shown = order if len(order) <= BARS else order[merit[order] > 0][:5]
    return [(places[j, 0], places[j, 1], names[j], INK) for j in shown]
