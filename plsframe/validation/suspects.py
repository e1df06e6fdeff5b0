"""Names the training rows that deserve a second look. None is ever removed unasked."""

from dataclasses import dataclass, replace

import numpy as np

from plsframe.diagnostics.figures import class_figures
from plsframe.diagnostics.importance import contributions
from plsframe.engine.matrix import Matrix
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.results import Samples, Suspect
from plsframe.validation.crossval import Validation
from plsframe.validation.out_of_fold import OutOfFold, spread

FALSE_ALARMS = 0.01  # of each test, over all the rows together
MARGIN = 3  # on the limit of Q at full depth, where real spectra have long tails
MOST = 50  # suspects that are named
KEPT = 50_000  # rows of chunked data that a model keeps, besides its suspects


@dataclass
class Screening:
    """Rows' out-of-fold values as multiples of their limits, which few normal rows reach."""

    validation: Validation
    found: OutOfFold
    count: int
    ratios: dict[int, Array]  # of the worst rows: T2, Q, Q at full depth, and squared residuals
    distorting: Array  # (n,) rows so far out that they may be hiding others

    @classmethod
    def of(cls, validation: Validation, found: OutOfFold, count: int, classes: bool) -> "Screening":
        data = validation.data.loaded()
        used, q = validation.used(), 0 if classes else data.Y.shape[1]
        alpha = FALSE_ALARMS / used.sum()
        squares = data.Y[:, :q] - found.predicted[:, :q]
        squares /= validation.errors.unit[:q]
        squares *= squares
        # A few components leave so much of X that a spike or a glitch can hide in Q.
        deepest = validation.path.size
        deep = found if data.X.storage or deepest == count else OutOfFold.of(validation, deepest)
        limits = [found.limits.t2.limit(alpha), found.limits.q.limit(alpha)]
        limits.append(MARGIN * deep.limits.q.limit(alpha))
        limits += [spread(each, data.weights, used, 1e-20).limit(alpha / q) for each in squares.T]

        columns, cutoffs = [found.t2, found.q, deep.q, *squares.T], np.maximum(limits, 1e-300)
        far, distorting = np.zeros((2, len(used)), dtype=bool)
        for values, cutoff in zip(columns, cutoffs, strict=True):
            over = (values > cutoff) & used
            far |= over
            weighted = values if data.weights is None else values * data.weights
            if weighted[over].sum() > 0.3 * weighted.sum(where=used):
                distorting |= over
        rows = np.flatnonzero(far)
        ratios = np.column_stack([values[rows] for values in columns]) / cutoffs
        worst = np.argsort(-ratios.max(axis=1))[:MOST]
        named = dict(zip(rows[worst].tolist(), ratios[worst], strict=True))
        return cls(validation, found, count, named, distorting)

    def without_distorting(self) -> Validation | None:
        """The same cross-validation with those rows given no weight, if there are any."""
        if not self.distorting.any():
            return None
        old = self.validation
        weights = old.data.frequencies() * ~self.distorting
        if min(np.count_nonzero(np.bincount(f.fold, weights)) for f in old.scheme.rounds) < 3:
            return None
        if not all(folds.by_fold and folds.trains is None for folds in old.scheme.rounds):
            return None
        return Validation(replace(old.data, weights=weights), old.method, old.scheme, old.A, True)

    def suspects(self, model: Model, ids: Array | None) -> list[Suspect]:
        """The worst first."""
        variables = self._variables(model.columns) if self.ratios else {}
        return [self._describe(row, model, ids, variables.get(row, [])) for row in self.ratios]

    def _describe(self, row: int, model: Model, ids: Array | None, variables: list[str]) -> Suspect:
        t2, shallow, deep, *residuals = self.ratios[row]
        q, reasons, clauses = max(shallow, deep), [], []
        if q > 1 or t2 > 1:
            reasons = ["q"] * int(q > 1) + ["t2"] * int(t2 > 1)
            trouble = "are unlike the other samples' (Q)" if q > 1 else "are extreme (T2)"
            clauses.append(f"its predictors {trouble}, most at {', '.join(variables)}")
        if residuals and max(residuals) > 1:
            k = int(np.argmax(residuals))
            observed, predicted = (
                self.validation.data.loaded().Y[row, k],
                self.found.predicted[row, k],
            )
            reasons.append("residual")
            clauses.append(
                f"{model.targets[k]} is {observed:.4g}, but the other samples predict "
                f"{predicted:.4g}"
            )
        name = f"row {row}" if ids is None else str(ids[row])
        return Suspect(row, name, reasons, "; ".join(clauses), variables)

    def _variables(self, columns: list[str]) -> dict[int, list[str]]:
        """The three predictors that put each row furthest from the fit that left it out."""
        rows = np.sort([row for row, ratios in self.ratios.items() if ratios[:3].max() > 1])
        if not len(rows):
            return {}
        X, variables = self.validation.data.X.take(rows), {}
        for folds, fits in self.validation.fold_fits(self.validation.path.size):
            for x, row in zip(X, rows, strict=True):
                if fit := fits.get(folds.fold[row]):
                    _, shallow, deep = self.ratios[row][:3] > 1
                    fit = fit if deep and not shallow else fit.head(self.count)
                    parts = contributions(fit, x[None])[int(shallow or deep)][0]
                    variables[row] = [columns[j] for j in np.argsort(-parts)[:3]]
        return variables


def too_many(X: Matrix) -> bool:
    """Whether a model keeps only some of these rows."""
    return X.chunked and X.shape[0] > KEPT


def keep_some(model: Model, validation: Validation, found: OutOfFold, ids: Array | None) -> None:
    """Give the model evenly spaced training rows and its suspects, and figures from all rows."""
    data, n = validation.data.loaded(), len(found.t2)
    even = np.linspace(0, n - 1, KEPT).round()
    rows = np.union1d(even, [suspect.row for suspect in model.suspects]).astype(np.intp)
    weights, names = (None if values is None else values[rows] for values in (data.weights, ids))
    T, out_of_fold = data.X.subset(rows).scores(model.fit), (found.predicted, found.t2, found.q)
    predicted, t2, q = (values[rows] for values in out_of_fold)
    model.samples = Samples(data.Y[rows], T, weights, names, predicted, t2, q, rows)
    model.suspects = [replace(s, row=int(rows.searchsorted(s.row))) for s in model.suspects]
    model.notes.append(
        f"Plots and exported scores show {KEPT:,} evenly spaced rows of the {n:,}, and the "
        "suspects. Errors and limits come from all rows."
    )
    if model.names.classes is not None:
        held = slice(None) if validation.times.all() else validation.times > 0
        weights = None if data.weights is None else data.weights[held]
        truth = data.Y.argmax(axis=1)[held]
        model.class_figures = class_figures(truth, found.predicted[held], weights)
