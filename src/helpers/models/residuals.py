"""How far outcomes fall from what scores expect."""

import numpy as np
from scipy.special import expit, softmax

from helpers.cohorts.outcomes import Binary, Outcome, Survival
from helpers.models.hazard import log_cumulative_hazard


def residuals_of(outcome: Outcome, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Observed less expected events, and their variances. All three are patients × outputs."""
    if isinstance(outcome, Survival):
        baseline = log_cumulative_hazard(outcome, scores[:, 0], outcome.time)
        expected = np.exp(baseline[:, None] + scores)
        return outcome.event[:, None] - expected, expected
    if isinstance(outcome, Binary):
        observed, expected = outcome.event[:, None], expit(scores)
    else:
        observed, expected = np.eye(scores.shape[1])[outcome.codes], softmax(scores, axis=1)
    return observed - expected, expected * (1 - expected)
