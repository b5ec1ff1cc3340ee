"""Logistic regression of a yes-or-no outcome on one variable at a time."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, log_expit, xlogy

from helpers.models.regression import fit_logistic


def logistic_tests(clinical: pd.DataFrame, event: np.ndarray) -> pd.DataFrame:
    """A row a variable: Wald and likelihood-ratio p-values, on the patients who have a value.

    A categorical variable's levels are tested together. Where a variable separates the outcomes,
    as when a level has no event, the odds ratio is infinite and there is no Wald test.
    """
    rows = {}
    for name, column in clinical.items():
        known = column.notna().to_numpy()
        rows[name] = (known.sum(), *_p_values(column[known], event[known]))
    columns = ["patients", "Wald p", "likelihood-ratio p"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("variable")


def _p_values(column: pd.Series, event: np.ndarray) -> tuple[float, float]:
    if column.nunique() < 2 or event.all() or not event.any():
        return np.nan, np.nan
    if not pd.api.types.is_numeric_dtype(column):
        return _by_level(column.to_numpy(), event)
    values = column.to_numpy(dtype=float)
    fit = fit_logistic(values[:, None], event)
    if fit.separated:
        # The likelihood tends to that of a separate rate for each value.
        return np.nan, float(chdtrc(1, _deviance_explained(_counts(values, event))))
    log_odds = fit.intercept + fit.coefficients[0] * values
    fitted = log_expit(np.where(event, log_odds, -log_odds)).sum()
    explained = max(2 * (fitted - _log_likelihood(np.bincount(event))), 0)
    return float(chdtrc(1, (fit.coefficients[0] / fit.errors[0]) ** 2)), float(chdtrc(1, explained))


def _by_level(levels: np.ndarray, event: np.ndarray) -> tuple[float, float]:
    """The model gives each level its own odds, so both tests follow from the counts."""
    counts = _counts(levels, event)
    wald = np.nan
    if counts.all():
        log_odds, weights = np.log(counts[:, 1] / counts[:, 0]), 1 / (1 / counts).sum(axis=1)
        wald = weights @ (log_odds - np.average(log_odds, weights=weights)) ** 2
    df = len(counts) - 1
    return float(chdtrc(df, wald)), float(chdtrc(df, _deviance_explained(counts)))


def _counts(values: np.ndarray, event: np.ndarray) -> np.ndarray:
    return pd.crosstab(values, event).to_numpy()


def _deviance_explained(counts: np.ndarray) -> float:
    return max(2 * (_log_likelihood(counts) - _log_likelihood(counts.sum(axis=0))), 0.0)


def _log_likelihood(counts: np.ndarray) -> float:
    return float(xlogy(counts, counts / counts.sum(axis=-1, keepdims=True)).sum())
