"""Choosing the features that Newton's method looks at, and proving that it missed none.

Scoring every feature is the largest cost of a wide problem, so it is done only now and then, in
single precision. Between times a score can have drifted no further than the residuals allow
(Cauchy-Schwarz), and only the features that this leaves in doubt are scored again.
"""

import math
from typing import NamedTuple

import numpy as np

from helpers.models.kernels.likelihoods import RESIDUAL
from helpers.models.kernels.newton import CANDIDATES, Problem, Workspace
from helpers.models.kernels.vectors import add_rows, copy, dot, dot_rows, merged

#: More than single precision can get wrong, as a share of the largest score possible.
_ROUNDING = 1e-5
#: With more than this share of the features in doubt, it is cheaper to score them all.
_MOST_IN_DOUBT = 0.1


class Scores(NamedTuple):
    """Every feature's score, roughly. No penalised column's mean square may be above 1."""

    #: The problem's columns, transposed and in single precision.
    rows: np.ndarray
    #: The residuals when every feature was last scored, and those scores.
    anchor: np.ndarray
    anchored: np.ndarray
    #: The best guess at each score now.
    estimate: np.ndarray
    #: Room for a list of patients or of features.
    listed: np.ndarray


@merged
def score_all(work: Workspace, scores: Scores) -> None:
    count = 0
    for i, residual in enumerate(work.state[RESIDUAL]):
        scores.anchor[i], scores.listed[count] = residual, i
        count += residual != 0  # those left out have none
    for j in range(len(scores.anchored)):
        scores.anchored[j] = 0.0
    add_rows(scores.rows, scores.listed[:count], scores.anchor, scores.anchored)
    copy(scores.anchored, scores.estimate)


@merged
def shortlist(problem: Problem, work: Workspace, scores: Scores, bar: float) -> None:
    """The candidates are the active features, and those whose score is `bar` times their weight."""
    count = 0
    for j in range(len(work.coef)):
        if (work.sign[j] != 0) | (abs(scores.estimate[j]) >= bar * problem.l1[j]):
            work.candidates[count] = j
            count += 1
    work.counts[CANDIDATES] = count


@merged
def add_overlooked(problem: Problem, work: Workspace, scores: Scores, lam: float) -> bool:
    """Make candidates of all that breach their KKT conditions. Were any not candidates yet?"""
    candidates, estimate = work.candidates[: work.counts[CANDIDATES]], scores.estimate
    overlooked = False
    if len(candidates) < len(estimate):
        doubtful = scores.listed[: _list_doubtful(problem, work, scores, lam)]
        dot_rows(problem.columns, doubtful, work.state[RESIDUAL], work.step)
        for k, j in enumerate(doubtful):
            breaches = abs(work.step[k]) > lam * problem.l1[j]
            estimate[j] = np.inf if breaches else work.step[k]
            overlooked |= breaches
    for j in candidates:
        estimate[j] = np.inf if overlooked else work.score[j]
    if overlooked:
        shortlist(problem, work, scores, lam)
    return overlooked


@merged
def _list_doubtful(problem: Problem, work: Workspace, scores: Scores, lam: float) -> int:
    """Renew the estimates, and list and count the features that perhaps should be candidates."""
    residual, estimate = work.state[RESIDUAL], scores.estimate
    square, along = dot(residual, residual), dot(residual, scores.anchor)
    shrinkage = along / max(dot(scores.anchor, scores.anchor), 1e-30)
    unexplained = max(square - shrinkage * along, 0.0) + 1e-6 * square  # allow for rounding
    drift = math.sqrt(len(residual) * unexplained)
    count = -work.counts[CANDIDATES]
    for j in range(len(estimate)):
        estimate[j] = shrinkage * scores.anchored[j]
        count += abs(estimate[j]) + drift > lam * problem.l1[j]
    if count > _MOST_IN_DOUBT * len(estimate):
        score_all(work, scores)
        drift = _ROUNDING * math.sqrt(len(residual) * square)
    for j in work.candidates[: work.counts[CANDIDATES]]:
        estimate[j] = np.nan  # fails the test below
    count = 0
    for j in range(len(estimate)):
        scores.listed[count] = j
        count += abs(estimate[j]) + drift > lam * problem.l1[j]
    return count
