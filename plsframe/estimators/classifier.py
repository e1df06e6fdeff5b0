"""PLS discriminant analysis."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from plsframe.calibration import one_hot
from plsframe.errors import BadRow, InputError
from plsframe.estimators import inputs
from plsframe.estimators.base import BasePLS
from plsframe.model import Names
from plsframe.protocols import Array
from plsframe.validation.schemes import labels_in


class PLSDA(ClassifierMixin, BasePLS):
    """Fits one 0/1 column a class, and predicts the largest. The parameters are those of `PLS`.

    Folds are stratified by class. The fitted values are not probabilities.
    """

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        assert self._model.names.classes is not None
        return self._model.names.classes

    def predict(self, X: Any, n_components: int | None = None) -> Array:
        """Each row's label."""
        return self._model.labels(self._model.predict(self._aligned(X), n_components))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that get their own label."""
        from sklearn.metrics import accuracy_score

        predicted, y = inputs.computed(self.predict(X), y)
        return accuracy_score(y, predicted, sample_weight=sample_weight)

    def decision_function(self, X: Any) -> Array:
        """The fitted values, (n, classes); for two classes, the second's less the first's."""
        values = self._model.predict(self._aligned(X))
        return values[:, 1] - values[:, 0] if values.shape[1] == 2 else values

    @available_if(BasePLS._has_fixed_count)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows. The first call must list all the `classes`."""
        if classes is None and not hasattr(self, "model_"):
            raise InputError("the first call to partial_fit must list all the classes")
        known = Names(classes=self.classes_ if classes is None else np.unique(classes))
        return self._partial_fit(X, y, sample_weight, known)

    def _targets(self, y: Any, n: int, known: Names | None = None) -> tuple[Array, Names]:
        inputs.require_y(y, type(self).__name__)
        plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubU"
        labels = y if plain else _labels(y)
        inputs.require_rows("y", labels, n)
        classes, Y = one_hot(labels, known.classes if known else None)
        return Y, Names(responses=inputs.column_names(y), classes=classes)


def _labels(y: Any) -> Array:
    """A vector of labels, none of them missing. NumPy would turn a list's NaN into "nan"."""
    values = y.to_numpy() if hasattr(y, "to_numpy") else y
    labels = column_or_1d(np.asarray(values), warn=True)
    given = labels if isinstance(values, np.ndarray) else np.array(values, dtype=object).ravel()
    labels_in(np.array(values.tolist(), dtype=object) if np.ma.is_masked(values) else given, "y")
    if given.dtype == object:
        for row, label in enumerate(given.tolist()):
            if isinstance(label, str) != isinstance(given[0], str):
                raise BadRow(row, f"y mixes text and numbers: {given[0]!r} and {label!r}")
    if labels.dtype == object and type(y) is not np.ndarray:
        labels = labels if isinstance(labels[0], str) else np.array(labels.tolist())
    check_classification_targets(labels)
    return labels
