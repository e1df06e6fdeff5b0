"""What goes on each page, in order. A part that the model has nothing for is left out."""

import numpy as np

from plsframe import plots, summary
from plsframe.columns import counted
from plsframe.evaluation import Evaluation
from plsframe.model import Model
from plsframe.plots.profile import Profile
from plsframe.plots.subjects import Rows
from plsframe.report import record, tables
from plsframe.report.charts import STRIP, Chart, grid
from plsframe.report.markup import Html, document, join, note, section
from plsframe.report.trial import of_evaluation
from plsframe.report.verdict import of_calibration

PLOTTED = 4  # responses that get plots of their own
TITLE = 70  # characters


def calibration(model: Model) -> Html:
    size = counted(summary.n_samples(model), "sample"), counted(len(model.columns), "predictor")
    return document(
        _title(model),
        [model.provenance.data, *size, model.validation.scheme if model.validation else None],
        of_calibration(model).html(),
        note(*model.notes, *_rows_shown(model)),
        _performance(model),
        _components(model),
        _variables(model),
        _outliers(model),
        section("Error by number of components", tables.components(model)),
        record.equation(model),
        record.reproduction(model),
    )


def evaluation(model: Model, test: Evaluation) -> Html:
    size = counted(len(test.observed), "sample"), counted(model.n_components, "component")
    figures = tables.test_figures(model, test), grid(model, _predictions(model, test))
    return document(
        f"Test of the {_title(model)}",
        [test.source, *size],
        of_evaluation(model, test).html(),
        section("How well it predicted", *figures, _left_out(model, classes=False)),
        _outliers(model, test),
        section("The largest errors", tables.largest_errors(model, test)),
        record.reproduction(model, "The model that was tested"),
    )


def _title(model: Model) -> str:
    title = summary.title(model)
    if len(title) > TITLE and model.names.classes is None and len(model.targets) > 1:
        return f"PLS model of {len(model.targets)} responses"
    return title


def _rows_shown(model: Model) -> list[str]:
    """Which rows the plots show, unless it is all of them."""
    if model.samples is None:
        return ["This model kept no training samples, so the plots of samples are left out."]
    rows, n, words = Rows.of(model), summary.n_samples(model), []
    if rows.weights is not None:
        words.append("The samples are weighted; each is drawn once, whatever its weight.")
    if (n > len(rows.observed)) if rows.weights is None else (n > round(rows.weights.sum())):
        words.append(
            f"The plots of samples{' and the class figures' * (model.names.classes is not None)} "
            f"cover {len(rows.observed):,} of the {n:,} samples: a subsample, and the suspects."
        )
    if unseen := int((~rows.held).sum()):
        why = "never held out" + ", or of no weight" * (rows.weights is not None)
        words.append(f"No prediction is shown for {counted(unseen, 'sample')} {why}.")
    return words


def _plotted(model: Model) -> list[int]:
    """The responses with plots of their own. Two classes mirror each other, so one is enough."""
    q = len(model.targets)
    return [1] if model.names.classes is not None and q == 2 else list(range(min(q, PLOTTED)))


def _left_out(model: Model, classes: bool) -> Html | None:
    if (q := len(model.targets)) <= PLOTTED or (model.names.classes is not None and not classes):
        return None
    kind = "responses" if model.names.classes is None else "classes"
    return note(
        f"Only the first {PLOTTED} of {q} {kind} have plots here; plsframe.plots draws any."
    )


def _for_response(model: Model, chart: Chart, k: int) -> Chart:
    """Only the first of its kind says how to read it."""
    title = chart.title + f": {model.targets[k]}" * (len(model.targets) > 1)
    caption = chart.caption * (k == _plotted(model)[0])
    return Chart(chart.plot, title, caption, chart.size, chart.options | {"response": k})


def _performance(model: Model) -> Html:
    chosen = f"{counted(model.n_components, 'component')}. {model.reason}"
    charts = [Chart.of(plots.error_curve, caption=chosen)]
    others = _predictions(model) if model.samples else []
    if model.permutation:
        others.insert(min(len(others), 2), Chart.of(plots.permutation))
    if model.samples and model.names.classes is None and len(model.targets) > 1:
        # Each response's pair of plots shares a line.
        charts += [others.pop(2)] if model.permutation else [others.pop()]
    left_out = _left_out(model, classes=False) if model.samples else None
    figures, drawn = tables.responses(model), join([grid(model, charts + others), left_out])
    return section(
        "How well it predicts" if model.validation else "How well it fits",
        *([drawn, figures] if len(model.targets) > tables.LISTED else [figures, drawn]),
    )


