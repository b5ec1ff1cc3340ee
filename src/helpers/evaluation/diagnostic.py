"""The accuracy of a yes-or-no call."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.evaluation.intervals import Interval, ProportionMethod, proportion_interval
from helpers.evaluation.metrics import confusion_counts


@dataclass(frozen=True)
class Confusion:
    """Patients by outcome and call."""

    true_negative: int
    false_positive: int
    false_negative: int
    true_positive: int

    @classmethod
    def of(cls, event: ArrayLike, called: ArrayLike) -> Self:
        counts = confusion_counts(np.asarray(event, dtype=int), np.asarray(called, dtype=int), 2)
        return cls(*counts.ravel().tolist())

    @property
    def n_ruled_out(self) -> int:
        return self.true_negative + self.false_negative

    def fractions(self) -> dict[str, tuple[int, int]]:
        """Each measure's numerator and denominator."""
        tn, fp = self.true_negative, self.false_positive
        fn, tp = self.false_negative, self.true_positive
        return {
            "accuracy": (tp + tn, tp + tn + fp + fn),
            "sensitivity": (tp, tp + fn),
            "specificity": (tn, tn + fp),
            "PPV": (tp, tp + fp),
            "NPV": (tn, tn + fn),
        }

    def intervals(
        self, *, level: float = 0.95, method: ProportionMethod = "exact"
    ) -> dict[str, Interval]:
        """Each measure; one without a denominator, such as NPV with nobody ruled out, is NaN."""
        return {
            name: proportion_interval(*fraction, level=level, method=method)
            for name, fraction in self.fractions().items()
        }

    def row(self, *, level: float = 0.95, method: ProportionMethod = "exact") -> pd.Series:
        """The measures as text, with their counts: "15/15: 100% (82% to 100%)"."""
        intervals = self.intervals(level=level, method=method)
        return pd.Series(
            {
                name: f"{hits}/{trials}: {intervals[name]:.0%}" if trials else "undefined"
                for name, (hits, trials) in self.fractions().items()
            }
        )
