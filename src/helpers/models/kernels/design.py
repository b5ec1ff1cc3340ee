"""Standardising a matrix once for all the training sets of a cross-validation."""

import numpy as np

from helpers.models.kernels.vectors import entry_point

#: A column that varies by less than this share of its mean is constant but for rounding.
CONSTANT = 1e-12
_TILE = 16


@entry_point
def standardise(
    X: np.ndarray, order: np.ndarray, folds: np.ndarray, columns: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Write `X[order]`, standardised, into a corner of `rows`, and its transpose into `columns`.

    Returns the means, the reciprocals of the SDs (0 for a constant column), and the variances of
    the standardised columns outside each fold. `folds` is in the new order and counts from 0.
    """
    n, p = X.shape
    n_folds = 0
    for fold in folds:
        n_folds = max(n_folds, fold + 1)
    mean, scale = np.zeros(p), np.zeros(p)
    sums, squares, sizes = np.zeros((n_folds, p)), np.zeros((n_folds, p)), np.zeros(n_folds)
    for i in range(n):
        for j in range(p):
            mean[j] += X[i, j]
    for j in range(p):
        mean[j] /= n
    for i in range(n):
        row, fold_sum, fold_square = X[order[i]], sums[folds[i]], squares[folds[i]]
        sizes[folds[i]] += 1
        for j in range(p):
            fold_sum[j] += row[j] - mean[j]
            fold_square[j] += (row[j] - mean[j]) * (row[j] - mean[j])

    variances = np.empty((n_folds, p))
    for j in range(p):
        total = square = 0.0
        for fold in range(n_folds):
            total += sums[fold, j]
            square += squares[fold, j]
        sd = np.sqrt(max(square / n - (total / n) * (total / n), 0.0))
        scale[j] = 1 / sd if sd > CONSTANT * abs(mean[j]) else 0.0
        for fold in range(n_folds):
            size = max(n - sizes[fold], 1.0)
            shift = (total - sums[fold, j]) / size
            spread = (square - squares[fold, j]) / size - shift * shift
            variances[fold, j] = spread * scale[j] * scale[j]

    for i in range(n):
        row, single = X[order[i]], rows[i]
        for j in range(p):
            single[j] = (row[j] - mean[j]) * scale[j]
    for first in range(0, n, _TILE):
        tile = order[first : first + _TILE]
        for j in range(p):
            column = columns[j][first:]
            for i in range(len(tile)):
                column[i] = (X[np.uint64(tile[i]), j] - mean[j]) * scale[j]
    return mean, scale, variances
