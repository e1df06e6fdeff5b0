"""A model in words and figures, for the terminal, JSON and the report."""

from collections.abc import Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np

from plsframe.columns import counted
from plsframe.diagnostics import structure
from plsframe.diagnostics.figures import class_figures
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.results import ClassFigures

SUSPECTS_SHOWN = 10
_SCALING = {
    True: "X and Y standardised",
    "xy": "X and Y standardised",
    "x": "X standardised",
    "pareto": "X Pareto-scaled",
    False: "not scaled",
    "none": "not scaled",
}


def n_samples(model: Model) -> int:
    """The rows that were fitted; with frequencies, their sum."""
    return round(model.path.n)


def method(model: Model) -> str:
    """The recipe in one line."""
    options = model.options
    parts = [f"solver {options['solver']}", f"deflation {options['deflation']}"]
    parts += ["centred" if options["center"] else "not centred", _SCALING[options["scale"]]]
    if options["preprocess"]:
        parts.append("preprocessing " + ", then ".join(options["preprocess"]))
    return "; ".join(parts)


def title(model: Model) -> str:
    """Such as "PLS model of fat"."""
    kind = "O" * bool(model.options["orthogonal"]) + "PLS"
    if model.names.classes is None:
        return f"{kind} model of {', '.join(model.targets)}"
    return f"{kind}-DA model of {(model.names.responses or ['the class'])[0]}"


def component_table(model: Model) -> tuple[list[str], list[list[float]]]:
    """The headers and rows of the table for 0..A components. Shares of variance are cumulative."""
    path, cv, targets = model.path, model.validation, model.targets
    columns: list[tuple[str, Array]] = [("components", np.arange(path.size + 1))]
    pooled = model.names.classes is not None or len(targets) > 4
    if cv and not pooled:
        names = [""] if len(targets) == 1 else [f" {name}" for name in targets]
        columns += [(f"RMSECV{name}", cv.rmse[:, k]) for k, name in enumerate(names)]
    if len(targets) == 1:
        columns.append(("RMSEC", path.rmse[:, 0]))
    if cv:
        columns.append(("Q2", cv.q2.mean(axis=1)))
    columns += (model.selector_figures or {}).items()
    for name, shares in (("Y explained %", path.y_explained), ("X explained %", path.x_explained)):
        columns.append((name, 100 * np.append(0, shares.cumsum())))
    rows = [[values[a].item() for _, values in columns] for a in range(path.size + 1)]
    return [name for name, _ in columns], rows


def format_cell(header: str, value: Any) -> str:
    """A table's figure, to the digits that matter."""
    if not isinstance(value, float):
        return str(value)
    if value != value:
        return ""
    if header.endswith("%"):
        return f"{value:.2f}"
    return f"{value:.4f}" if header.startswith(("Q2", "R2")) else f"{value:#.4g}".rstrip(".")


def cross_validated_classes(model: Model) -> ClassFigures | None:
    """A classifier's figures from its out-of-fold predictions."""
    if model.class_figures:
        return model.class_figures
    rows = model.samples
    if model.names.classes is None or rows is None or rows.predicted is None:
        return None
    held = ~np.isnan(rows.predicted[:, 0])
    weights = None if rows.weights is None else rows.weights[held]
    return class_figures(rows.Y[held].argmax(axis=1), rows.predicted[held], weights)


def equation(model: Model) -> str:
    """One line for each response, at full precision."""
    lines, names = [], [name if name.isidentifier() else f"[{name}]" for name in model.columns]
    for target, coef, intercept in zip(model.targets, *model.equation, strict=True):
        terms = (
            f" {'-' if b < 0 else '+'} {abs(b):.15g} * {name}"
            for name, b in zip(names, coef.tolist(), strict=True)
            if b
        )
        lines.append(f"{target} = {intercept:.15g}{''.join(terms)}")
    if steps := model.options["preprocess"]:
        lines.append(f"where the predictors have been through {', then '.join(steps)}")
    return "\n".join(lines)


