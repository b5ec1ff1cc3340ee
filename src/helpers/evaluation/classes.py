"""How well probabilities over several classes name the diagnosis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from helpers.cohorts.outcomes import Classes
from helpers.evaluation.diagnostic import Confusion
from helpers.evaluation.intervals import Interval, proportion_interval
from helpers.evaluation.metrics import auc, confusion_counts, kappa
from helpers.evaluation.results import Result
from helpers.models.transforms import settled


def kappa_error(counts: np.ndarray) -> float:
    """Kappa's large-sample standard error (Fleiss, Cohen and Everitt, Psychol Bull 1969;72:323)."""
    agreement, shares = kappa(counts), counts / counts.sum()
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    influence = np.eye(len(counts)) - (1 - agreement) * (columns[:, None] + rows)
    variance = (shares * (influence - (shares * influence).sum()) ** 2).sum()
    return float(np.sqrt(variance / counts.sum()) / (1 - rows @ columns))


def class_aucs(codes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The AUC of each column (a class's probability) for that class against all others."""
    return np.array([auc(codes == k, column) for k, column in enumerate(settled(probabilities).T)])


@dataclass(frozen=True, eq=False)
class Calls:
    """Diagnoses beside probabilities (patients × classes). The likeliest class is called."""

    truth: Classes
    probabilities: np.ndarray
    #: Which fit scored each patient, where there are several.
    fits: np.ndarray | None = None

    @classmethod
    def out_of_sample(cls, result: Result) -> Self:
        """The held-out probabilities of an evaluation's first repeat."""
        splits, outcome = result.repeats[0].splits, result.cohort.outcome
        assert isinstance(outcome, Classes)
        tested = [split.test for split in splits]
        return cls(
            outcome.take(np.concatenate(tested)),
            softmax(np.vstack([split.test_output for split in splits]), axis=1),
            np.repeat(range(len(splits)), list(map(len, tested))),
        )

    @cached_property
    def called(self) -> np.ndarray:
        return settled(self.probabilities).argmax(axis=1)

    @property
    def correct(self) -> np.ndarray:
        return self.called == self.truth.codes

    @property
    def confidence(self) -> np.ndarray:
        """The probability of the class that was called."""
        return settled(self.probabilities.max(axis=1))

    @property
    def counts(self) -> np.ndarray:
        return confusion_counts(self.truth.codes, self.called, len(self.truth.labels))

    @property
    def kappa(self) -> float:
        return kappa(self.counts)

    @property
    def kappa_error(self) -> float:
        # At perfect agreement the large-sample formula gives zero, however few the cases.
        return kappa_error(self.counts) if settled(self.kappa) < 1 else np.nan

    def accuracy(self, among: np.ndarray) -> Interval:
        return proportion_interval(int(self.correct[among].sum()), int(among.sum()))

    def aucs(self) -> np.ndarray:
        """Each class against the rest. Only patients scored by the same fit are ranked together:
        holding out a rare case lowers its class's intercept, which would count against it."""
        fits = np.zeros(len(self.truth)) if self.fits is None else self.fits
        won, pairs = np.zeros((2, len(self.truth.labels)))
        for among in fits == np.unique(fits)[:, None]:
            members = np.bincount(self.truth.codes[among], minlength=len(won))
            own = members * (among.sum() - members)
            won += own * np.nan_to_num(
                class_aucs(self.truth.codes[among], self.probabilities[among])
            )
            pairs += own
        return won / np.where(pairs > 0, pairs, np.nan)

    def by_class(self) -> pd.DataFrame:
        """Sensitivity and specificity, with counts and exact intervals, and AUC."""
        labels = pd.Index(self.truth.labels, name=self.truth.name)
        rows = [
            Confusion.of(self.truth.codes == k, self.called == k).row() for k in range(len(labels))
        ]
        table = pd.DataFrame(rows, labels)[["sensitivity", "specificity"]]
        return table.assign(AUC=self.aucs())

    def by_confidence(self, edges: tuple[float, ...] = (0.5, 0.65, 0.8, 0.95)) -> pd.DataFrame:
        """The share of right calls in bands of predicted probability, with exact intervals."""
        bands = np.searchsorted(edges, self.confidence, side="right")
        rows = []
        for band in np.unique(bands):
            among = bands == band
            right = self.accuracy(among)
            rows.append(
                (among.sum(), self.confidence[among].mean(), right.estimate, right.low, right.high)
            )
        return pd.DataFrame(rows, columns=["cases", "predicted", "right", "low", "high"])

    def summary(self, confident: float) -> dict[str, float]:
        """Kappa and accuracy, and the calls made with a probability of `confident` or more."""
        sure = self.confidence >= confident
        return {
            "cases": len(self.truth),
            "kappa": self.kappa,
            "kappa SE": self.kappa_error,
            "accuracy": float(self.correct.mean()),
            "confident calls": int(sure.sum()),
            "accuracy if confident": self.accuracy(sure).estimate,
        }
