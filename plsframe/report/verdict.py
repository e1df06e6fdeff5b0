"""What a calibration is good for, in plain words that claim no more than was measured."""

from dataclasses import dataclass, field

import numpy as np

from plsframe.columns import listing
from plsframe.diagnostics.figures import ClassFigures
from plsframe.limits import LEVEL
from plsframe.model import Model
from plsframe.plots.subjects import typical_margins
from plsframe.report.markup import Html, facts, join, tag
from plsframe.summary import counted, cross_validated_classes, n_samples

USELESS, ROUGH = 0.1, 0.75  # of Q2. At 0.75 the error is half that of predicting the mean.
FEW_SAMPLES = 30
SIGNIFICANT = 0.05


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
    """A percentage that is never rounded up to everything."""
    return "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def of_calibration(model: Model) -> Verdict:
    if model.n_components == 0:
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
            "training samples, which any model does better than it predicts.",
            actions=['Fit it again with cv="auto", or evaluate it on a test set.'],
        )
    elif figures := cross_validated_classes(model):
        verdict = of_classes(figures, model.targets, "In cross-validation")
    else:
        verdict = _of_regression(model)
    verdict.tiles.append(("Components", str(model.n_components)))
    if test := model.permutation:
        verdict.tiles.append(("Permutation p", f"{test.p_value:.3g}"))
        _weigh_permutations(verdict, test.p_value, test.null_scores >= test.score)
    verdict.actions += _cautions(model, verdict.tone)
    return verdict


def _of_regression(model: Model) -> Verdict:
    cv, a, names = model.validation, model.n_components, np.array(model.targets)
    assert cv
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = cv.rmse[a] / cv.rmse[0]
    # A response has to beat both the overall mean and the folds' training means.
    gain = np.nan_to_num(np.minimum(cv.q2[a], 1 - relative**2), nan=0)
    useless, usable = gain < USELESS, gain >= ROUGH
    tone = "usable" if usable.all() else "none" if useless.all() else "weak"
    margins = typical_margins(model) if model.limits else None
    within = [f" to about ±{number(m, 2)}" for m in margins] if margins is not None else None
    scope = f"{LEVEL:.0%} of new samples like these should fall within that. " * bool(within)
    if len(names) > 1:
        headline = _headline_of_several(names, usable, useless)
        each = [f"{names[k]}{within[k] if within else ''}" for k in np.flatnonzero(~useless)]
        text = f"It predicts {listing(each)}. {scope}" if within and each else ""
        low, high = np.nanmin(cv.q2[a]), np.nanmax(cv.q2[a])
        text += "The table below gives each response's error in cross-validation."
        tiles = [
            ("Responses", str(len(names))),
            ("Lowest Q²", f"{low:.3f}"),
            ("Highest Q²", f"{high:.3f}"),
        ]
        return Verdict(tone, headline, text, tiles)
    name, rmse = names[0], number(cv.rmse[a, 0])
    text = (
        f"In cross-validation its error (RMSECV) was {rmse}, against {number(cv.rmse[0, 0])} for "
        "always predicting the mean."
    )
    tiles = [("RMSECV", rmse), ("Q²", f"{cv.q2[a, 0]:.3f}")]
    if tone == "none":
        return Verdict(
            tone, f"This model does not predict {name}.", f"{text} Do not use it.", tiles
        )
    if margins is not None:
        tiles.append((f"{LEVEL:.0%} interval", f"±{number(margins[0], 2)}"))
    how = (" only roughly" + "," * bool(within)) * (tone == "weak") + (within[0] if within else "")
    advice = " It is fit for use if that is precise enough for your purpose."
    advice = advice if tone == "usable" else " It may tell high values from low ones, but no more."
    return Verdict(tone, f"This model predicts {name}{how}.", scope + text + advice, tiles)


def _headline_of_several(names: np.ndarray, usable: np.ndarray, useless: np.ndarray) -> str:
    if useless.all():
        return f"This model predicts none of its {len(names)} responses."
    groups = [(usable, "{}"), (~usable & ~useless, "{} only roughly"), (useless, "{} not at all")]
    clauses = [
        form.format(
            listing(names[chosen]) if len(names) <= 5 else counted(chosen.sum(), "response")
        )
        for chosen, form in groups
        if chosen.any()
    ]
    return f"This model predicts {'; '.join(clauses)}."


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


def _weigh_permutations(verdict: Verdict, p: float, as_good: np.ndarray) -> None:
    said = f"{as_good.sum():,} of {counted(len(as_good), 'shuffle')} of the response did as well"
    verdict.text += f" {said} (p = {p:.3g})."
    if p > SIGNIFICANT and not as_good.any():
        verdict.actions.append("Run more permutations: so few cannot rule out chance.")
    elif p > SIGNIFICANT and verdict.tone != "none":
        verdict.tone, verdict.headline = "none", "This model's result could be due to chance."
        verdict.text = f"{said} (p = {p:.3g}). Do not rely on it without more samples."


def _cautions(model: Model, tone: str) -> list[str]:
    actions, n = [], n_samples(model)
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
    return actions + model.notes
