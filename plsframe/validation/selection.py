"""Puts cross-validation's evidence before a selector."""

from dataclasses import replace
from functools import cache
from numbers import Integral

import numpy as np

from plsframe.engine.problem import Data
from plsframe.errors import PLSFrameError
from plsframe.fit import Fit
from plsframe.protocols import Array, Evidence
from plsframe.registry import Plugin
from plsframe.validation.crossval import Validation


def evidence(validation: Validation, seed: int) -> Evidence:
    """For 0..A components, A being what the fit to all rows could find."""
    path, errors, pooling = validation.path, validation.errors, validation.pooling
    counts = slice(path.size + 1)
    n = errors.count * max(int(np.count_nonzero(pooling)), 1)
    press, sums = errors.squares[counts] @ pooling**2, errors.sums[counts] @ pooling
    spread = np.sqrt((press - sums**2 / n).clip(0) / max(n - 1, 1))
    gain = path.y_scale / errors.unit * pooling
    training_error = path.y_ss @ gain**2 * errors.count / path.n

    @cache
    def stepwise_press(h: int) -> float:
        return float(_stepwise_press(validation, path.head(h - 1)) @ gain**2)

    def residuals() -> np.ndarray:
        return validation.residuals(counts).reshape(path.size + 1, -1)

    return Evidence(n, press, training_error, spread, residuals, stepwise_press, seed)


def select(selector: Plugin, evidence: Evidence) -> int:
    """The selector's count, checked."""
    try:
        count = selector.instance(evidence)
    except PLSFrameError:
        raise
    except Exception as error:
        raise selector.fault(error) from error
    if not isinstance(count, Integral) or not 0 <= int(count) < len(evidence.press):
        raise selector.fault(f"returned {count!r}, not a count from 0 to {len(evidence.press) - 1}")
    return int(count)


def explain(selector: Plugin, evidence: Evidence, count: int) -> tuple[str, dict[str, Array]]:
    """The selector's reason for its count, and its own figures for 0..A components."""
    rule = selector.instance
    try:
        reason = rule.reason(evidence, count) if hasattr(rule, "reason") else selector.description
        given = rule.figures(evidence) if hasattr(rule, "figures") else {}
        figures = {str(header): np.array(values, dtype=float) for header, values in given.items()}
    except PLSFrameError:
        raise
    except Exception as error:
        raise selector.fault(error) from error
    for header, values in figures.items():
        if values.shape != evidence.press.shape:
            raise selector.fault(
                f"gave '{header}' shape {values.shape}, not {evidence.press.shape}"
            )
    return f"Chosen by {selector.spec}. {reason}".strip(), figures


def _stepwise_press(validation: Validation, fit: Fit) -> np.ndarray:
    """Cross-validate one component, with no new centring or scaling, on what `fit` leaves."""
    data = validation.data.loaded()
    T = data.X.scores(fit)
    F = (data.Y - fit.y_mean) / fit.y_scale - T @ fit.C
    deflated = Data(data.X.transformed(lambda X: _left(fit, X)), F, data.weights)
    method = replace(validation.method, center=False, x_power=0.0, y_power=0.0, steps=())
    return Validation(deflated, method, validation.scheme, 1, False).result(1).press[1]


def _left(fit: Fit, X: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(X), np.nan, fit.residuals(X)[1])
