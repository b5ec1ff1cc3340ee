"""A learner that is told nearly everything, to show how much the patients can teach at all.

It knows which layer holds the signal, the signal's form and size, and which features make up each
module. It must still find which features or modules matter and their signs, and the clinical
weights. Its score is the posterior mean (for a dense signal, the mode).
"""

import numpy as np
import scenarios
from numba import njit

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Outcome, Survival
from helpers.models.recommended import CLINICAL_PENALTY
from helpers.models.residuals import residuals_of

#: Metropolis steps for each term of the signal, of which the first tenth are discarded.
STEPS = 6_000
#: The correlation of a module's mean with its factor.
RELIABILITY = 0.96


def informed_score(cohort: Cohort, signal: str, n_training: int) -> np.ndarray:
    """Every patient's score, learned from the first `n_training`."""
    clinical, outcome = cohort.clinical.to_numpy(), cohort.outcome.take(np.arange(n_training))
    first, second = (cohort.layer(name).values.to_numpy() for name in scenarios.LAYERS)
    if signal == "dense":
        # The clinical weights get the variance of their Laplace prior.
        scaled = np.hstack([clinical * 2**0.5 / CLINICAL_PENALTY, first / first.shape[1] ** 0.5])
        return _ridge(scaled, outcome)
    if signal == "sparse":
        return _few_terms(clinical, first / 5**0.5, 5, outcome)
    # The second layer measures the same factors less well.
    measured = first + second / 9 * (signal == "correlated")
    modules = measured.reshape(len(first), -1, scenarios.N_MODULES).mean(axis=1)
    n_terms = 0 if signal == "absent" else 3
    return _few_terms(clinical, modules / modules.std() * RELIABILITY / 3**0.5, n_terms, outcome)


def _ridge(values: np.ndarray, outcome: Outcome) -> np.ndarray:
    """With a standard normal prior on every weight, by Newton's method on the patients' kernel."""
    n = len(outcome)
    kernel, dual = values @ values[:n].T, np.zeros((n, 1))
    for _ in range(12):
        score = kernel[:n] @ dual
        residuals, variances = residuals_of(outcome, score)
        dual = np.linalg.solve(variances * kernel[:n] + np.eye(n), variances * score + residuals)
    return kernel @ dual[:, 0]


def _few_terms(clinical: np.ndarray, terms: np.ndarray, count: int, outcome: Outcome) -> np.ndarray:
    """The clinical variables, plus the sum of `count` of the terms, each with either sign."""
    n, terms, is_cox = len(outcome), np.hstack([terms, -terms]), isinstance(outcome, Survival)
    rows = np.argsort(-outcome.time) if is_cox else np.arange(n)
    slopes = terms[:n].T @ residuals_of(outcome, np.zeros((n, 1)))[0][:, 0]
    proposal = np.exp(1.5 * np.minimum(slopes / slopes.std(), 3))
    data = (clinical[rows].T.copy(), terms[rows].T.copy(), outcome.event[rows] * 1.0, is_cox)
    weights, shares = _metropolis(*data, count, proposal / proposal.sum(), np.random.default_rng(0))
    return clinical @ weights + terms @ shares


@njit(cache=True)
def _metropolis(
    clinical: np.ndarray,
    terms: np.ndarray,
    event: np.ndarray,
    is_cox: bool,
    count: int,
    proposal: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean clinical weights, and how often each term is in the model."""
    weights, chosen = np.zeros(len(clinical)), np.argsort(-proposal)[:count]
    score, cumulative = terms[chosen].sum(axis=0), np.cumsum(proposal)[:-1]
    fit, steps = _log_likelihood(score, event, is_cox), STEPS * max(count, 1)
    weight_sums, term_counts = np.zeros(len(clinical)), np.zeros(len(terms))
    for step in range(steps):
        new_weights, new_chosen = weights.copy(), chosen.copy()
        if step % 4 == 0 or not count:
            j, move = rng.integers(0, len(weights)), rng.normal(0, 0.2)
            new_weights[j] += move
            new_score = score + move * clinical[j]
            odds = CLINICAL_PENALTY * (abs(weights[j]) - abs(new_weights[j]))
        else:
            place, j = rng.integers(0, count), np.searchsorted(cumulative, rng.random())
            new_chosen[place], new_score = j, score + terms[j] - terms[chosen[place]]
            odds = -np.inf if j in chosen else np.log(proposal[chosen[place]] / proposal[j])
        new_fit = _log_likelihood(new_score, event, is_cox)
        if np.log(rng.random()) < new_fit - fit + odds:
            weights, chosen, score, fit = new_weights, new_chosen, new_score, new_fit
        if step >= steps // 10:
            weight_sums += weights
            term_counts[chosen] += 1
    return weight_sums / (0.9 * steps), term_counts / (0.9 * steps)


@njit(cache=True)
def _log_likelihood(score: np.ndarray, event: np.ndarray, is_cox: bool) -> float:
    """Cox rows run from the latest time to the earliest, without ties."""
    if is_cox:
        return (event * (score - np.log(np.cumsum(np.exp(score))))).sum()
    return (event * score - np.log1p(np.exp(score))).sum()
