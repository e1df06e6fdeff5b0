"""Ways in which the error depends on the level, which one overall figure would hide."""

import numpy as np

from plsframe.columns import listing
from plsframe.model import Model
from plsframe.plots.subjects import Rows
from plsframe.protocols import Array

FEWEST = 30
CLEAR = 4  # standard errors


def patterns(model: Model, rows: Rows) -> list[str]:
    """Only those that are both large and clear, among the rows that are not suspect."""
    used = rows.held
    used[list(rows.marked)] = False
    if used.sum() < FEWEST:
        return []
    found: dict[str, list[str]] = {}
    columns = zip(model.targets, rows.observed[used].T, rows.predicted[used].T, strict=True)
    for name, observed, predicted in columns:
        errors = predicted - observed
        if predicted.std() > errors.std() > 1e-6 * observed.std() > 0:
            words = _curve(predicted, errors) or _funnel(predicted, errors)
            found.setdefault(words, []).append(name)
    return [words.format(listing(names)) for words, names in found.items() if words]


def _curve(predicted: Array, errors: Array) -> str:
    """A parabola explains more than 15% of what a line leaves of the errors."""
    x = (predicted - predicted.mean()) / predicted.std()
    bend, left = (v - v.mean() - x * (x @ v) / len(x) for v in (x**2, errors / errors.std()))
    products = bend * left
    large = products.sum() ** 2 > 0.15 * (bend @ bend) * (left @ left) > 1e-9
    # This standard error holds even if the errors' spread varies.
    scatter = bend * (left - bend * products.sum() / (bend @ bend)) if large else products
    if not large or abs(products.sum()) < CLEAR * np.linalg.norm(scatter):
        return ""
    ends, middle = ("high", "low") if products.sum() > 0 else ("low", "high")
    return (
        f"The errors in {{}} follow a curve: predictions run {ends} at the ends of the range and "
        f"{middle} in the middle. Other preprocessing, or a narrower range, may do better."
    )


def _funnel(predicted: Array, errors: Array) -> str:
    """The error in the top or bottom third of the predictions is twice that in the other."""
    ordered, third = errors[np.argsort(predicted)], len(errors) // 3
    low, high = np.linalg.norm(ordered[:third]), np.linalg.norm(ordered[-third:])
    if max(low, high) <= min(low, high) * max(2, np.exp(CLEAR / np.sqrt(third))):
        return ""
    worse, better = ("high", "low") if high > low else ("low", "high")
    return (
        f"The errors in {{}} are much larger at {worse} values than at {better} ones, so the "
        f"intervals are too narrow at {worse} values."
    )
