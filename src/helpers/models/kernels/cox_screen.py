"""A Cox model for each feature alone, fitted a block of features at a time.

The features are the innermost loop, so that one instruction serves several of them.
"""

import numpy as np

from helpers.models.kernels.design import CONSTANT
from helpers.models.kernels.likelihoods import Likelihood
from helpers.models.kernels.vectors import copy, entry_point, exp, inner

_BLOCK = 64
_MAX_STEPS = 60
#: A fit has converged when its next step is under 1e-6 standard errors.
_TOLERANCE = 1e-12


@entry_point
def fit_each(X: np.ndarray, order: np.ndarray, model: Likelihood) -> tuple[np.ndarray, np.ndarray]:
    """The coefficient and standard error of each column of `X[order]`.

    A feature that says nothing gets 0 and infinity, and one with a missing value gets NaN.
    """
    p = X.shape[1]
    coef, se = np.empty(p), np.empty(p)
    block, sums = np.empty((len(order), _BLOCK)), np.empty((6, _BLOCK))
    spread, beta, low, high = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    observed, score, information = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    for first in range(0, p, _BLOCK):
        width = min(_BLOCK, p - first)
        _load(X, order, first, block, spread[:width], sums)
        for j in range(width):
            beta[j], low[j], high[j], observed[j] = 0.0, -np.inf, np.inf, 0.0
        for i in range(len(order)):
            for j in range(width):
                observed[j] += model.event[i] * block[i, j]
        for iteration in range(_MAX_STEPS):
            copy(observed, score)
            _derivatives(model, block, beta[:width], iteration == 0, score, information, sums)
            if not _step(beta[:width], score, information, low, high):
                break
        for j in range(width):
            informative = spread[j] > 0 and (beta[j] != 0 or information[j] > _TOLERANCE)
            coef[first + j] = beta[j] / spread[j] if informative else 0 * spread[j]
            error = 1 / np.sqrt(max(information[j], _TOLERANCE))
            se[first + j] = error / spread[j] if informative else np.inf
    return coef, se


@inner
def _load(
    X: np.ndarray,
    order: np.ndarray,
    first: int,
    block: np.ndarray,
    spread: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill the block with features that are centred and divided by their SDs, `spread`."""
    n, width, mean, scale = len(order), len(spread), scratch[0], scratch[1]
    for j in range(width):
        mean[j] = spread[j] = 0.0
    for i in range(n):
        row = X[order[i]][first:]
        for j in range(width):
            block[i, j] = row[j]
            mean[j] += row[j]
    for j in range(width):
        mean[j] /= n
    for i in range(n):
        for j in range(width):
            block[i, j] -= mean[j]
            spread[j] += block[i, j] * block[i, j]
    for j in range(width):
        sd = np.sqrt(spread[j] / n)
        spread[j] = 0.0 if sd <= CONSTANT * abs(mean[j]) else sd
        scale[j] = 1 / sd if spread[j] else 0.0
    for i in range(n):
        for j in range(width):
            block[i, j] *= scale[j]


@inner
def _derivatives(
    model: Likelihood,
    block: np.ndarray,
    beta: np.ndarray,
    at_zero: bool,
    score: np.ndarray,
    information: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Take each risk set's mean from `score`, and sum the risk sets' variances in `information`."""
    width = len(beta)
    for j in range(width):
        information[j] = sums[0, j] = sums[1, j] = sums[2, j] = 0.0
    at_risk, before_tie = sums[:3], sums[3:]
    entered = 0
    for k in range(len(model.departed)):
        start, end, gone = int(model.tie_start[k]), int(model.tie_end[k]), model.departed[k]
        for i in range(entered, end):
            if i == start and end > start + 1:
                for moment in range(3):
                    copy(at_risk[moment], before_tie[moment])
            if model.included[i]:
                _enter(block[i], beta, at_zero, at_risk)
        entered = end
        earlier = before_tie if gone else at_risk
        for j in range(width):
            inverse = 1 / ((1 - gone) * at_risk[0, j] + gone * earlier[0, j])
            mean = ((1 - gone) * at_risk[1, j] + gone * earlier[1, j]) * inverse
            square = ((1 - gone) * at_risk[2, j] + gone * earlier[2, j]) * inverse
            score[j] -= mean
            information[j] += square - mean * mean


@inner
def _enter(x: np.ndarray, beta: np.ndarray, at_zero: bool, at_risk: np.ndarray) -> None:
    """Add a patient to the risk set's sums of risk, risk times x, and risk times x squared."""
    for j in range(len(beta)):
        risk = 1.0 if at_zero else exp(beta[j] * x[j])
        at_risk[0, j] += risk
        at_risk[1, j] += risk * x[j]
        at_risk[2, j] += risk * x[j] * x[j]


@inner
def _step(
    beta: np.ndarray, score: np.ndarray, information: np.ndarray, low: np.ndarray, high: np.ndarray
) -> bool:
    """A Newton step, kept inside the bracket that holds each maximum. Did any feature move?

    Where the likelihood rises for ever, the score fades faster than the information's root, so the
    fit stops at a large coefficient with a far larger standard error, as R's `coxph` does.
    """
    moved = False
    for j in range(len(beta)):
        curvature = max(information[j], _TOLERANCE)
        if not score[j] * score[j] > _TOLERANCE * curvature:
            continue
        if score[j] > 0:
            low[j] = beta[j]
        else:
            high[j] = beta[j]
        limit = max(1.0, abs(beta[j]))
        proposal = beta[j] + min(max(score[j] / curvature, -limit), limit)
        beta[j] = proposal if low[j] < proposal < high[j] else (low[j] + high[j]) / 2
        moved = True
    return moved
