"""The records that validation and diagnosis give. A model holds them, and saves them."""

from dataclasses import dataclass, field

from plsframe.protocols import Array


@dataclass
class CrossValidation:
    """Row a of each array is the model with a components; row 0 predicts the training mean."""

    press: Array  # (A + 1, q) the weighted sum of squared residuals
    rmse: Array  # (A + 1, q)
    q2: Array  # (A + 1, q)
    predictions: Array | None  # (A + 1, n, q), NaN in rows never held out; lazy on Dask
    scheme: str  # the folds, in words
    notes: list[str] = field(default_factory=list)


@dataclass
class Samples:
    """The training rows. The last three are out of fold, at the chosen number of components."""

    Y: Array  # (n, q)
    T: Array  # (n, A) the scores
    weights: Array | None = None
    ids: Array | None = None
    predicted: Array | None = None  # (n, q)
    t2: Array | None = None
    q: Array | None = None
    rows: Array | None = None  # where only some are kept, their places among all


@dataclass
class Suspect:
    """A training row that is far from the others."""

    row: int  # in `Samples`
    name: str
    reasons: list[str]  # of "residual", "q" and "t2"
    detail: str  # in words
    variables: list[str]  # the predictors that contribute most


@dataclass
class Diagnosis:
    """How far new rows lie from what the model has seen."""

    t2: Array  # (n,) within the components' plane
    q: Array  # (n,) off it
    leverage: Array  # (n,)
    t2_limit: float
    q_limit: float
    flagged: Array  # (n,) the two tests together raise 1 - level false alarms


@dataclass
class Intervals:
    """The uncertainty of the coefficients. Each array is (q, p), in the units of `coef_`."""

    se: Array
    lower: Array
    upper: Array
    p_value: Array
    level: float
    fits: int  # folds or draws


@dataclass
class PermutationTest:
    """The cross-validated Q2 against what it is when Y is shuffled."""

    score: float
    null_scores: Array
    p_value: float


@dataclass
class ClassFigures:
    """How well classes are told apart."""

    n: int
    confusion: Array  # (classes, classes); a row is a true class
    accuracy: float
    balanced_accuracy: float  # the mean over the classes present of the share found
    auc: float  # the mean over the classes present of each against the rest
