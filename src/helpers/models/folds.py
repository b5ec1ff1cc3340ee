"""Cross-validation folds."""

import numpy as np

from helpers.errors import InputError


def stratified_folds(strata: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """A fold from 0 to `n_folds` - 1 for each row.

    Folds differ by at most one row in size, and by at most one in their share of any stratum.
    """
    strata = np.asarray(strata)
    if not 2 <= n_folds <= len(strata):
        raise InputError(
            f"Cannot split {len(strata)} patients into {n_folds} folds. "
            "Use at least 2 folds, and no more folds than patients."
        )
    shuffled = rng.permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    folds = np.empty(len(strata), dtype=np.int64)
    # Dealt like cards: each stratum starts at the fold where the last one stopped.
    folds[by_stratum] = np.arange(len(strata)) % n_folds
    return folds
