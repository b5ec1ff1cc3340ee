"""The binomial and Cox likelihoods, as functions of the linear predictor `eta`.

The solver asks a likelihood for three things: its loss and residuals (`evaluate`), its Hessian
times a vector (`curve`), and the loss on the patients left out (`held_out_loss`). A loss is minus
the log likelihood, less that of a saturated model: half the deviance.
"""

import math
from typing import NamedTuple

import numpy as np

from helpers.models.kernels.vectors import EXP_LIMIT, dot, entry_point, exp, inner, sum_of_logs

BINOMIAL, BRESLOW, EFRON = 0, 1, 2

#: Rows of the array in which `evaluate` leaves what `curve` needs, and of the scratch array.
RESIDUAL, VARIANCE, RISK, RISK_SET = 0, 1, 2, 3
_RUNNING, _PER_EVENT = 0, 1

#: As in glmnet, a held-out probability is kept 1e-5 from 0 and from 1.
_LARGEST_LOG_ODDS = math.log(1e5 - 1)


class Likelihood(NamedTuple):
    """The outcomes of the patients to be fitted. Cox rows run from the latest time to the earliest,
    with the censored ahead of the events that they tie with, so a risk set is a leading slice."""

    family: int
    #: 1 for a patient who is fitted, and 0 for one who is left out.
    included: np.ndarray
    #: 1 for an included patient with the event.
    event: np.ndarray
    #: For each event, the rows at which its group of tied events starts and ends.
    tie_start: np.ndarray
    tie_end: np.ndarray
    #: For each event, the share of its tied group that has left the risk set (Breslow: none).
    departed: np.ndarray
    saturated_loss: float


@entry_point
def tied_events(
    time: np.ndarray, event: np.ndarray, family: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The last four fields of a `Likelihood`. A row with an `event` of 0 opens no group."""
    n = len(time) if family != BINOMIAL else 0
    tie_start, tie_end, departed = np.empty(n, np.uint32), np.empty(n, np.uint32), np.empty(n)
    count, start, saturated_loss = 0, 0, 0.0
    while start < n:
        end, tied = start + 1, int(event[start])
        while tied and end < n and time[end] == time[start]:
            tied += int(event[end])
            end += 1
        for rank in range(tied):
            tie_start[count], tie_end[count] = start, end
            departed[count] = rank / tied if family == EFRON else 0.0
            saturated_loss += math.log(tied * (1 - departed[count]))
            count += 1
        start = end
    return tie_start[:count], tie_end[:count], departed[:count], saturated_loss


@inner
def evaluate(model: Likelihood, eta: np.ndarray, state: np.ndarray, scratch: np.ndarray) -> float:
    """The loss. Fills `state`, whose residuals are minus the loss's gradient in `eta`."""
    if model.family == BINOMIAL:
        return _binomial(model, eta, state, scratch)
    loss = _cox_loss(model, eta, state, scratch)
    risk, expected, residual = state[RISK], state[VARIANCE], state[RESIDUAL]
    jumps, risk_set = scratch[_PER_EVENT], state[RISK_SET]
    for k in range(len(model.departed)):
        jumps[k] = 1 / risk_set[k]
    hazard = scratch[_RUNNING]
    _sum_while_at_risk(model, jumps, hazard)
    for i in range(len(eta)):
        expected[i] = risk[i] * hazard[i]
        residual[i] = model.event[i] - expected[i]
    return loss


@inner
def curve(
    model: Likelihood, state: np.ndarray, x: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> None:
    """`out` = the loss's Hessian in `eta`, at the point that filled `state`, times `x`."""
    variance, risk, risk_set = state[VARIANCE], state[RISK], state[RISK_SET]
    if model.family == BINOMIAL:
        for i in range(len(x)):
            out[i] = variance[i] * x[i]
        return
    for i in range(len(x)):
        out[i] = risk[i] * x[i]
    means = scratch[_PER_EVENT]
    _sum_over_risk_sets(model, out, means, scratch[_RUNNING])
    for k in range(len(model.departed)):
        means[k] /= risk_set[k] * risk_set[k]
    shared = scratch[_RUNNING]
    _sum_while_at_risk(model, means, shared)
    for i in range(len(x)):
        out[i] = variance[i] * x[i] - risk[i] * shared[i]


@inner
def held_out_loss(
    model: Likelihood,
    everyone: Likelihood,
    eta: np.ndarray,
    loss: float,
    state: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """What the patients outside `model` add to its `loss`. Overwrites `state`.

    For Cox this is Verweij and van Houwelingen's difference, glmnet's "grouped" deviance.
    """
    if model.family != BINOMIAL:
        return _cox_loss(everyone, eta, state, scratch) - loss
    inverse = scratch[_RUNNING][: len(eta)]
    for i in range(len(eta)):
        against = eta[i] * (1 - 2 * everyone.event[i])
        odds = exp(min(max(against, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS))
        inverse[i] = 1 + odds * (everyone.included[i] - model.included[i])
    return sum_of_logs(inverse)


@inner
def _binomial(model: Likelihood, eta: np.ndarray, state: np.ndarray, scratch: np.ndarray) -> float:
    residual, variance = state[RESIDUAL], state[VARIANCE]
    inverse = scratch[_RUNNING][: len(eta)]  # one over the probability of what was seen
    for i in range(len(eta)):
        inverse[i] = 1 + model.included[i] * exp(eta[i] * (1 - 2 * model.event[i]))
    for i in range(len(eta)):
        seen = 1 / inverse[i]
        residual[i] = (2 * model.event[i] - 1) * (1 - seen)
        variance[i] = seen * (1 - seen)
    return sum_of_logs(inverse)


@inner
def _cox_loss(model: Likelihood, eta: np.ndarray, state: np.ndarray, scratch: np.ndarray) -> float:
    risk, risk_set = state[RISK], state[RISK_SET][: len(model.departed)]
    clipped = scratch[_PER_EVENT]
    for i in range(len(eta)):
        clipped[i] = min(max(eta[i], -EXP_LIMIT), EXP_LIMIT)
        risk[i] = model.included[i] * exp(eta[i])
    _sum_over_risk_sets(model, risk, risk_set, scratch[_RUNNING])
    return sum_of_logs(risk_set) - dot(model.event, clipped) - model.saturated_loss


@inner
def _sum_over_risk_sets(
    model: Likelihood, values: np.ndarray, out: np.ndarray, running: np.ndarray
) -> None:
    """For each event, the sum of the patients' `values` over its risk set."""
    total = running[0] = 0.0
    for i in range(len(values)):
        total += values[i]
        running[i + 1] = total
    for k in range(len(model.departed)):
        gone = model.departed[k]
        out[k] = (1 - gone) * running[model.tie_end[k]] + gone * running[model.tie_start[k]]


@inner
def _sum_while_at_risk(model: Likelihood, values: np.ndarray, out: np.ndarray) -> None:
    """For each patient, the sum of the events' `values` over the risk sets with the patient in."""
    n = len(model.event)
    for i in range(n):
        out[i] = 0.0
    for k in range(len(model.departed)):
        gone = model.departed[k]
        out[model.tie_end[k] - 1] += (1 - gone) * values[k]
        if gone and model.tie_start[k]:
            out[model.tie_start[k] - 1] += gone * values[k]
    total = 0.0
    for i in range(n):
        total += out[np.uint64(n - 1 - i)]
        out[np.uint64(n - 1 - i)] = total