def table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """Lines of aligned text: words to the left, figures to the right."""
    cells = [list(headers), *(list(map(format_cell, headers, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = ["<" if rows and isinstance(value, str) else ">" for value in [*rows, headers][0]]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [layout.format(*row).rstrip() for row in cells]


def class_lines(figures: ClassFigures, classes: Sequence[str]) -> list[str]:
    counts = zip(classes, figures.confusion.round().astype(int).tolist(), strict=True)
    return [
        f"Balanced accuracy {figures.balanced_accuracy:.3f}, accuracy {figures.accuracy:.3f}, "
        f"AUC {figures.auc:.3f}.",
        *table(["true \\ predicted", *classes], [[name, *row] for name, row in counts]),
    ]


def summary(model: Model, notes: bool = True) -> str:
    """The text that `fit` and `show` print."""
    fit, cv, a = model.fit, model.validation, model.n_components
    size = f"{counted(n_samples(model), 'sample')}, {counted(len(fit.x_mean), 'predictor')}"
    lines = [f"{title(model)}: {size}", f"Method: {method(model)}"]
    unvalidated = 'none, so the figures flatter the model; cv="auto" adds it'
    lines.append(f"Cross-validation: {cv.scheme if cv else unvalidated}")
    body = table(*component_table(model))
    body[a + 1] += "  <"
    lines += ["", *body, "", f"{counted(a, 'component')}. {model.reason}"]
    lines.append(
        f"Variance explained: {100 * fit.y_explained.sum():.2f}% of Y and "
        f"{100 * fit.x_explained.sum():.2f}% of X."
    )
    if model.options["orthogonal"] and a > 1:
        shares = structure.opls(fit).fit.x_explained
        lines.append(
            f"OPLS: the predictive component holds {shares[0]:.2%} of X, and "
            f"{counted(a - 1, 'orthogonal component')} {shares[1:].sum():.2%}."
        )
    if figures := cross_validated_classes(model):
        first, *rest = class_lines(figures, model.targets)
        lines += [f"Cross-validated: {first[0].lower()}{first[1:]}", *rest]
    elif cv and model.names.classes is None:
        for name, rmse, q2 in zip(model.targets, cv.rmse[a], cv.q2[a], strict=True):
            lines.append(f"{name}: RMSECV {format_cell('RMSECV', rmse)}, Q2 {q2:.4f}")
    if test := model.permutation:
        searched = model.options["n_components"] is None and not model.options["orthogonal"]
        lines.append(
            f"Permutation test: p = {test.p_value:.3g} for Q2 {test.score:.4f}"
            f"{', the highest of any count' * searched}; the best of "
            f"{counted(len(test.null_scores), 'shuffle')} reached {test.null_scores.max():.4f}."
        )
    if excluded := model.provenance.excluded:
        lines.append(f"Excluded on request: {', '.join(excluded)}")
    if model.suspects:
        lines += ["", "Suspect samples, which are still in the model:"]
        lines += [f"  {s.name}: {s.detail}" for s in model.suspects[:SUSPECTS_SHOWN]]
        if (more := len(model.suspects) - SUSPECTS_SHOWN) > 0:
            lines.append(f"  and {more} more")
    if notes and model.notes:
        lines += ["", *model.notes]
    return "\n".join(lines)


def as_json(model: Model) -> dict[str, Any]:
    """What `fit --json` and `show --json` print."""
    fit, cv, a, targets = model.fit, model.validation, model.n_components, model.targets

    def by_target(values: Array) -> dict[str, Any]:
        return dict(zip(targets, values, strict=True))

    headers, rows = component_table(model)
    test = model.permutation
    return plain(
        {
            "n_samples": n_samples(model),
            "n_features": len(fit.x_mean),
            "n_components": a,
            "reason": model.reason,
            **{key: model.options[key] for key in ("solver", "deflation", "selector", "scale")},
            "responses": model.names.responses or targets,
            "classes": model.names.classes,
            "rmse_train": by_target(fit.rmse[-1]),
            "rmse_cv": cv and by_target(cv.rmse[a]),
            "q2": cv and by_target(cv.q2[a]),
            "cv": cv and cv.scheme,
            "classification": cross_validated_classes(model),
            "permutation": test
            and {"p_value": test.p_value, "score": test.score, "count": len(test.null_scores)},
            "x_explained": fit.x_explained,
            "y_explained": fit.y_explained,
            "table": [dict(zip(headers, row, strict=True)) for row in rows],
            "suspects": model.suspects,
            "notes": model.notes,
            "options": model.options,
            "provenance": model.provenance,
            "columns": model.columns,
        }
    )


def plain(value: Any) -> Any:
    """Records and arrays as strict JSON values, in which NaN and infinity are null."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
