"""The cross-validated elastic net as scikit-learn estimators."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers.errors import InputError, listing
from helpers.models.folds import stratified_folds
from helpers.models.kernels.concordance import concordance
from helpers.models.net import best_of, check_rule, cross_validate_grid
from helpers.models.response import feature_matrix, survival_fields


class _NetCV(BaseEstimator):
    def __init__(
        self,
        cv: Any,
        *,
        l1_ratio: float | Sequence[float],
        rule: str,
        penalty_factor: ArrayLike | None,
        early_stop: bool,
        random_state: int | None,
    ) -> None:
        self.cv = cv
        self.l1_ratio = l1_ratio
        self.rule = rule
        self.penalty_factor = penalty_factor
        self.early_stop = early_stop
        self.random_state = random_state

    def _folds(self, X: np.ndarray, event: np.ndarray, most: int) -> np.ndarray:
        if isinstance(self.cv, Integral):
            rng = np.random.default_rng(self.random_state)
            return stratified_folds(event, min(int(self.cv), most), rng)
        tests = [test for _, test in check_cv(self.cv).split(X, event)]
        folds = np.full(len(X), -1)
        for fold, test in enumerate(tests):
            folds[test] = fold
        if sum(map(len, tests)) != len(X) or folds.min() < 0:
            raise InputError("`cv` must hold out each patient exactly once, as KFold does.")
        return folds

    def _fit(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray, ties: str = "efron"
    ) -> tuple[np.ndarray, float]:
        rule = check_rule(self.rule)
        curves = cross_validate_grid(
            X,
            y,
            l1_ratios=np.atleast_1d(self.l1_ratio),
            folds=folds,
            ties=ties,
            penalty_factor=self.penalty_factor,
            early_stop=self.early_stop,
        )
        best = best_of(curves)
        self.folds_, self.l1_ratio_ = folds, best.l1_ratio
        self.lambdas_, self.cv_mean_, self.cv_se_ = best.lambdas, best.cv_mean, best.cv_se
        self.lambda_ = float(best.lambdas[best.index(rule)])
        self.converged_ = all(curve.converged for curve in curves)
        if not self.converged_:
            warnings.warn(
                "Some fits on the path did not converge. Look for extreme values in the features.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return best.coef(rule), best.intercept(rule)

    def _features(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)


class LogisticNetCV(ClassifierMixin, _NetCV):
    """Elastic-net logistic regression, with its penalty chosen by cross-validated deviance.

    Features are standardised within each training set, and the path is glmnet's, of 100 steps.

    Parameters
    ----------
    cv
        The number of stratified folds, or a splitter that holds out each patient once.
    l1_ratio
        From 0 (ridge) to 1 (lasso). Given several, the one with the least deviance is chosen.
    rule
        "min" for the penalty with the least deviance, or "1se" for the largest within one
        standard error of it.
    penalty_factor
        A relative penalty for each feature; 0 leaves a feature unpenalised.
    early_stop
        End the path of a large table once the cross-validation curve has clearly turned.
    random_state
        Seeds the folds.

    Attributes
    ----------
    coef_, intercept_
        Of shapes (1, features) and (1,), on the features' own scale, for `classes_[1]`.
    lambda_, l1_ratio_
        The chosen penalty.
    lambdas_, cv_mean_, cv_se_
        The cross-validation curve at `l1_ratio_`.
    folds_, converged_
        Each patient's fold, and whether every fit met its KKT conditions.
    """

    def __init__(
        self,
        cv: Any = 10,
        *,
        l1_ratio: float | Sequence[float] = 1.0,
        rule: str = "min",
        penalty_factor: ArrayLike | None = None,
        early_stop: bool = False,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            cv,
            l1_ratio=l1_ratio,
            rule=rule,
            penalty_factor=penalty_factor,
            early_stop=early_stop,
            random_state=random_state,
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to patients by features, and an outcome with two classes."""
        features, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        classes, event, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if len(classes) > 2:
            raise InputError(
                f"Only binary classification is supported. The outcome holds {listing(classes)}: "
                "merge them into two classes."
            )
        if len(classes) < 2 or counts.min() < 2:
            raise InputError(
                f"At most one class of {listing(classes)} has 2 patients or more. "
                "Cross-validation needs at least 2 patients in each of two classes."
            )
        coef, intercept = self._fit(features, event, self._folds(features, event, len(event)))
        self.classes_, self.coef_, self.intercept_ = classes, coef[None], np.array([intercept])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log odds of `classes_[1]`."""
        return self._features(X) @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each of `classes_`."""
        log_odds = self.decision_function(X)
        return expit(np.column_stack([-log_odds, log_odds]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The more probable class."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class CoxNetCV(_NetCV):
    """Elastic-net Cox regression, with its penalty chosen by cross-validated partial likelihood.

    The outcome is a record array with the fields `event` and `time`. `ties` is "efron" or
    "breslow". The other parameters and the attributes are those of `LogisticNetCV`, but `coef_` has
    shape (features,) and there is no intercept. With fewer events than `cv`, there is one fold for
    each event.
    """

    def __init__(
        self,
        cv: Any = 3,
        *,
        l1_ratio: float | Sequence[float] = 1.0,
        rule: str = "min",
        ties: str = "efron",
        penalty_factor: ArrayLike | None = None,
        early_stop: bool = False,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            cv,
            l1_ratio=l1_ratio,
            rule=rule,
            penalty_factor=penalty_factor,
            early_stop=early_stop,
            random_state=random_state,
        )
        self.ties = ties

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to patients by features, and their follow-up."""
        event, _ = survival_fields(y)
        features = feature_matrix(validate_data(self, X, dtype=float), len(event))
        n_events = int(event.sum())
        if n_events < 2:
            raise InputError(
                f"{n_events} of the {len(event)} patients had the event. Cross-validation needs "
                "at least 2: check that `event` is true for the event, and false if censored."
            )
        folds = self._folds(features, event, n_events)
        self.coef_, _ = self._fit(features, np.asarray(y), folds, self.ties)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The log relative hazard: a higher score is a higher risk."""
        return self._features(X) @ self.coef_

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C."""
        event, time = survival_fields(y)
        return concordance(time, event, self.predict(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
