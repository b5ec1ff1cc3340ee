"""The elastic net at one penalty, by Newton's method on the active set.

The objective is `loss + lambda * sum(l1 * |coef| + l2 * coef**2 / 2)`. While the active
coefficients keep their signs it is smooth. Its Hessian is dear and changes slowly, so one Cholesky
factor serves many steps and many penalties: it is updated as features come and go, corrected by
the last few steps (L-BFGS), and rebuilt only when it no longer pays its way.
"""

from typing import NamedTuple

import numpy as np

from helpers.models.kernels import cholesky
from helpers.models.kernels.likelihoods import RESIDUAL, Likelihood, curve, evaluate
from helpers.models.kernels.vectors import (
    add_multiple,
    add_rows,
    copy,
    dot,
    dot_rows,
    dot_rows_twice,
    inner,
    merged,
)

CONVERGED, OUT_OF_STEPS, OUT_OF_ROOM = 0, 1, 2
#: Entries of `Workspace.counts`.
ACTIVE, CANDIDATES, WASTED = 0, 1, 2
#: The steps that L-BFGS remembers.
MEMORY = 8
_MAX_STEPS = 1000
#: The tolerance shrinks with the loss, down to this share of itself.
_TIGHTEST = 1e-4


class Problem(NamedTuple):
    """One training set. Its penalty weights and tolerances carry its own standardisation."""

    #: Features by patients, the patients left out included.
    columns: np.ndarray
    offset: np.ndarray
    model: Likelihood
    l1: np.ndarray
    l2: np.ndarray
    #: Multiplies a feature's gradient to make 1 the largest breach allowed of its KKT condition.
    strictness: np.ndarray


class Workspace(NamedTuple):
    """The solver's state. Only the candidates may be active, and only the active be non-zero."""

    counts: np.ndarray
    candidates: np.ndarray
    #: The active features, in the order of the Cholesky factor.
    active: np.ndarray
    factor: np.ndarray
    # By feature. An inactive one has a sign of 0; `score` is minus the gradient of the loss.
    coef: np.ndarray
    accepted: np.ndarray
    sign: np.ndarray
    score: np.ndarray
    # By place in `active`. `slope` is minus the gradient of the objective.
    slope: np.ndarray
    step: np.ndarray
    borders: np.ndarray
    past_steps: np.ndarray
    past_slopes: np.ndarray
    past_weights: np.ndarray
    # By patient. `frozen` is the likelihood's `state` when the factor was last rebuilt.
    eta: np.ndarray
    state: np.ndarray
    frozen: np.ndarray
    curved: np.ndarray
    scratch: np.ndarray


@merged
def minimise(problem: Problem, work: Workspace, lam: float) -> tuple[int, float]:
    """Move `work.coef` until every candidate meets its KKT condition. Returns a status and loss."""
    counts, coef = work.counts, work.coef
    candidates = work.candidates[: counts[CANDIDATES]]
    best, loss, remembered, backtracked = np.inf, 0.0, 0, False
    for iteration in range(_MAX_STEPS):
        copy(problem.offset, work.eta)
        nonzero = candidates if backtracked else work.active[: counts[ACTIVE]]
        add_rows(problem.columns, nonzero, coef, work.eta)
        loss = evaluate(problem.model, work.eta, work.state, work.scratch)
        objective = loss + lam * _penalty(problem, coef, nonzero)
        if not objective <= best + 1e-11 * len(work.eta):  # allow for rounding
            for j in candidates:
                coef[j] = (coef[j] + work.accepted[j]) / 2
            backtracked = True
            continue
        best = objective
        dot_rows(problem.columns, candidates, work.state[RESIDUAL], work.step)
        for k, j in enumerate(candidates):
            work.score[j], work.accepted[j] = work.step[k], coef[j]
        if backtracked:
            rebuild(problem, work, lam)
            remembered, backtracked = 0, False

        inside, outside = _breaches(problem, work, lam)
        # Near separation the curvature fades with the loss, and a small gradient hides a long way.
        allowed = min(max(2 * loss / len(work.eta), _TIGHTEST), 1.0)
        if max(inside, outside) <= allowed:
            return CONVERGED, loss
        # A rebuild costs about as much as one step for every four active features.
        counts[WASTED] += iteration >= 2
        if counts[WASTED] > 1 + counts[ACTIVE] // 4:
            rebuild(problem, work, lam)
            remembered = 0
        bar = max(allowed, inside / 2)
        if outside > bar:
            if not _admit(problem, work, lam, bar, inside <= allowed):
                return OUT_OF_ROOM, loss
            remembered = 0
        remembered = _take_step(problem, work, lam, remembered)
    for j in candidates:
        coef[j] = work.accepted[j]
    rebuild(problem, work, lam)
    return OUT_OF_STEPS, loss


@inner
def deactivate(work: Workspace, position: int) -> None:
    """Set the coefficient at this place in the active set to zero."""
    size, j = work.counts[ACTIVE], work.active[position]
    work.coef[j] = work.sign[j] = 0.0
    cholesky.remove(work.factor, size, position)
    for k in range(position, size - 1):
        work.active[k], work.slope[k] = work.active[k + 1], work.slope[k + 1]
    work.counts[ACTIVE] = size - 1


@merged
def _penalty(problem: Problem, coef: np.ndarray, features: np.ndarray) -> float:
    total = 0.0
    for j in features:
        total += problem.l1[j] * abs(coef[j]) + problem.l2[j] * coef[j] * coef[j] / 2
    return total


