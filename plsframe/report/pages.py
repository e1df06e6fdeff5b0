"""What goes on each page, in order. A part that the model has nothing for is left out."""

import numpy as np

from plsframe import plots, summary
from plsframe.evaluation import Evaluation
from plsframe.model import Model
from plsframe.plots.profile import Profile
from plsframe.plots.subjects import Rows
from plsframe.report import record, tables
from plsframe.report.charts import chart
from plsframe.report.markup import Html, document, grid, note, section
from plsframe.report.trial import of_evaluation
from plsframe.report.verdict import of_calibration
from plsframe.summary import counted

PLOTTED = 4  # responses that get plots of their own
TITLE = 70


def calibration(model: Model) -> Html:
    size = (
        f"{counted(summary.n_samples(model), 'sample')}, {counted(len(model.columns), 'predictor')}"
    )
    return document(
        _title(model),
        " · ".join(filter(None, [model.provenance.data, size, summary.method(model)])),
        of_calibration(model).html(),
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
    return document(
        f"Test of the {_title(model)}",
        " · ".join(filter(None, [test.source, *size])),
        of_evaluation(model, test).html(),
        section(
            "How well it predicted",
            tables.test_figures(model, test),
            grid(*_predictions(model, test)),
            _left_out(model),
        ),
        _outliers(model, test),
        section("The largest errors", tables.largest_errors(model, test)),
        record.reproduction(model, "The model that was tested"),
    )


def _title(model: Model) -> str:
    title = summary.title(model)
    if len(title) > TITLE and model.names.classes is None and len(model.targets) > 1:
        return f"PLS model of {len(model.targets)} responses"
    return title


def _plotted(model: Model) -> list[int]:
    """The responses with plots of their own. Two classes mirror each other, so one is enough."""
    q = len(model.targets)
    return [1] if model.names.classes is not None and q == 2 else list(range(min(q, PLOTTED)))


def _left_out(model: Model) -> Html:
    q = len(model.targets)
    words = f"Only the first {PLOTTED} of {q} responses are plotted; plsframe.plots draws any."
    return note(words if q > PLOTTED and model.names.classes is None else None)


def _of(model: Model, k: int) -> str:
    return f": {model.targets[k]}" * (len(model.targets) > 1)


def _performance(model: Model) -> Html:
    chosen = f"{counted(model.n_components, 'component')}. {model.reason}"
    figures = [chart("Error curve", chosen, plots.error_curve, model)]
    figures += _predictions(model) if model.samples else []
    if model.permutation:
        caption = "A real relation scores clearly above the models fitted to shuffled responses."
        figures.append(chart("Permutation test", caption, plots.permutation, model))
    if model.samples and model.names.classes is None and len(model.targets) > 1:
        # Each response's pair of plots then shares a line.
        figures.insert(1, figures.pop() if model.permutation else _in_order(model))
    return section(
        "How well it predicts" if model.validation else "How well it fits",
        tables.responses(model),
        grid(*figures),
        _left_out(model) if model.samples else None,
        note(_coverage(model)),
    )


def _coverage(model: Model) -> str:
    """Which rows the plots show, unless it is all of them."""
    if model.samples is None:
        return "This model kept no training samples, so the plots of samples are left out."
    rows, n, words = Rows.of(model), summary.n_samples(model), []
    if rows.weights is not None:
        words.append("The samples are weighted; each is drawn once, whatever its weight.")
    elif len(rows.observed) < n:
        words.append(
            f"The plots of samples{' and the class figures' * (model.names.classes is not None)} "
            f"cover {len(rows.observed):,} of the {n:,} samples: a subsample, and the suspects."
        )
    if unseen := np.count_nonzero(~rows.held):
        words.append(f"No cross-validated prediction is shown for {counted(unseen, 'sample')}.")
    return " ".join(words)


def _predictions(model: Model, test: Evaluation | None = None) -> list[Html]:
    source = "" if test else "The model was fitted to these samples, so this flatters it. "
    if not test and model.validation:
        source = "Each sample is predicted by a model that never saw it. "
    if model.names.classes is not None:
        views = [
            ("Confusion matrix", f"{source}Correct answers lie on the diagonal.", plots.confusion),
            (
                "ROC curve",
                "Each class against the rest. An AUC of 0.5 is chance, and 1 is perfect.",
                plots.roc,
            ),
            (
                "Margin of each decision",
                "The fitted value of a sample's own class less the highest other. Left of the line it is misclassified.",
                plots.class_values,
            ),
        ]
        if len(np.unique(Rows.of(model, test).for_classes()[0])) < 2:
            del views[1]
        return [chart(*view, model, evaluation=test) for view in views]
    views = [
        (
            "Predicted against observed",
            f"{source}Perfect predictions lie on the line.",
            plots.predicted,
        ),
        (
            "Residuals",
            "An even band is good. A curve or a funnel means that the error depends on the level.",
            plots.residuals,
        ),
    ]
    figures = [
        chart(title + _of(model, k), caption * (k == 0), plot, model, response=k, evaluation=test)
        for k in _plotted(model)
        for title, caption, plot in views
    ]
    return figures + [_in_order(model, test)] if len(model.targets) == 1 else figures


def _in_order(model: Model, test: Evaluation | None = None) -> Html:
    title = f"Residuals in sample order{_of(model, 0)}"
    caption = "A trend or a step points to drift, or to a change of batch."
    return chart(title, caption, plots.residuals, model, evaluation=test, in_order=True)


def _components(model: Model) -> Html:
    size, opls, figures = model.fit.size, model.options["orthogonal"], []
    if size and model.samples:
        title = "Predictive against orthogonal scores" if opls and size > 1 else "Scores"
        caption = "Samples that lie close together look alike to the model."
        if model.names.classes is not None:
            caption = "These are training scores, which can separate classes even in pure noise: judge by cross-validation."
        figures.append(chart(title, caption, plots.scores, model))
        caption = (
            "The first component's relation between X and Y. A bend means that it is not linear."
        )
        figures.append(chart("t against u", caption, plots.inner_relation, model))
    if size > 1:
        caption = "The two components explain half of a variable on the inner circle, and all of it on the outer."
        figures.append(chart("Correlation loadings", caption, plots.correlation_loadings, model))
    if size and opls:
        caption = (
            "Predictors in the far corners change both strongly and reliably with the response."
        )
        figures.append(chart("S-plot", caption, plots.s_plot, model))
    elif size > 2 and model.samples:
        caption = "Groups or stragglers may show only in later components."
        figures.append(
            chart(
                "Further scores",
                caption,
                plots.scores,
                model,
                components=(size - 1, size) if size == 3 else (3, 4),
            )
        )
    return section("What the components hold", grid(*figures))


def _variables(model: Model) -> Html:
    if not model.fit.size:
        return Html()
    profile, p = Profile.of(model), len(model.columns)
    wide, caption = profile.axis is not None, "The weight of each predictor in the equation."
    if not wide and model.options["center"]:
        caption = "The change in the prediction as a predictor rises by one standard deviation."
    if model.bootstrap or model.jackknife:
        caption += " Where the interval takes in 0, the sign is uncertain."
    figures = [
        chart(
            "Loadings",
            "The pattern in the predictors that each component stands for.",
            plots.loadings,
            model,
            wide,
        )
    ]
    figures += [
        chart(
            f"Coefficients{_of(model, k)}",
            caption * (not i),
            plots.coefficients,
            model,
            wide,
            response=k,
        )
        for i, k in enumerate(_plotted(model))
    ]
    caption = "Above 1, a predictor counts for more than the average. That is not proof of a cause."
    figures.append(chart("Variable importance (VIP)", caption, plots.vip, model, wide))
    if len(plotted := _plotted(model)) == 1:
        caption = (
            "The variance of a predictor that follows the prediction, over that which does not."
        )
        figures.append(
            chart(
                "Selectivity ratio",
                caption,
                plots.selectivity_ratio,
                model,
                wide,
                response=plotted[0],
            )
        )
    remarks = []
    if (shown := len(profile.shown)) < p:
        remarks.append(f"The bars are the {shown} of {p:,} predictors with the highest VIP.")
    if (used := np.count_nonzero(model.equation[0].any(axis=0))) < p:
        remarks.append(f"The equation uses {used:,} of the {p:,} predictors.")
    if model.options["preprocess"]:
        remarks.append("These describe the predictors after preprocessing.")
    if model.names.classes is not None and len(model.targets) > PLOTTED:
        remarks.append(f"Coefficients are plotted for the first {PLOTTED} classes.")
    return section("Which predictors matter", grid(*figures), note(" ".join(remarks)))


def _outliers(model: Model, test: Evaluation | None = None) -> Html:
    if not model.limits or not (test or model.samples):
        return Html()
    rows = Rows.of(model, test)
    caption = (
        "Far right is an extreme but familiar sample; high up, one of a kind that the model does "
        f"not describe. About {1 - rows.level:.0%} of normal samples pass each line"
    )
    caption += (
        "." if test else ", so a suspect has to lie much further out. Values are out of fold."
    )
    if not model.limits.q.g:
        caption += " Here the components describe the training predictors fully, and their Q is 0."
    figure = chart("T² against Q", caption, plots.outliers, model, True, evaluation=test)
    listed = tables.flagged(model, test) if test else tables.suspects(model)
    return section("Unusual samples", grid(figure), listed)
