"""The bias-corrected and accelerated (BCa) bootstrap, and differences between cohorts."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from helpers.evaluation.intervals import Interval
from helpers.evaluation.results import Result
from helpers.models.transforms import settled

FIXED_SCORES = "other patients given these same fits: it allows for no refitting"


def bca_interval(
    estimate: float, resampled: np.ndarray, influence: np.ndarray, *, level: float = 0.95
) -> Interval:
    """Efron's interval, from a statistic's bootstrap values and each patient's influence on it."""
    ours, others = settled(estimate), settled(resampled)
    below = ((others < ours).mean() + (others <= ours).mean()) / 2
    bias = ndtri(np.clip(below, 0.5 / len(others), 1 - 0.5 / len(others)))
    spread = (settled(influence) ** 2).sum()
    acceleration = (influence**3).sum() / (6 * spread**1.5) if spread else 0.0
    z = bias + ndtri([(1 - level) / 2, (1 + level) / 2])
    low, high = np.quantile(others, ndtr(bias + z / (1 - acceleration * z)))
    return Interval(estimate, float(low), float(high), level)


def bootstrap_auc(result: Result, *, seed: int, resamples: int = 2000) -> Interval:
    """A result's mean AUC, with the BCa interval from resampling cases and controls.

    Scores stay as they are, and only patients scored by the same fit are compared.
    """
    wins, meetings = _pairs(result)
    if not meetings.any():
        return Interval(np.nan, np.nan, np.nan)
    cases, controls = _draws(*wins.shape, resamples, seed)

    def resampled(pairs: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", cases @ pairs, controls)

    # With one split every pair meets equally often, in any resample.
    won = resampled(wins)
    met = resampled(meetings) if np.ptp(meetings) else np.full(resamples, meetings.sum())
    estimate = wins.sum() / meetings.sum()
    excess = (wins - estimate * meetings) / meetings.sum()
    influence = np.concatenate([excess.sum(axis=1), excess.sum(axis=0)])
    limits = bca_interval(estimate, won[met > 0] / met[met > 0], influence)
    # Scores are kept for the first repeats only; the mean is that of them all.
    low, high = np.array([limits.low, limits.high]) + (result.mean - estimate)
    return Interval(result.mean, low, high, covers=FIXED_SCORES).clipped(0, 1)


def _pairs(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """Cases × controls: how often the case scored higher, and how often one fit scored both.

    Each split has a total weight of one, so the ratio of the sums is the mean AUC over splits.
    """
    event = result.cohort.outcome.strata.astype(bool)
    tested = np.unique(np.concatenate([split.test for split in result.splits]))
    cases, controls = tested[event[tested]], tested[~event[tested]]
    wins, meetings = np.zeros((2, len(cases), len(controls)))
    for split in result.splits:
        is_case, score = event[split.test], settled(split.test_output[:, 0])
        lead = np.sign(score[is_case, None] - score[~is_case])
        if lead.size:
            rows = cases.searchsorted(split.test[is_case])[:, None]
            columns = controls.searchsorted(split.test[~is_case])
            wins[rows, columns] += (lead + 1) / (2 * lead.size)
            meetings[rows, columns] += 1 / lead.size
    return wins, meetings


@lru_cache(maxsize=4)
def _draws(n_cases: int, n_controls: int, resamples: int, seed: int) -> list[np.ndarray]:
    """For the cases, then the controls: how often each is drawn in each resample."""
    rng, counts = np.random.default_rng(seed), []
    for n in (n_cases, n_controls):
        drawn = rng.integers(n, size=(resamples, n)) + n * np.arange(resamples)[:, None]
        counts.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(-1, n).astype(float))
    return counts


def independent_difference(first: Interval, second: Interval) -> Interval:
    """`first` minus `second`, for estimates from different patients.

    Each limit adds in quadrature the margins that lie on its side, so skewed intervals stay so.
    """
    difference = first.estimate - second.estimate
    down = np.hypot(first.estimate - first.low, second.high - second.estimate)
    up = np.hypot(first.high - first.estimate, second.estimate - second.low)
    return Interval(difference, float(difference - down), float(difference + up), first.level)
