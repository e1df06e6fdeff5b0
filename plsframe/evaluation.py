"""A model's predictions for new samples, and how they compare with reference values."""

from dataclasses import dataclass

import numpy as np

from plsframe.diagnostics.figures import (
    ClassFigures,
    RegressionFigures,
    class_figures,
    regression_figures,
)
from plsframe.errors import BadRow
from plsframe.limits import LEVEL
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.results import Diagnosis


@dataclass
class Predictions:
    """Only a cross-validated model gives a diagnosis and, unless it is a classifier, margins."""

    ids: Array
    predicted: Array  # (n, q); for a classifier, the fitted 0/1 columns
    margins: Array | None  # (n, q) half the width of each interval
    diagnosis: Diagnosis | None

    @classmethod
    def of(cls, model: Model, ids: Array, values: Array, level: float = LEVEL) -> "Predictions":
        """From what `measure` gave for these samples."""
        q = len(model.targets)
        if model.limits is None:
            return cls(ids, values, None, None)
        diagnosis = model.diagnose(values[:, q:], level)
        margins = model.margins(diagnosis, level) if model.names.classes is None else None
        return cls(ids, values[:, :q], margins, diagnosis)


def measure(model: Model, X: Array) -> Array:
    """Each row's predictions, followed by its T2 and Q where the model has limits."""
    predicted = model.predict(X)
    return predicted if model.limits is None else np.hstack([predicted, model.distances(X)])


@dataclass
class Evaluation(Predictions):
    """Predictions of a test set."""

    observed: Array  # (n, q); for a classifier, a 0/1 column for each class
    level: float = LEVEL  # of the margins and limits
    source: str = ""  # the test set's name

    @property
    def figures(self) -> RegressionFigures:
        """Of a regression."""
        return regression_figures(self.observed, self.predicted, self.margins)

    @property
    def class_figures(self) -> ClassFigures:
        """Of a classifier."""
        return class_figures(self.observed.argmax(axis=1), self.predicted)


def observed_classes(model: Model, labels: Array) -> Array:
    """The 0/1 columns of labels read as text."""
    Y = labels[:, None] == np.array(model.targets)
    if not (known := Y.any(axis=1)).all():
        row, classes = int(known.argmin()), ", ".join(model.targets)
        raise BadRow(row, f"the class '{labels[row]}' is none of the model's ({classes})")
    return Y.astype(float)
