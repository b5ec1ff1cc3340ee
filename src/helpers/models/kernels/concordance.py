"""Harrell's C."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from helpers.errors import InputError


def concordance(
    time: ArrayLike, event: ArrayLike, score: ArrayLike, weights: np.ndarray | None = None
) -> float:
    """The share of comparable pairs in which the patient who fails first has the higher score.

    As in R's `survival::concordance`, a tie in score counts a half, two events at one time are not
    comparable, and a patient censored at the time of an event outlived it. Without a comparable
    pair the answer is 0.5. A pair has the weight of the patient who fails first.
    """
    time, score = np.asarray(time, dtype=float), np.asarray(score, dtype=float)
    event = np.asarray(event, dtype=bool)
    if time.ndim != 1 or not time.shape == event.shape == score.shape:
        raise InputError(
            f"Times, events and scores have shapes {time.shape}, {event.shape} and {score.shape}. "
            "Give one of each for every patient."
        )
    if np.isnan(time).any() or np.isnan(score).any():
        raise InputError("A time or a score is missing. Leave those patients out, or impute.")
    latest_first = np.lexsort((event, -time))
    rank = np.searchsorted(np.sort(score), score[latest_first])
    weights = np.ones(len(time)) if weights is None else weights[latest_first].astype(float)
    return _concordant_share(time[latest_first], event[latest_first], rank, weights)


@njit(cache=True, nogil=True)
def _concordant_share(
    time: np.ndarray, event: np.ndarray, rank: np.ndarray, weights: np.ndarray
) -> float:
    """Walk back in time, keeping the score ranks of those who lived longer in a Fenwick tree."""
    tree = np.zeros(len(time) + 1, dtype=np.int64)
    at_rank = np.zeros(len(time), dtype=np.int64)
    survivors, pairs, concordant = 0, 0.0, 0.0
    for patient in range(len(time)):
        if not event[patient]:
            continue
        while time[survivors] > time[patient] or not event[survivors]:
            at_rank[rank[survivors]] += 1
            node = rank[survivors] + 1
            while node < len(tree):
                tree[node] += 1
                node += node & -node
            survivors += 1
        pairs += weights[patient] * survivors
        concordant += 0.5 * weights[patient] * at_rank[rank[patient]]
        node = rank[patient]
        while node > 0:
            concordant += weights[patient] * tree[node]
            node -= node & -node
    return concordant / pairs if pairs else 0.5
