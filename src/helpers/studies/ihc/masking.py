"""A test of prediction with stains missing: hide some at random from held-out cases."""

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.classes import Calls
from helpers.evaluation.evaluator import refit
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import KFold
from helpers.models.partial_panel import PartialPanel
from helpers.models.recipe import Recipe
from helpers.studies.ihc.cases import classes_of

MOST_HIDDEN = 4
STRATEGIES = (
    "Averaged over the hidden stains",
    "Hidden stains read as the commonest score",
    "Averaged, after one more stain at random",
    "Averaged, after the suggested stain",
)


def masking_test(cohort: Cohort, model: Recipe, splitter: KFold, *, seed: int) -> pd.DataFrame:
    """Kappa and calibration by strategy and number of stains hidden, over the first repeat.

    The panel, the equation and the staining rates all come from the training folds. A panel with
    fewer stains than are to be hidden has them all hidden.
    """
    outcome, rng = classes_of(cohort), np.random.default_rng(seed)
    shape = (len(STRATEGIES), MOST_HIDDEN + 1, len(outcome), len(outcome.labels))
    probabilities = np.empty(shape)
    for fold in range(min(splitter.folds, outcome.n_scarce)):
        fitted, split = refit(cohort, Arm(model), splitter, seed=seed, fold=fold)
        panel, scores = (
            PartialPanel.of(fitted, outcome, split.train),
            fitted.inputs[0].output.values,
        )
        commonest = np.array([np.bincount(c).argmax() for c in scores[split.train].T.astype(int)])
        for case in split.test:
            order = rng.permutation(scores.shape[1])
            for n_hidden in range(MOST_HIDDEN + 1):
                guesses = _guesses(panel, scores[case], order[:n_hidden], commonest)
                probabilities[:, n_hidden, case] = guesses
    rows = {}
    for strategy, by_hidden in zip(STRATEGIES, probabilities, strict=True):
        for n_hidden, calls in enumerate(Calls(outcome, own) for own in by_hidden):
            rows[strategy, n_hidden] = {
                "kappa": calls.kappa,
                "accuracy": calls.correct.mean(),
                "mean probability of the call": calls.confidence.mean(),
            }
    return pd.DataFrame(rows).T.rename_axis(["strategy", "stains hidden"])


def _guesses(
    panel: PartialPanel, scores: np.ndarray, hidden: np.ndarray, commonest: np.ndarray
) -> list[np.ndarray]:
    """One case's probabilities under each of STRATEGIES. `hidden` is in random order."""

    def reading(stains: np.ndarray, values: np.ndarray | float = np.nan) -> np.ndarray:
        read = scores.copy()
        read[stains] = values
        return read

    averaged = panel.outlook(reading(hidden))
    if not len(hidden):
        return [averaged.probabilities] * len(STRATEGIES)
    others = (
        reading(hidden, commonest[hidden]),
        reading(hidden[:-1]),
        reading(hidden[hidden != averaged.next_stain]),
    )
    return [averaged.probabilities, *(panel.outlook(read).probabilities for read in others)]
