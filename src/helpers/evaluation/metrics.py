"""How well scores order or name patients. A value below chance is never flipped."""

import numpy as np

from helpers.cohorts.outcomes import Binary, Classes, Outcome
from helpers.models.kernels.concordance import concordance
from helpers.models.transforms import settled

METRIC_NAMES = {"auc": "AUC", "c_index": "C-index", "kappa": "kappa"}
CHANCE = {"auc": 0.5, "c_index": 0.5, "kappa": 0.0}


def auc(event: np.ndarray, score: np.ndarray) -> float:
    """The chance that a case outscores a control, a tie counting a half; NaN without both."""
    cases, controls = score[event], np.sort(score[~event])
    if not len(cases) or not len(controls):
        return np.nan
    beaten = controls.searchsorted(cases, "left") + controls.searchsorted(cases, "right")
    return float(beaten.sum() / (2 * len(cases) * len(controls)))


def confusion_counts(truth: np.ndarray, called: np.ndarray, n_classes: int) -> np.ndarray:
    """Patients by true class (rows) and called class (columns)."""
    return np.bincount(truth * n_classes + called, minlength=n_classes**2).reshape(n_classes, -1)


def kappa(counts: np.ndarray) -> float:
    """Cohen's kappa of a confusion matrix; NaN where chance alone gives full agreement."""
    total = counts.sum()
    by_chance = counts.sum(axis=0) @ counts.sum(axis=1)
    if by_chance == total**2:
        return np.nan
    return float((total * np.trace(counts) - by_chance) / (total**2 - by_chance))


def measure(outcome: Outcome, output: np.ndarray) -> float:
    """The outcome's own metric for a model's output (patients × columns); NaN if undefined."""
    if isinstance(outcome, Classes):
        called = settled(output[:, : len(outcome.labels)]).argmax(axis=1)
        return kappa(confusion_counts(outcome.codes, called, len(outcome.labels)))
    score = settled(output[:, 0])
    if isinstance(outcome, Binary):
        return auc(outcome.event, score)
    return concordance(outcome.time, outcome.event, score) if outcome.event.any() else np.nan
