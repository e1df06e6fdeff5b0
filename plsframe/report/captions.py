"""Each plot's title, and how to read it."""

from collections.abc import Callable
from typing import Any

from plsframe import plots

CAPTIONS: dict[Callable[..., Any], tuple[str, str]] = {
    plots.error_curve: ("Error curve", ""),
    plots.predicted: ("Predicted against observed", "Perfect predictions lie on the line."),
    plots.residuals: (
        "Residuals",
        "An even band is good. A curve or a funnel means that the error depends on the level.",
    ),
    plots.permutation: (
        "Permutation test",
        "A real relation scores clearly above the models fitted to shuffled responses.",
    ),
    plots.confusion: ("Confusion matrix", "Correct answers lie on the diagonal."),
    plots.roc: (
        "ROC curve",
        "Each class against the rest. An AUC of 0.5 is chance, and 1 is perfect.",
    ),
    plots.class_values: (
        "Margin of each decision",
        "The value predicted for a sample's own class, less the highest other. Left of the line "
        "the sample is misclassified.",
    ),
    plots.scores: ("Scores", "Samples that lie close together look alike to the model."),
    plots.inner_relation: (
        "t against u",
        "The first component's relation between X and Y. A bend means that it is not linear.",
    ),
    plots.correlation_loadings: (
        "Correlation loadings",
        "The two components explain half of a variable that lies on the inner circle, and all of "
        "one on the outer.",
    ),
    plots.s_plot: (
        "S-plot",
        "Predictors in the far corners change both strongly and reliably with the response.",
    ),
    plots.loadings: ("Loadings", "The pattern in the predictors that each component stands for."),
    plots.coefficients: ("Coefficients", "The weight of each predictor in the equation."),
    plots.vip: (
        "Variable importance (VIP)",
        "Above 1, a predictor counts for more than the average. That is no proof of a cause.",
    ),
    plots.selectivity_ratio: (
        "Selectivity ratio",
        "The variance of a predictor that follows the prediction, over that which does not.",
    ),
    plots.outliers: (
        "Q against T²",
        "Far to the right is an extreme sample of a familiar kind; high up, one of a kind that the "
        "model does not describe.",
    ),
}
