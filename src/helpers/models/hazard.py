"""Breslow's baseline hazard."""

import numpy as np

from helpers.cohorts.outcomes import Survival


def log_cumulative_hazard(
    outcome: Survival, scores: np.ndarray, times: np.ndarray | float
) -> np.ndarray:
    """The log of the cumulative hazard by each of `times`, for a patient whose score is zero.

    Each event adds one over the summed hazard ratios of those at risk.
    """
    order = np.argsort(outcome.time)
    log_at_risk = np.logaddexp.accumulate(scores[order][::-1])[::-1]
    event_times = np.sort(outcome.time[outcome.event])
    increments = -log_at_risk[np.searchsorted(outcome.time[order], event_times)]
    cumulative = np.logaddexp.accumulate(np.append(-np.inf, increments))
    return cumulative[np.searchsorted(event_times, times, side="right")]
