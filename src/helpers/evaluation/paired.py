"""Change in a score between two visits of the same patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers.evaluation.intervals import Interval, t_interval
from helpers.models.transforms import settled


@dataclass(frozen=True, eq=False)
class PairedChange:
    """`pairs` has a row a patient and a column a visit, the earlier first."""

    pairs: pd.DataFrame
    #: The later score less the earlier, with the paired t-test's interval and p-value.
    change: Interval
    n_rose: int


def paired_change(scores: pd.DataFrame, earlier: str, later: str) -> PairedChange:
    """Compare two columns of patients × visits, in the patients who have both."""
    pairs = scores.reindex(columns=[earlier, later]).dropna()
    changes = pairs[later] - pairs[earlier]
    error = changes.std() / np.sqrt(max(len(changes), 1))
    mean = t_interval(changes.mean(), error, len(changes) - 1, covers="the mean change")
    return PairedChange(pairs, mean, int((settled(changes.to_numpy()) > 0).sum()))