@merged
def _breaches(problem: Problem, work: Workspace, lam: float) -> tuple[float, float]:
    """The worst breaches of the KKT conditions among active and among inactive candidates."""
    inside = outside = 0.0
    for j in work.candidates[: work.counts[CANDIDATES]]:
        if work.sign[j]:
            pull = problem.l1[j] * work.sign[j] + problem.l2[j] * work.coef[j]
            inside = max(inside, abs(work.score[j] - lam * pull) * problem.strictness[j])
        else:
            excess = abs(work.score[j]) - lam * problem.l1[j]
            outside = max(outside, excess * problem.strictness[j])
    return inside, outside


@inner
def rebuild(problem: Problem, work: Workspace, lam: float) -> None:
    """Factorise the Hessian of the non-zero coefficients at the present point."""
    for row in range(len(work.state)):
        copy(work.state[row], work.frozen[row])
    work.counts[ACTIVE] = work.counts[WASTED] = end = 0
    for j in work.candidates[: work.counts[CANDIDATES]]:
        work.sign[j] = 0.0
        if work.coef[j]:
            work.active[end] = j
            end += 1
    _enter(problem, work, lam, end, end)


@merged
def _admit(problem: Problem, work: Workspace, lam: float, bar: float, settled: bool) -> bool:
    """Activate the candidates whose breach is above the bar. False if the factor is full.

    A feature collinear with the active set waits until that set has `settled`. By then a duplicate
    no longer breaches its condition, so the first of equal columns takes all their weight.
    """
    if not work.counts[ACTIVE]:
        rebuild(problem, work, lam)
    end = work.counts[ACTIVE]
    for j in work.candidates[: work.counts[CANDIDATES]]:
        excess = (abs(work.score[j]) - lam * problem.l1[j]) * problem.strictness[j]
        if not work.sign[j] and excess > bar:
            work.active[end] = j
            end += 1
    return _enter(problem, work, lam, end, work.counts[ACTIVE] + settled)


@inner
def _enter(problem: Problem, work: Workspace, lam: float, end: int, certain: int) -> bool:
    """Add to the factor the features that wait in `work.active`, up to `end`. False if it is full.

    From place `certain` on, a feature is passed over if it is collinear with those before it.
    """
    active, borders = work.active, work.borders
    for place in range(work.counts[ACTIVE], end, 2):  # two share a pass over the active columns
        size, count = work.counts[ACTIVE], min(2, end - place)
        for k in range(count):
            j = active[size + k] = active[place + k]
            curve(problem.model, work.frozen, problem.columns[j], work.curved[k], work.scratch)
        if count == 2:
            dot_rows_twice(problem.columns, active[: size + 2], work.curved, borders)
        else:
            dot_rows(problem.columns, active[: size + 1], work.curved[0], borders[0])
        for k in range(count):
            last = work.counts[ACTIVE]
            if last == len(work.factor):
                return False
            j = active[last] = active[size + k]
            borders[k, last] = borders[k, size + k] + lam * problem.l2[j]
            if cholesky.append(work.factor, borders[k][: last + 1]) or place + k < certain:
                work.sign[j] = np.sign(work.coef[j] if work.coef[j] else work.score[j])
                work.counts[ACTIVE] += 1
    return True


@merged
def _take_step(problem: Problem, work: Workspace, lam: float, remembered: int) -> int:
    """Minimise the quadratic model, dropping each coefficient that reaches zero on the way.

    Returns how many steps are remembered for the next: none if the active set has changed.
    """
    coef, size = work.coef, work.counts[ACTIVE]
    for k, j in enumerate(work.active[:size]):
        pull = problem.l1[j] * work.sign[j] + problem.l2[j] * coef[j]
        work.slope[k] = work.score[j] - lam * pull
    _direction(work, remembered)
    remembered = remembered + 1 if remembered < MEMORY else 1
    copy(work.step[:size], work.past_steps[remembered - 1])
    copy(work.slope[:size], work.past_slopes[remembered - 1])
    while True:
        active = work.active[: work.counts[ACTIVE]]
        reach, blocking = 1.0, -1
        for k, j in enumerate(active):
            if problem.l1[j] and (coef[j] + reach * work.step[k]) * work.sign[j] < 0:
                reach, blocking = max(-coef[j] / work.step[k], 0.0), k
        for k, j in enumerate(active):
            coef[j] += reach * work.step[k]
            work.slope[k] *= 1 - reach
        if blocking < 0:
            return remembered
        deactivate(work, blocking)
        remembered = 0
        _direction(work, remembered)


@merged
def _direction(work: Workspace, remembered: int) -> None:
    """Turn `work.slope` into `work.step` by the two loops of L-BFGS, starting from the factor."""
    size = work.counts[ACTIVE]
    step, steps, falls = work.step[:size], work.past_steps, work.past_slopes
    weight, inverse_curvature = work.past_weights[0], work.past_weights[1]
    copy(work.slope[:size], step)
    if remembered:
        fall = falls[remembered - 1][:size]  # until now, the slope before the last step
        add_multiple(fall, -1.0, step)
        curvature = dot(fall, steps[remembered - 1])
        inverse_curvature[remembered - 1] = 1 / curvature if curvature > 0 else 0.0
    for m in range(remembered - 1, -1, -1):
        weight[m] = inverse_curvature[m] * dot(step, steps[m])
        add_multiple(step, -weight[m], falls[m])
    cholesky.solve(work.factor, step)
    for m in range(remembered):
        add_multiple(step, weight[m] - inverse_curvature[m] * dot(step, falls[m]), steps[m])
