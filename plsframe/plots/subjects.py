"""What a plot is of: the model, one of its responses or components, and a set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from plsframe.diagnostics import structure
from plsframe.errors import InputError
from plsframe.evaluation import Evaluation
from plsframe.limits import LEVEL
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.results import Samples

Response = int | str
Components = int | Sequence[int]


def model_of(fitted: Any) -> Model:
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Model):
        raise InputError(
            f"a plot needs a fitted PLS or PLSDA, which this {type(fitted).__name__} is not"
        )
    return model


def response_of(model: Model, response: Response) -> int:
    """The position of a response or class that is given by name or by position."""
    if response in model.targets:
        return model.targets.index(str(response))
    if response not in range(len(model.targets)):
        raise InputError(
            f"response must be one of {model.targets} or its position, not {response!r}"
        )
    return int(response)


def samples_of(model: Model) -> Samples:
    if model.samples is None:
        raise InputError("this plot needs the training rows, which this model did not keep")
    return model.samples


def view_of(model: Model, *components: int) -> structure.View:
    """The components as they are shown, once it is known that these, counted from 1, exist."""
    for a in components:
        if not isinstance(a, Integral) or not 1 <= a <= model.fit.size:
            raise InputError(
                f"there is no component {a}: the model has {model.fit.size}, counted from 1"
            )
    return structure.view(model.fit, model.options["orthogonal"])


def several(components: Components) -> list[int]:
    return list(np.ravel(components).tolist())


def pair_of(components: Components) -> list[int]:
    """The components for the two axes. A lone one stands twice."""
    if len(chosen := several(components)) not in (1, 2):
        raise InputError(f"this plot has two axes, so it cannot show the components {chosen}")
    return [chosen[0], chosen[-1]]


def component_name(model: Model, a: int) -> str:
    if not model.options["orthogonal"]:
        return f"Component {a}"
    return "Predictive" if a == 1 else f"Orthogonal {a - 1}"


def component_axis(model: Model, view: structure.View, a: int) -> str:
    return f"{component_name(model, a)} ({view.fit.x_explained[a - 1]:.1%} of X)"


@dataclass
class Rows:
    """Training rows or new ones. Those that were never held out have NaN."""

    observed: Array  # (n, q)
    predicted: Array  # (n, q)
    weights: Array | None
    t2: Array | None
    q: Array | None
    marked: dict[int, str]  # rows to point out, the worst first, and their names
    mark: str  # what those are called
    kind: str  # what the predictions are called
    level: float = LEVEL

    @classmethod
    def of(cls, model: Model, evaluation: Evaluation | None = None) -> "Rows":
        if evaluation is not None:
            return cls._evaluated(evaluation)
        rows, marked = samples_of(model), {s.row: s.name for s in model.suspects}
        predicted, kind = rows.predicted, "Cross-validated"
        if predicted is None:
            predicted, kind = model.fit.responses(rows.T), "Fitted"
        if rows.weights is not None:
            predicted = np.where(rows.weights[:, None] > 0, predicted, np.nan)
        return cls(rows.Y, predicted, rows.weights, rows.t2, rows.q, marked, "Suspect", kind)

    @classmethod
    def _evaluated(cls, evaluation: Evaluation) -> "Rows":
        t2, q, marked = None, None, {}
        if found := evaluation.diagnosis:
            t2, q, flagged = found.t2, found.q, np.flatnonzero(found.flagged)
            far = np.maximum(t2 / (found.t2_limit or np.inf), q / (found.q_limit or np.inf))
            marked = {row: str(evaluation.ids[row]) for row in flagged[np.argsort(-far[flagged])]}
        observed, predicted = evaluation.observed, evaluation.predicted
        return cls(
            observed, predicted, None, t2, q, marked, "Flagged", "Predicted", evaluation.level
        )

    @property
    def held(self) -> Array:
        """Which rows have a prediction."""
        return ~np.isnan(self.predicted[:, 0])

    def for_classes(self) -> tuple[Array, Array, Array | None]:
        """The true class, the fitted values and the weight of each row that has a prediction."""
        held = self.held
        weights = None if self.weights is None else self.weights[held]
        return self.observed[held].argmax(axis=1), self.predicted[held], weights


def typical_margins(model: Model, level: float = LEVEL) -> Array:
    """Half the prediction interval, (q,), of a sample of average leverage, whose T2 is A."""
    return model.margins(model.diagnose(np.array([[model.fit.size, 0.0]])), level)[0]
