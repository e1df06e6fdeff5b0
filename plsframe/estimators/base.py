"""What `PLS` and `PLSDA` share."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError

from plsframe import incremental, registry
from plsframe.calibration import calibrate
from plsframe.diagnostics import importance, structure
from plsframe.engine.problem import Data
from plsframe.errors import PLSFrameError
from plsframe.estimators import inputs
from plsframe.limits import LEVEL
from plsframe.model import Model, Names
from plsframe.protocols import Array
from plsframe.recipe import Recipe, Training
from plsframe.results import Diagnosis, Samples


def _fitted(get: Callable[["BasePLS"], Any], doc: str) -> Any:
    """A fitted attribute. It is worked out anew when asked for, and is absent where it is None."""

    def getter(self: "BasePLS") -> Any:
        if (value := get(self)) is None:
            raise AttributeError(f"this model does not have that attribute ({doc})")
        return np.copy(value) if isinstance(value, np.ndarray) else value

    return property(getter, doc=doc)


class BasePLS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The parameters are described under `PLS`."""

    model_: Model
    __metadata_request__fit: ClassVar = {"groups": True}  # or its own folds would split them

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: Any = "eigen",
        deflation: Any = None,
        selector: Any = "one-sigma",
        max_components: int = 20,
        cv: Any = None,
        center: bool = True,
        scale: bool | str = True,
        preprocess: Any = None,
        orthogonal: int = 0,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.deflation = deflation
        self.selector = selector
        self.max_components = max_components
        self.cv = cv
        self.center = center
        self.scale = scale
        self.preprocess = preprocess
        self.orthogonal = orthogonal
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to X (n, p). Weights are frequencies; the rows of a group stay in one fold."""
        training, recipe = self._training(X, y, sample_weight, groups), self._recipe()
        training.ids = inputs.row_names(X) if recipe.validated else None
        self.model_ = calibrate(training.with_frequencies(), recipe)
        self._seen: incremental.Seen | None = None
        return self

    def transform(self, X: Any, y: Any = None) -> Any:
        """The scores, (n, A); with y, those of X and of y. 0 components give a column of zeros."""
        view = self._view
        T = self._model.scores(self._aligned(X))
        T = T @ view.mixing if T.shape[1] else T
        if y is not None:
            T, y = inputs.computed(T, y)
            return T, structure.y_scores(
                view.fit, self._targets(y, len(T), self._model.names)[0], T
            )
        return T if T.shape[1] else T.sum(axis=1, keepdims=True)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`."""
        names = None if input_features is None else list(map(str, input_features))
        return super().get_feature_names_out(names)

    def diagnose(self, X: Any, level: float = LEVEL) -> Diagnosis:
        """Each row's T2, Q and leverage, their limits, and whether it lies outside the model."""
        return self._model.diagnose(self._model.distances(self._aligned(X)), level)

    def contributions(self, X: Any) -> tuple[Array, Array]:
        """Each predictor's part in each row's T2 and in its Q, both (n, p)."""
        fit = self._model.fit
        parts = self._model.by_blocks(
            self._aligned(X),
            lambda X: np.stack(importance.contributions(fit, X), axis=1),
            (2, len(fit.x_mean)),
        )
        return parts[:, 0], parts[:, 1]

    def equation(self) -> str:
        """Each response in terms of the (preprocessed) predictors, in their own units."""
        from plsframe.summary import equation

        return equation(self._model)

    def summary(self) -> str:
        """What the command line prints: the cross-validation table, the choice and the suspects."""
        from plsframe.summary import summary

        return summary(self._model)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the calibration as one self-contained HTML file."""
        from plsframe.report import write_report

        write_report(self._model, path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file for `plsframe.load` or the command line. It holds no pickle."""
        from plsframe.files.model_file import write_model

        write_model(self._model, path)

    n_components_ = _fitted(lambda self: self._model.n_components, "the components in use")
    n_features_in_ = _fitted(lambda self: len(self._model.path.x_mean), "p")
    feature_names_in_ = _fitted(
        lambda self: (names := self._model.names.columns) and np.array(names, dtype=object),
        "the names of X's columns, if it had any",
    )
    coef_ = _fitted(lambda self: self._model.equation[0], "(q, p), in the original units")
    intercept_ = _fitted(lambda self: self._model.equation[1], "(q,), in the original units")
    x_weights_ = _fitted(lambda self: self._view.fit.W.T, "(p, A)")
    x_loadings_ = _fitted(lambda self: self._view.fit.P.T, "(p, A)")
    x_rotations_ = _fitted(lambda self: self._view.fit.R.T, "(p, A)")
    x_scores_ = _fitted(
        lambda self: (rows := self._samples) and rows.T @ self._view.mixing,
        "(n, A), unless only moments were kept",
    )
    y_weights_ = _fitted(
        lambda self: (fit.y_side.weights if (fit := self._view.fit).y_side else fit.C).T, "(q, A)"
    )
    y_loadings_ = _fitted(
        lambda self: (fit.y_side.loadings if (fit := self._view.fit).y_side else fit.C).T, "(q, A)"
    )
    y_scores_ = _fitted(
        lambda self: (
            (rows := self._samples) and structure.y_scores(self._view.fit, rows.Y, self.x_scores_)
        ),
        "(n, A), unless only moments were kept",
    )
    orthogonal_scores_ = _fitted(
        lambda self: self.x_scores_[:, 1:] if self._model.options["orthogonal"] else None,
        "(n, k), for OPLS",
    )
    x_explained_variance_ratio_ = _fitted(lambda self: self._view.fit.x_explained, "(A,)")
    y_explained_variance_ratio_ = _fitted(lambda self: self._view.fit.y_explained, "(A,)")
    vip_ = _fitted(lambda self: importance.vip(self._model.fit), "(p,)")
    selectivity_ratio_ = _fitted(
        lambda self: importance.selectivity_ratio(self._model.fit), "(q, p)"
    )
    cv_results_ = _fitted(lambda self: self._model.validation, "after cross-validation")
    jackknife_ = _fitted(lambda self: self._model.jackknife, "after k-fold cross-validation")
    suspects_ = _fitted(
        lambda self: self._model.limits and self._model.suspects, "after cross-validation"
    )
    notes_ = _fitted(lambda self: self._model.notes, "what the fit has to say")
    _n_features_out = _fitted(lambda self: max(self._model.n_components, 1), "of transform")

    @property
    def _model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet: call fit first.") from None

    @property
    def _view(self) -> structure.View:
        return structure.view(self._model.fit, self._model.options["orthogonal"])

    @property
    def _samples(self) -> Samples | None:
        """The training rows, if all were kept."""
        samples = self._model.samples
        return samples if samples and samples.rows is None else None

    def _aligned(self, X: Any) -> Any:
        """New X as the model takes it: an array, or else a Matrix."""
        X = inputs.aligned(X, self._model, type(self).__name__)
        return X if type(X) is np.ndarray else inputs.matrix(X)

    def _recipe(self) -> Recipe:
        return Recipe(
            self.n_components, self.solver, self.deflation, self.selector, self.max_components,
            self.cv, self.center, self.scale, self.preprocess, self.orthogonal, self.random_state,
            self.n_jobs,
        )  # fmt: skip

    def _targets(self, y: Any, n: int, known: Names | None = None) -> tuple[Array, Names]:
        """Y (n, q), and its names. `known` are those of earlier rows, which y must agree with."""
        raise NotImplementedError

    def _training(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        known: Names | None = None,
        first: bool = True,
    ) -> Training:
        columns = inputs.column_names(X)
        if inputs.is_lazy(X):
            X, y = inputs.sized(X, y, self._recipe(), isinstance(self, ClassifierMixin))
        matrix = inputs.matrix(X)
        n = matrix.shape[0]
        Y, names = self._targets(y, n, known)
        names.columns = columns
        data = Data(matrix, Y, inputs.frequencies(sample_weight, n, first), names.columns)
        return Training(data, names, inputs.group_labels(groups, n))

    def _has_fixed_count(self) -> bool:
        return self.n_components is not None or bool(self.orthogonal)

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, known: Names | None) -> Self:
        seen = getattr(self, "_seen", None)
        if hasattr(self, "model_"):
            X = inputs.aligned(X, self.model_, type(self).__name__)
            known = self.model_.names if seen else known
            if not seen:
                message = "partial_fit cannot add to a model from fit or load, so it starts afresh"
                warnings.warn(message, stacklevel=3)
        batch = self._training(X, y, sample_weight, None, known, not seen)
        if hasattr(self, "model_"):
            batch.names = replace(batch.names, columns=self.model_.names.columns)
        self._seen, self.model_ = incremental.update(seen, batch, self._recipe())
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(PLSFrameError):  # bad parameters are for `fit` to report
            solver = registry.resolve("solver", self.solver).instance
            tags.input_tags.allow_nan = getattr(solver, "accepts_missing", False)
            tags.input_tags.sparse = not self._recipe().needing_all_rows()
        return tags
