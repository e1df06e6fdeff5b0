"""What a calibration is good for, in plain words that claim no more than was measured."""

from dataclasses import dataclass, field

import numpy as np

from plsframe.columns import counted, listing
from plsframe.diagnostics.figures import ClassFigures
from plsframe.limits import LEVEL
from plsframe.model import Model
from plsframe.plots.subjects import Rows, typical_margins
from plsframe.protocols import Array
from plsframe.report.markup import Html, facts, join, tag
from plsframe.report.patterns import patterns
from plsframe.summary import cross_validated_classes, n_samples

USELESS, ROUGH = 0.1, 0.75  # of Q2. At 0.75 the error is half that of predicting the mean.
LUCK = 4  # over n: a Q2 that fewer than one in twenty searches of pure noise reach
VERY_FEW_SAMPLES, FEW_SAMPLES = 20, 30
SIGNIFICANT = 0.05
NAMED = 5  # responses in a sentence


@dataclass
class Verdict:
    tone: str  # "usable", "weak" or "none"
    headline: str
    text: str
    tiles: list[tuple[str, str]] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)

    def html(self) -> Html:
        actions = tag("ul", *(tag("li", action) for action in self.actions))
        parts = tag("h2", self.headline), tag("p", self.text), actions
        return join([tag(f"section.verdict {self.tone}", *parts), facts(self.tiles, "tiles")])


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, with no exponent at everyday sizes."""
    if not np.isfinite(value):
        return "\N{EN DASH}"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{float(f'{value:.{digits}g}'):,.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"


def share(value: float) -> str:
    """A percentage that is never rounded to all or nothing."""
    if 0 < value <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def of_calibration(model: Model) -> Verdict:
    if (a := model.n_components) == 0:
        verdict = Verdict(
            "none",
            "This model predicts nothing: it has no components.",
            "It gives every sample the same answer. Do not use it.",
        )
    elif model.validation is None:
        verdict = Verdict(
            "weak",
            "This model has not been validated, so its error on new samples is unknown.",
            f"It fits {share(model.fit.y_explained.sum())} of the response's variance in its own "
            "training samples, but a model can fit those well and still predict nothing.",
            actions=['Fit it again with cv="auto", or evaluate it on a test set.'],
        )
    elif figures := cross_validated_classes(model):
        verdict = of_classes(figures, model.targets, "In cross-validation")
    elif model.names.classes is not None:
        verdict = Verdict(
            "weak",
            "This model's accuracy is unknown, as it kept no samples to count.",
            f"In cross-validation its Q² was {model.validation.q2[a].mean():.3f}.",
            actions=["Evaluate it on a test set."],
        )
    else:
        verdict = _of_regression(model)
        if model.samples and verdict.tone != "none":
            verdict.actions += patterns(model, Rows.of(model))
    if verdict.tone != "none" and model.validation and _counted_rows(model) < VERY_FEW_SAMPLES:
        verdict.tone = "weak"
        verdict.headline += " That rests on very few samples."
    opls = model.options["orthogonal"] and a > 1
    verdict.tiles.append(("Components", f"1 + {a - 1}" if opls else str(a)))
    if test := model.permutation:
        verdict.tiles.append(("Permutation p", f"{test.p_value:.3g}"))
        _weigh_permutations(verdict, test.p_value, test.null_scores >= test.score)
    verdict.actions += _cautions(model, verdict.tone)
    return verdict


def grades(model: Model) -> Array:
    """Whether cross-validation shows that it predicts each response: "yes", "roughly" or "no"."""
    cv, a = model.validation, model.n_components
    assert cv
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = cv.rmse[a] / cv.rmse[0]
    # A response has to beat both the overall mean and the folds' training means.
    gain = np.minimum(cv.q2[a], 1 - relative**2)
    least = np.clip(LUCK / _counted_rows(model), USELESS, 0.95)
    return np.select([gain >= max(ROUGH, least), gain >= least], ["yes", "roughly"], "no")


def _counted_rows(model: Model) -> int:
    """How much evidence there is. Large weights on few rows are no more of it."""
    if (rows := model.samples) and rows.weights is not None:
        return int(np.count_nonzero(rows.weights))
    return n_samples(model)


def _of_regression(model: Model) -> Verdict:
    cv, a, names = model.validation, model.n_components, np.array(model.targets)
    assert cv
    useless, usable = grades(model) == "no", grades(model) == "yes"
    tone = "usable" if usable.all() else "none" if useless.all() else "weak"
    margins = [f"±{number(margin, 2)}" for margin in typical_margins(model)]
    scope = f"About {LEVEL:.0%} of its predictions for samples like these should be that close. "
    advice = {
        "usable": "Whether that is precise enough depends on your purpose.",
        "weak": "So it does not even halve the error.",
        "none": "That is too small a gain to trust, so do not use it.",
    }[tone]
    if len(names) > 1:
        each = listing(f"{names[k]} to about {margins[k]}" for k in np.flatnonzero(~useless))
        headline, text = _headline_of_several(names, usable, useless), ""
        if usable.all() and len(names) <= 3:
            headline, text = f"This model predicts {each}.", scope
        elif each and len(names) <= NAMED:
            text = f"It predicts {each}. {scope}"
        text += "A table below gives each response's error in cross-validation."
        q2 = np.sort(cv.q2[a][np.isfinite(cv.q2[a])])
        ends = zip(("Lowest Q²", "Highest Q²"), q2[[0, -1]] if len(q2) else (), strict=False)
        return Verdict(tone, headline, text, [(name, f"{value:.3f}") for name, value in ends])
    rmse, mean = number(cv.rmse[a, 0]), number(cv.rmse[0, 0])
    text = f"In cross-validation its error (RMSECV) was {rmse}; guessing the mean gives {mean}. "
    tiles = [("RMSECV", rmse), ("Q²", f"{cv.q2[a, 0]:.3f}")]
    if tone == "none":
        return Verdict(
            tone, f"This model is not shown to predict {names[0]}.", text + advice, tiles
        )
    how = " only roughly," * (tone == "weak")
    headline = f"This model predicts {names[0]}{how} to about {margins[0]}."
    tiles.append((f"{LEVEL:.0%} interval", margins[0]))
    return Verdict(tone, headline, scope + text + advice, tiles)


def _headline_of_several(names: Array, usable: Array, useless: Array) -> str:
    if useless.all():
        return f"This model is not shown to predict any of its {len(names)} responses."
    if usable.all():
        return f"This model predicts all {len(names)} responses."
    groups = [
        (usable, "predicts {}"),
        (~usable & ~useless, "predicts {} only roughly"),
        (useless, "is not shown to predict {}"),
    ]

    def called(chosen: Array) -> str:
        return listing(names[chosen]) if len(names) <= NAMED else str(chosen.sum())

    *first, last = (form.format(called(chosen)) for chosen, form in groups if chosen.any())
    subject = "This" if len(names) <= NAMED else f"Of its {len(names)} responses, this"
    return (
        f"{subject} model {''.join(f'{clause}, ' for clause in first)}{'and ' * bool(first)}{last}."
    )


def of_classes(figures: ClassFigures, names: list[str], where: str) -> Verdict:
    """Chance is 1 / classes, and it takes two of its standard errors more to beat it."""
    sizes, score = figures.confusion.sum(axis=1), figures.balanced_accuracy
    present = np.flatnonzero(sizes)
    recall, chance = figures.confusion.diagonal()[present] / sizes[present], 1 / len(names)
    error = np.sqrt((chance * (1 - chance) / sizes[present]).sum()) / len(present)
    right, worst = figures.confusion.trace(), present[recall.argmin()]
    text = (
        f"{where} it classified {right:,.0f} of {counted(sizes.sum(), 'sample')} correctly. With "
        f"every class counted equally that is {share(score)}, where guessing gives {chance:.0%}."
    )
    tiles = [("Balanced accuracy", f"{score:.1%}"), ("Accuracy", f"{figures.accuracy:.1%}")]
    tiles.append(("AUC", number(figures.auc)))
    if score <= chance + 2 * error:
        headline = "This model is not shown to tell the classes apart better than chance."
        return Verdict("none", headline, text, tiles)
    if recall.min() < 1 and len(present) > 1:
        text += f" The hardest class is {names[worst]}, with {share(recall.min())} found."
    usable = score >= 0.8 and recall.min() >= 0.6 and len(present) == len(names)
    headline = "tells the classes apart" + " only in part" * (not usable)
    headline = f"This model {headline}: {share(score)} balanced accuracy."
    verdict = Verdict("usable" if usable else "weak", headline, text, tiles)
    if absent := [name for name, size in zip(names, sizes, strict=True) if not size]:
        verdict.headline = f"This model scores {share(score)} on the classes that were tested."
        verdict.actions.append(f"No sample of {listing(absent)} was tested.")
    return verdict


def _weigh_permutations(verdict: Verdict, p: float, as_good: Array) -> None:
    matched = f"{as_good.sum():,}" if as_good.any() else "None"
    said = f"{matched} of {counted(len(as_good), 'shuffle')} of the response did as well"
    verdict.text += f" {said} (p = {p:.3g})."
    if p > SIGNIFICANT and not as_good.any():
        verdict.actions.append("Run more permutations: so few cannot rule out chance.")
    elif p > SIGNIFICANT and verdict.tone != "none":
        verdict.tone, verdict.headline = "none", "This model's result could be due to chance."
        verdict.text = f"{said} (p = {p:.3g}). Do not rely on it without more samples."


def _cautions(model: Model, tone: str) -> list[str]:
    actions, n = [], _counted_rows(model)
    if suspects := [suspect.name for suspect in model.suspects]:
        actions.append(
            f"Check {counted(len(suspects), 'suspect sample')}, still in the model: "
            f"{listing(suspects)}. Exclude one only if you find a fault in it."
        )
    if excluded := model.provenance.excluded:
        actions.append(f"The figures leave out {listing(excluded)}, excluded on request.")
    if tone != "none" and model.validation:
        few = f"With only {counted(n, 'sample')} these figures are themselves uncertain. "
        actions.append(
            few * (n < FEW_SAMPLES) + "Before relying on it, test it on samples measured "
            "separately: cross-validation cannot see a change of batch, instrument or season."
        )
    return actions
