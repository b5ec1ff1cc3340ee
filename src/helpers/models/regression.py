"""Plain logistic regression, for a few terms."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from helpers.cohorts.outcomes import Binary
from helpers.models.recipe import Learned, Step, Training
from helpers.models.steps import complete_values
from helpers.models.transforms import Linear

#: Newton's method needs under ten steps where a maximum exists, and never settles where none does.
_PLAIN_STEPS, _FIRTH_STEPS = 20, 500
_TOLERANCE = 1e-9
#: The longest step in a standardised coefficient.
_LONGEST_STEP = 5.0


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """A term that is constant, or follows from earlier ones, has no weight and a NaN error."""

    intercept: float
    coefficients: np.ndarray
    errors: np.ndarray
    #: The terms separate the outcomes, so the fit is Firth's penalised one.
    separated: bool
    converged: bool


def fit_logistic(values: np.ndarray, event: np.ndarray) -> LogisticFit:
    """Maximum likelihood or, where it has no finite maximum, Firth's (Biometrika 1993;80:27)."""
    centres, spreads = values.mean(axis=0), values.std(axis=0)
    terms = np.flatnonzero(np.ptp(values, axis=0) > 0)
    standard = (values[:, terms] - centres[terms]) / spreads[terms]
    free = _independent(standard)
    terms, design = terms[free], np.column_stack([np.ones(len(event)), standard[:, free]])

    weights, covariance, converged = _newton(design, event, firth=False)
    if separated := not converged:
        weights, covariance, converged = _newton(design, event, firth=True)
    coefficients, errors = np.zeros(len(centres)), np.full(len(centres), np.nan)
    coefficients[terms] = weights[1:] / spreads[terms]
    errors[terms] = np.sqrt(covariance.diagonal()[1:]) / spreads[terms]
    intercept = float(weights[0] - centres @ coefficients)
    return LogisticFit(intercept, coefficients, errors, separated, converged)


def _independent(standard: np.ndarray) -> list[int]:
    """The columns that are no combination of earlier ones."""
    residuals, kept = standard.T.copy(), []
    for position, column in enumerate(residuals):
        if (size := column @ column) > 1e-10 * len(column):
            kept.append(position)
            later = residuals[position + 1 :]
            later -= np.outer(later @ column / size, column)
    return kept


def _newton(
    design: np.ndarray, event: np.ndarray, *, firth: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    weights, covariance = np.zeros(design.shape[1]), np.eye(design.shape[1])
    for _ in range(_FIRTH_STEPS if firth else _PLAIN_STEPS):
        risk = expit(design @ weights)
        weighted = design.T * (risk * (1 - risk))
        try:
            covariance = np.linalg.inv(weighted @ design)
        except np.linalg.LinAlgError:
            break
        if firth:
            # Each patient counts as themselves plus half their leverage of either outcome.
            leverage = ((covariance @ weighted) * design.T).sum(axis=0)
            score = (event - risk + leverage * (0.5 - risk)) @ design
            step = np.linalg.solve((weighted * (1 + leverage)) @ design, score)
        else:
            step = covariance @ ((event - risk) @ design)
        longest = np.abs(step).max()
        weights += step / max(longest / _LONGEST_STEP, 1)
        if longest < _TOLERANCE:
            # Fitted risks of exactly 0 or 1 also stop the steps, but leave no information.
            return weights, covariance, bool(covariance.diagonal().max() < 1 / _TOLERANCE)
    return weights, covariance, False


@dataclass(frozen=True)
class Logistic(Step):
    """Unpenalised logistic regression. Details: `separated`, and the `aliased` terms' names."""

    kind: ClassVar[str] = "fitting"

    def fit(self, training: Training) -> Learned:
        fit = fit_logistic(complete_values(training.table), training.outcome_as(Binary).event)
        details = {
            "separated": fit.separated,
            "aliased": tuple(training.table.names[np.isnan(fit.errors)]),
            "converged": fit.converged,
        }
        return Learned((Linear.score(fit.coefficients, fit.intercept),), details)
