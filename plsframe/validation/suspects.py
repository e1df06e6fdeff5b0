"""Names the training rows that deserve a second look. None is ever removed unasked."""

from dataclasses import dataclass, replace

import numpy as np

from plsframe.diagnostics.importance import contributions
from plsframe.limits import Spread
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.results import Suspect
from plsframe.validation.crossval import Validation
from plsframe.validation.out_of_fold import OutOfFold

FALSE_ALARMS = 0.01  # of each test, over all the rows together
MOST = 50  # suspects that are named


@dataclass
class Screening:
    """Each row's out-of-fold values as multiples of their limits, which few normal rows reach."""

    validation: Validation
    found: OutOfFold
    count: int
    ratios: Array  # (n, 2 + q): T2, Q and each response's squared residual
    distorting: Array  # (n,) rows so far out that they may be hiding others

    @classmethod
    def of(cls, validation: Validation, found: OutOfFold, count: int, classes: bool) -> "Screening":
        data = validation.data.loaded()
        weights = data.frequencies() * (validation.times > 0)
        used = weights > 0
        alpha = FALSE_ALARMS / used.sum()
        squares = ((data.Y - found.predicted) / validation.errors.unit) ** 2
        squares = squares[:, :0] if classes else squares
        limits = [found.limits.t2.limit(alpha), found.limits.q.limit(alpha)]
        for column in squares.T:
            spread = Spread.of(column[used], weights[used], 1e-20)
            limits.append(spread.limit(alpha / squares.shape[1]))
        values = np.nan_to_num(np.column_stack([found.t2, found.q, squares]))
        ratios = values / np.maximum(limits, 1e-300) * used[:, None]
        weighty = weights @ (values * (ratios > 1)) > 0.3 * (weights @ values)
        return cls(validation, found, count, ratios, (ratios[:, weighty] > 1).any(axis=1))

    def without_distorting(self) -> Validation | None:
        """The same cross-validation with those rows given no weight, if there are any."""
        old = self.validation
        weights = old.data.frequencies() * ~self.distorting
        if not self.distorting.any() or old.data.X.chunked:
            return None
        if min(np.count_nonzero(np.bincount(f.fold, weights)) for f in old.scheme.rounds) < 3:
            return None
        if not all(folds.by_fold and folds.trains is None for folds in old.scheme.rounds):
            return None
        return Validation(replace(old.data, weights=weights), old.method, old.scheme, old.A, True)

    def suspects(self, model: Model, ids: Array | None) -> list[Suspect]:
        """The worst first."""
        worst = self.ratios.max(axis=1)
        rows = np.flatnonzero(worst > 1)
        rows = rows[np.argsort(-worst[rows])][:MOST]
        variables = self._variables(np.sort(rows), model.columns) if len(rows) else {}
        return [self._describe(row, model, ids, variables.get(row, [])) for row in rows.tolist()]

    def _describe(self, row: int, model: Model, ids: Array | None, variables: list[str]) -> Suspect:
        t2, q, *residuals = self.ratios[row]
        reasons, clauses = [], []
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

    def _variables(self, rows: Array, columns: list[str]) -> dict[int, list[str]]:
        """The three predictors that put each row furthest from the fit that left it out."""
        rows = rows[self.ratios[rows, :2].max(axis=1) > 1]
        if not len(rows):
            return {}
        X, variables = self.validation.data.X.take(rows), {}
        for folds, fits in self.validation.fold_fits(self.count):
            for x, row in zip(X, rows, strict=True):
                if fit := fits.get(folds.fold[row]):
                    parts = contributions(fit, x[None])[int(self.ratios[row, 1] > 1)][0]
                    variables[row] = [columns[j] for j in np.argsort(-parts)[:3]]
        return variables