def _predictions(model: Model, test: Evaluation | None = None) -> list[Chart]:
    source = "" if test else "The model was fitted to these samples, so this flatters it."
    if model.validation and not test:
        source = "Each sample is predicted by a model that never saw it."
    if model.names.classes is not None:
        ranked = len(np.unique(Rows.of(model, test).for_classes()[0])) > 1
        return [
            Chart.of(plots.confusion, source, evaluation=test),
            *[Chart.of(plots.roc, evaluation=test)] * ranked,
            Chart.of(plots.class_values, evaluation=test),
        ]
    pair = (
        Chart.of(plots.predicted, source, evaluation=test),
        Chart.of(plots.residuals, evaluation=test),
    )
    in_order = Chart.of(
        plots.residuals,
        title="Residuals in row order",
        caption="A trend or a step points to drift, or to a change of batch.",
        evaluation=test,
        in_order=True,
    )
    pairs = [_for_response(model, chart, k) for k in _plotted(model) for chart in pair]
    return [*pairs, _for_response(model, in_order, 0)]


def _components(model: Model) -> Html:
    size, opls, classes = model.fit.size, model.options["orthogonal"], model.names.classes
    charts = []
    if size and model.samples:
        title = "Predictive against orthogonal scores" if opls and size > 1 else None
        warning = "Training scores can part the classes even in pure noise: judge by validation."
        charts.append(Chart.of(plots.scores, warning * (classes is not None), title=title))
    if size > 1:
        charts.append(Chart.of(plots.correlation_loadings))
    if size and opls:
        charts.append(Chart.of(plots.s_plot))
    if size and model.samples and classes is None:
        charts.append(Chart.of(plots.inner_relation))
    if size > 2 and model.samples:
        caption = "Groups or stragglers may show only in later components."
        pair = (2, 3) if size == 3 else (3, 4)
        charts.append(
            Chart.of(plots.scores, title="Later scores", caption=caption, components=pair)
        )
    return section("What the components hold", grid(model, charts))


def _variables(model: Model) -> Html:
    if not model.fit.size:
        return Html()
    profile, p, plotted = Profile.of(model), len(model.columns), _plotted(model)
    size, caption = None if profile.axis is None else STRIP, None
    if profile.axis is None and model.options["center"]:
        caption = "The change in the prediction as one predictor rises by its standard deviation."
    doubt = "Where the interval takes in 0, the sign is uncertain."
    doubt *= bool(model.bootstrap or model.jackknife)
    coefficients = Chart.of(plots.coefficients, doubt, caption=caption, size=size)
    charts = [Chart.of(plots.loadings, size=size), Chart.of(plots.vip, size=size)]
    charts[1:1] = [_for_response(model, coefficients, k) for k in plotted]
    if len(plotted) == 1:
        charts.append(Chart.of(plots.selectivity_ratio, size=size, response=plotted[0]))
    shown, used = len(profile.shown), int(model.equation[0].any(axis=0).sum())
    remarks = note(
        f"The bars are the {shown} of {p:,} predictors with the highest VIP." * (shown < p),
        f"The equation uses {used:,} of the {p:,} predictors." * (used < p),
        "These plots describe the predictors after preprocessing." * bool(model.fit.steps),
    )
    left_out = _left_out(model, classes=True)
    return section("Which predictors matter", remarks, grid(model, charts), left_out)


def _outliers(model: Model, test: Evaluation | None = None) -> Html:
    if not model.limits:
        return Html()
    listed = tables.flagged(model, test) if test else tables.suspects(model)
    if not (test or model.samples):
        return section("Unusual samples", listed if model.suspects else None)
    remark = f"About {1 - Rows.of(model, test).level:.0%} of normal samples cross each line, so "
    if test:
        remark += "only those some way past it are flagged."
    else:
        remark += "only those far past it are suspect. The values are out of fold."
    if not model.limits.q.g:
        remark += " Here the components describe the training samples fully, so their Q is 0."
    chart = Chart.of(plots.outliers, remark, evaluation=test)
    return section("Unusual samples", grid(model, [chart]), listed)
