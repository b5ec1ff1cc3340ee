"""The likelihood of a gene's dispersion, within one group of patients."""

import math

import numpy as np

from helpers.models.kernels.vectors import entry_point, inner

_TOLERANCE, _MOST_STEPS = 1e-8, 100


@entry_point
def adjusted_profiles(reads: np.ndarray, sizes: np.ndarray, dispersions: np.ndarray) -> np.ndarray:
    """Genes × dispersions: the log likelihood at the best mean, with Cox and Reid's adjustment.

    `reads` is genes × patients, each gene with some reads, and `sizes` holds the library sizes.
    Terms that do not depend on the dispersion are left out.
    """
    profiles = np.empty((len(reads), len(dispersions)))
    for gene, counts in enumerate(reads):
        rate = counts.sum() / sizes.sum()  # exact without dispersion
        for k, dispersion in enumerate(dispersions):
            rate = _best_rate(counts, sizes, dispersion, rate)
            shape, total, information = 1 / dispersion, 0.0, 0.0
            for count, size in zip(counts, sizes):  # noqa: B905  (numba has no `strict`)
                mean = rate * size
                information += mean * shape / (mean + shape)
                total += math.lgamma(count + shape) - (count + shape) * math.log(mean + shape)
            total += counts.sum() * math.log(rate)
            total += len(counts) * (shape * math.log(shape) - math.lgamma(shape))
            profiles[gene, k] = total - math.log(information) / 2
    return profiles


@inner
def _best_rate(counts: np.ndarray, sizes: np.ndarray, dispersion: float, rate: float) -> float:
    """Newton's method on the log of the rate, in which the likelihood is concave."""
    for _ in range(_MOST_STEPS):
        slope = curvature = 0.0
        for i in range(len(counts)):
            mean = rate * sizes[i]
            weight = 1 / (1 + dispersion * mean)
            slope += (counts[i] - mean) * weight
            curvature += mean * (1 + dispersion * counts[i]) * weight * weight
        step = min(max(slope / curvature, -1.0), 1.0)
        rate *= math.exp(step)
        if abs(step) < _TOLERANCE:
            break
    return rate
