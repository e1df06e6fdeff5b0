"""The verdict on a test set."""

import numpy as np
from scipy.special import bdtr, bdtrc, fdtri, stdtrit

from plsframe.columns import counted, listing
from plsframe.evaluation import Evaluation
from plsframe.model import Model
from plsframe.plots.subjects import Rows
from plsframe.report.patterns import patterns
from plsframe.report.verdict import (
    FEW_SAMPLES,
    ROUGH,
    SIGNIFICANT,
    USELESS,
    Verdict,
    number,
    of_classes,
    share,
)

TOLERATED = 1.2  # times RMSECV. With many samples, a smaller excess is significant but harmless.


def of_evaluation(model: Model, evaluation: Evaluation) -> Verdict:
    n = len(evaluation.observed)
    if model.names.classes is None:
        verdict = _of_regression(model, evaluation)
    else:
        verdict = of_classes(evaluation.class_figures, model.targets, "On this test set")
    if evaluation.diagnosis:
        flagged = list(Rows.of(model, evaluation).marked.values())
        verdict.tiles.append(("Flagged", f"{len(flagged):,} of {n:,}"))
        rate = 1 - evaluation.level
        many = len(flagged) > 2 * rate * n and bdtrc(len(flagged) - 1, n, rate) < SIGNIFICANT
        if many and verdict.tone == "usable":
            verdict.tone = "weak"
        if flagged:
            verdict.actions.append(
                f"Outside what the model has seen: {listing(flagged)}. That is "
                f"{share(len(flagged) / n)} of the samples, where chance flags about {rate:.0%}"
                f"{', so this set differs from the calibration' * bool(many)}. "
                "The figures include them."
            )
    if n < FEW_SAMPLES:
        verdict.actions.append(f"With only {counted(n, 'sample')} these figures are uncertain.")
    verdict.actions.append(
        "This is a fair test only if these samples had no part in the calibration."
    )
    return verdict


def _of_regression(model: Model, evaluation: Evaluation) -> Verdict:
    figures, names, limits = evaluation.figures, np.array(model.targets), model.limits
    n, alpha, one = figures.n, SIGNIFICANT / len(names), len(names) == 1
    worse = uncovered = np.zeros(len(names), bool)
    if limits:  # an F test of the two mean squares
        chance = np.sqrt(fdtri(n, limits.freedom, 1 - alpha))
        worse = figures.rmse > limits.rmse * max(chance, TOLERATED)
    if (coverage := figures.coverage) is not None:
        unlikely = bdtr(np.round(coverage * n), n, evaluation.level) < alpha
        uncovered = unlikely & (coverage < evaluation.level - 0.03)
    chance = stdtrit(n - 1, 1 - alpha / 2) / np.sqrt(n)
    biased = abs(figures.bias) > figures.sep * max(chance, 0.25)
    useless = (figures.r2 < USELESS) | (model.n_components == 0)
    rough = (figures.r2 < ROUGH) & ~useless

    findings = [
        (worse, "The error in {} is larger than cross-validation led you to expect: find out how "
         "these samples differ, and add some like them to the calibration."),
        (biased & (figures.bias > 0), "Predictions of {} run high, by more than chance explains."),
        (biased & (figures.bias < 0), "Predictions of {} run low, by more than chance explains."),
        (uncovered, "The intervals for {} are too narrow for these samples."),
        (useless, "Over these samples' range, their mean predicts {} about as well or better."),
        (rough, "Over these samples' range, the model follows {} only roughly."),
    ]  # fmt: skip
    actions = [words.format(listing(names[found])) for found, words in findings if found.any()]
    tone = "none" if useless.all() else "weak" if actions else "usable"
    errors = [f"{number(e)} in {name}" for e, name in zip(figures.rmse, names, strict=True)]
    if tone == "none":
        outcome = "did little or no better than their mean"
    elif worse.any():
        outcome = "did worse than in cross-validation"
    elif len(names) <= 3:
        outcome = f"had an error of {listing(errors)}"
    else:
        outcome = (
            f"predicted {np.count_nonzero(~useless & ~rough)} of {len(names)} responses closely"
        )
    headline = f"On {counted(n, 'test sample')} the model {outcome}."
    actions += patterns(model, Rows.of(model, evaluation)) if tone != "none" else []
    text = "The table below gives each response's figures."
    tiles = [("Lowest R²", number(figures.r2.min())), ("Highest R²", number(figures.r2.max()))]
    if one:
        text = f"The root mean square error (RMSEP) was {number(figures.rmse[0])}"
        text += f", against {number(limits.rmse[0])} in cross-validation." if limits else "."
        shown = {"RMSEP": figures.rmse, "Bias": figures.bias, "R²": figures.r2}
        tiles = [(name, number(values[0])) for name, values in shown.items()]
    if coverage is not None:
        held = share(coverage.mean())
        text += f" The {evaluation.level:.0%} intervals held {held} of the reference values."
        tiles.append(("Within the interval", held))
    return Verdict(tone, headline, text, tiles, actions)
