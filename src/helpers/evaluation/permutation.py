"""Testing a best cut-off by repeating the whole analysis on shuffled outcomes."""

from dataclasses import dataclass

import numpy as np

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import Apparent
from helpers.models.best_cut_off import BestCutOff
from helpers.models.fitted import Fitted
from helpers.models.recipe import Recipe


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The maximised statistic, with the patients' outcomes and with each shuffle of them.

    It is NaN where the model was empty or no cut was possible, which counts as no separation.
    """

    observed: float
    shuffled: np.ndarray
    #: The log-rank p-values of the chosen cuts, as if each had been fixed in advance.
    uncorrected_p: float
    shuffled_uncorrected_p: np.ndarray

    @property
    def p(self) -> float:
        return permutation_p(self.observed, self.shuffled)

    @property
    def uncorrected_false_positives(self) -> int:
        """How many shuffles the uncorrected test calls significant at 5%."""
        return int((self.shuffled_uncorrected_p < 0.05).sum())

    def metrics(self, key: str) -> dict[str, float]:
        return {
            f"{key}.statistic": self.observed,
            f"{key}.p": self.p,
            f"{key}.uncorrected_p": self.uncorrected_p,
            f"{key}.n_shuffles": len(self.shuffled),
            f"{key}.uncorrected_false_positives": self.uncorrected_false_positives,
        }


def permutation_p(observed: float, shuffled: np.ndarray) -> float:
    """The share of arrangements, the observed one included, with a statistic as large."""
    if np.isnan(observed):
        return 1.0
    return float((1 + np.sum(shuffled.round(8) >= round(observed, 8))) / (1 + len(shuffled)))


def cut_off_test(cohort: Cohort, model: Recipe, *, shuffles: int, seed: int) -> PermutationTest:
    """Test a recipe that ends in `BestCutOff`. Every step is refitted for every shuffle.

    The null hypothesis is that none of the predictors is related to the outcome, so clinical
    variables alone can reject it.
    """
    arm = Arm(model, keep=_maximum)
    arms = {"observed": arm, "shuffled": arm.shuffled(shuffles)}
    evaluation = evaluate(cohort, arms, Apparent(), seed=seed, description="Permutations")
    ((observed, p),) = evaluation["observed"].kept
    shuffled, shuffled_p = np.array(evaluation["shuffled"].kept).T
    return PermutationTest(observed, shuffled, p, shuffled_p)


def _maximum(fitted: Fitted) -> tuple[float, float]:
    details = fitted.part(BestCutOff).learned.details
    return float(details["statistic"]), float(details["uncorrected_p"])
