"""PLS regression."""

from dataclasses import replace
from typing import Any, Self

from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from plsframe.columns import align
from plsframe.errors import InputError
from plsframe.estimators import inputs
from plsframe.estimators.base import BasePLS
from plsframe.limits import LEVEL
from plsframe.model import Names
from plsframe.protocols import Array


class PLS(MultiOutputMixin, RegressorMixin, BasePLS):
    """Partial least squares regression, for one response or several.

    Parameters
    ----------
    n_components : int or None
        None lets cross-validation choose. A fit stops early at the rank of the data.
    solver, deflation, selector : str or instance
        A registered name, a name with options (``"sparse:keep=20"``) or an instance.
        ``deflation=None`` is the solver's own default.
    max_components : int
        The most that cross-validation tries.
    cv : int, str, labels, (train, test) pairs, splitter or None
        A number of shuffled folds, "loo", "blocks:10", "interleaved:7", "stratified:10",
        "repeated:10x5", "forward:5" or "auto". None is "auto", except that a fit with a fixed
        count then skips cross-validation.
    center : bool
        False fits through the origin.
    scale : True, "x", "pareto", False or "auto"
        True standardises X and Y; "x" and "pareto" scale X only. "auto" leaves a spectrum
        unscaled and standardises anything else.
    preprocess : list of str or instances
        Steps for the rows of X, such as ``["snv", "savgol:window=15,deriv=2"]``.
    orthogonal : int
        OPLS: one predictive component, and this many orthogonal ones.
    random_state : int
        Seeds the folds, permutations and draws.
    n_jobs : int or None
        The most threads to use. None allows as many as BLAS has.

    Examples
    --------
    >>> X, y = [[1, 2], [2, 1], [3, 5], [4, 3]], [9, 8, 22, 18]
    >>> PLS(2).fit(X, y).coef_.round(9)
    array([[2., 3.]])
    """

    def predict(self, X: Any, n_components: int | None = None) -> Array:
        """Predictions, shaped as y was; with `n_components`, those of that many components."""
        return self._shaped(self._model.predict(self._aligned(X), n_components))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2, averaged over the responses."""
        from sklearn.metrics import r2_score

        predicted, y = inputs.computed(self.predict(X), y)
        Y, _ = self._targets(y, len(predicted), self._model.names)
        return r2_score(Y, predicted, sample_weight=sample_weight)

    def predict_interval(self, X: Any, level: float = LEVEL) -> tuple[Array, Array]:
        """The lower and upper ends of each prediction's interval."""
        model, X = self._model, self._aligned(X)
        margins = self._shaped(model.margins(model.diagnose(model.distances(X)), level))
        predicted = self._shaped(model.predict(X))
        return predicted - margins, predicted + margins

    @available_if(BasePLS._has_fixed_count)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add a batch of rows. Batches of any sizes give the model of one `fit`."""
        return self._partial_fit(X, y, sample_weight, None)

    def _shaped(self, Y: Array) -> Array:
        return Y[:, 0] if self.model_.names.flat else Y

    def _targets(self, y: Any, n: int, known: Names | None = None) -> tuple[Array, Names]:
        Y, flat = inputs.responses(y, n, type(self).__name__)
        names = inputs.column_names(y)
        if known is None:
            return Y, Names(responses=names, flat=flat)
        if known.responses and names and not flat:
            Y = Y.take(align(known.responses, names), axis=1)
        if Y.shape[1] != (q := len(self._model.path.y_mean)):
            raise InputError(f"y has {Y.shape[1]} columns, but the model has {q} responses")
        return Y, replace(known)
