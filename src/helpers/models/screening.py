"""Testing each feature alone against the outcome."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc, ndtr

from helpers.errors import InputError
from helpers.models.kernels.cox_screen import fit_each
from helpers.models.kernels.design import CONSTANT
from helpers.models.response import Response, feature_matrix, require_finite, survival_fields
from helpers.models.table import column_blocks


def cox_screen(X: ArrayLike, y: ArrayLike, ties: str = "efron") -> pd.DataFrame:
    """A Cox model for each column of `X` alone: its `coef`, `se` and two-sided Wald `p`.

    `y` is a record array with the fields `event` and `time`. A positive coefficient means a higher
    risk. A constant feature has a coefficient of 0, an infinite standard error and p = 1. Where
    the likelihood has no maximum, as when no carrier of a mutation has an event, the coefficient
    is large but finite and p is near 1, as in R's `coxph`.
    """
    coef, se = _fit_each(X, y, None, ties)
    names = X.columns if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame({"coef": coef, "se": se, "p": _wald(coef, se)}, index=names)


def cox_p_values(
    X: ArrayLike, y: ArrayLike, *, rows: np.ndarray | None = None, ties: str = "efron"
) -> np.ndarray:
    """The `p` of `cox_screen(X[rows], y)`, without copying `X`."""
    return _wald(*_fit_each(X, y, rows, ties))


def anova_p_values(
    X: ArrayLike, groups: ArrayLike, *, rows: np.ndarray | None = None
) -> np.ndarray:
    """One-way ANOVA of each column of `X[rows]` on `groups`; for two, the pooled t-test.

    A constant feature has p = 1, as has every feature when the groups cannot be compared.
    """
    groups = np.asarray(groups)
    if groups.ndim != 1 or pd.isna(groups).any():
        raise InputError("A group is missing. Give one group for each patient.")
    X, rows = _with_rows(X, rows, len(groups))
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    n, k, p = len(rows), len(sizes), X.shape[1]
    if not 2 <= k < n:
        return np.ones(p)
    membership = (codes == np.arange(k)[:, None]).astype(float)
    origin, sums, squares = X[rows[0]], np.empty((k, p)), np.empty(p)
    for span in column_blocks(n, p):
        block = X[rows, span]
        block -= origin[span]  # so that a large mean does not swamp the sums of squares
        sums[:, span], squares[span] = membership @ block, np.einsum("ij,ij->j", block, block)
    require_finite(squares)
    mean = sums.sum(axis=0) / n
    total = squares - n * mean**2
    between = sizes @ (sums / sizes[:, None] - mean) ** 2
    varies = total > n * (CONSTANT * origin) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (between / (k - 1)) / (np.maximum(total - between, 0) / (n - k))
    return fdtrc(k - 1, n - k, np.where(varies, ratio, 0.0))


def _fit_each(
    X: ArrayLike, y: ArrayLike, rows: np.ndarray | None, ties: str
) -> tuple[np.ndarray, np.ndarray]:
    event, _ = survival_fields(y)
    X, rows = _with_rows(X, rows, len(event))
    response = Response.of(y, ties)
    coef, se = fit_each(X, rows[response.order], response.likelihood())
    require_finite(coef)
    return coef, se


def _with_rows(X: ArrayLike, rows: np.ndarray | None, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix, and the positions in it of the `n` patients to be used."""
    matrix = feature_matrix(X, n if rows is None else None)
    positions = np.arange(len(matrix))[slice(None) if rows is None else rows]
    if len(positions) != n:
        raise InputError(f"There are {len(positions)} rows and {n} outcomes. Give one for each.")
    return matrix, positions


def _wald(coef: np.ndarray, se: np.ndarray) -> np.ndarray:
    return 2 * ndtr(-np.abs(coef) / se)
