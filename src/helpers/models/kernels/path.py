"""The elastic net along a falling sequence of penalties.

Each solution is extrapolated from the last three, polished by Newton's method on the features
that pass the strong rule, and then checked against the KKT conditions of all the others.
"""

from typing import NamedTuple

import numpy as np

from helpers.models.kernels import newton
from helpers.models.kernels.candidates import Scores, add_overlooked, score_all, shortlist
from helpers.models.kernels.likelihoods import (
    BINOMIAL,
    RESIDUAL,
    Likelihood,
    evaluate,
    held_out_loss,
)
from helpers.models.kernels.newton import ACTIVE, CANDIDATES, Problem, Workspace
from helpers.models.kernels.vectors import add_rows, copy, entry_point, merged

#: Rows of `Trace.measures`.
LOSS, HELD_OUT_LOSS, FAILED = 0, 1, 2


class Trace(NamedTuple):
    """A path as far as it has been solved: all that is needed to take it further."""

    #: The last three solutions: solution `k` is in row `k % 3`.
    recent: np.ndarray
    #: The residuals at the latest.
    residual: np.ndarray
    #: With a column for each penalty.
    measures: np.ndarray
    #: Solution `k` has the `values` at `features`, both from `starts[k]` to `starts[k + 1]`.
    starts: np.ndarray
    features: np.ndarray
    values: np.ndarray
    #: These parts of the `Workspace` are kept. With no active feature, the factor is built anew.
    counts: np.ndarray
    factor: np.ndarray
    frozen: np.ndarray


@entry_point
def extend_path(
    problem: Problem,
    rows: np.ndarray,
    everyone: Likelihood,
    trace: Trace,
    lambdas: np.ndarray,
    start: int,
    stop: int,
    null_loss: float,
    may_level_off: bool,
) -> tuple[int, bool]:
    """Solve for `lambdas[start:stop]`, while the active features fit in `trace.factor`.

    `rows` is `problem.columns` transposed, in single precision, for checking many features fast.
    Returns the number of solutions now in `trace`, and whether the path has come to its end.
    If neither that nor `stop` was reached, the factor needs more room.
    """
    (p, n), room = problem.columns.shape, len(trace.factor)
    work = Workspace(
        counts=trace.counts,
        candidates=np.empty(p, np.uint32),
        active=np.empty(p, np.uint32),
        factor=trace.factor,
        coef=np.empty(p),
        accepted=np.empty(p),
        sign=np.empty(p),
        score=np.empty(p),
        slope=np.empty(p),
        step=np.empty(p),
        borders=np.empty((2, room + 2)),
        past_steps=np.empty((newton.MEMORY, room)),
        past_slopes=np.empty((newton.MEMORY, room)),
        past_weights=np.empty((2, newton.MEMORY)),
        eta=np.empty(n),
        state=np.empty((4, n)),
        frozen=trace.frozen,
        curved=np.empty((2, n)),
        scratch=np.empty((2, n + 1)),
    )
    scores = Scores(
        rows=rows,
        anchor=np.empty(n, np.float32),
        anchored=np.empty(p, np.float32),
        estimate=np.empty(p, np.float32),
        listed=np.empty(max(n, p), np.uint32),
    )
    _resume(problem, work, trace, lambdas, max(start - 1, 0))
    score_all(work, scores)
    for k in range(start, stop):
        lam = lambdas[k]
        strong_rule = max(2 * lam - lambdas[max(k - 1, 0)], lam / 2)
        shortlist(problem, work, scores, strong_rule)
        _extrapolate(problem, work, trace, lambdas, k)
        while True:
            status, loss = newton.minimise(problem, work, lam)
            if status == newton.OUT_OF_ROOM:
                return k, False
            if not add_overlooked(problem, work, scores, lam):
                break
        _record(work, trace, k)
        trace.measures[LOSS, k], trace.measures[FAILED, k] = loss, status != newton.CONVERGED
        trace.measures[HELD_OUT_LOSS, k] = held_out_loss(
            problem.model, everyone, work.eta, loss, work.state, work.scratch
        )
        if _has_ended(everyone.family, trace.measures[LOSS], k, null_loss, may_level_off):
            return k + 1, True
    return stop, False


@merged
def _resume(problem: Problem, work: Workspace, trace: Trace, lambdas: np.ndarray, k: int) -> None:
    """Set the workspace to solution `k`, the latest, or to the empty model if there is none."""
    copy(trace.recent[k % 3], work.coef)
    for j in range(len(work.coef)):
        work.sign[j] = np.sign(work.coef[j])
    active, factored = trace.features[trace.starts[k] : trace.starts[k + 1]], work.counts[ACTIVE]
    for position, j in enumerate(active):
        work.active[position] = work.candidates[position] = j
        if not work.sign[j]:
            factored = 0
    work.counts[CANDIDATES] = len(active)
    copy(problem.offset, work.eta)
    add_rows(problem.columns, active, work.coef, work.eta)
    evaluate(problem.model, work.eta, work.state, work.scratch)
    if not factored:
        newton.rebuild(problem, work, lambdas[k])


@merged
def _extrapolate(
    problem: Problem, work: Workspace, trace: Trace, lambdas: np.ndarray, k: int
) -> None:
    """Guess solution `k`: by a parabola if the active set has held its size, else by a line.

    The parabola is in whichever power of lambda, from -1 to 1, the last two moves suggest.
    """
    if k < 3 or abs(lambdas[k] * lambdas[k - 2] / lambdas[k - 1] ** 2 - 1) > 1e-6:
        return  # the steps must be even on the log scale
    recent = trace.recent
    last, second, third = recent[(k - 1) % 3], recent[(k - 2) % 3], recent[k % 3]
    smooth = trace.starts[k] - trace.starts[k - 1] == trace.starts[k - 2] - trace.starts[k - 3]
    along = length = 0.0
    for j in work.active[: work.counts[ACTIVE]]:
        along += (last[j] - second[j]) * (second[j] - third[j])
        length += (second[j] - third[j]) * (second[j] - third[j])
    fall = lambdas[k] / lambdas[k - 1]
    rate = min(max(along / length, fall), 1 / fall) if length else 1.0
    for position in range(work.counts[ACTIVE] - 1, -1, -1):
        j = work.active[position]
        if smooth:
            latest, before = last[j] - second[j], second[j] - third[j]
            work.coef[j] = last[j] + rate * ((1 + rate) * latest - rate * rate * before)
        else:
            work.coef[j] = 2 * last[j] - second[j]
        if problem.l1[j] and work.coef[j] * work.sign[j] <= 0:
            newton.deactivate(work, position)


@merged
def _record(work: Workspace, trace: Trace, k: int) -> None:
    copy(work.coef, trace.recent[k % 3])
    copy(work.state[RESIDUAL], trace.residual)
    end = trace.starts[k]
    for j in work.active[: work.counts[ACTIVE]]:
        trace.features[end], trace.values[end] = j, work.coef[j]
        end += 1
    trace.starts[k + 1] = end


@merged
def _has_ended(family: int, loss: np.ndarray, k: int, null_loss: float, may_level: bool) -> bool:
    """glmnet's rules: nearly all the deviance is explained, or the share has stopped growing."""
    if k < 4 or null_loss <= 0:
        return False
    explained = 1 - loss[k] / null_loss
    if family == BINOMIAL:
        return explained > 0.999 or (may_level and loss[k - 1] - loss[k] < 1e-5 * null_loss)
    gain = (loss[k - 4] - loss[k]) / null_loss
    return explained > 0.99 * 0.999 or (may_level and gain < 1e-3 * explained)
