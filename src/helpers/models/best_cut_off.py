"""The cut-off that best separates two groups' survival.

The winner of such a search looks impressive even on noise. Its hazard ratio and p-value mean
nothing until `evaluation.permutation` has repeated the search on shuffled outcomes.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from helpers.cohorts.outcomes import Survival
from helpers.models.recipe import Learned, Step, Training
from helpers.models.transforms import Threshold, settled

Criterion = Literal["hazard_ratio", "log_rank"]

#: In a larger cohort this many evenly spaced cuts are tried, so that the cost stays linear.
MOST_CUTS = 400


@dataclass(frozen=True, eq=False)
class Cuts:
    """High against low scores at each cut-off tried. A hazard ratio that is not finite is NaN."""

    cut_off: np.ndarray
    hazard_ratio: np.ndarray
    #: The log-rank z: positive where high scores have more events than expected.
    log_rank: np.ndarray

    @property
    def p(self) -> np.ndarray:
        """The log-rank p-value that each cut would have, had it been fixed in advance."""
        return 2 * ndtr(-abs(self.log_rank))

    def table(self) -> pd.DataFrame:
        columns = {"hazard ratio": self.hazard_ratio, "log-rank z": self.log_rank, "p": self.p}
        return pd.DataFrame(columns, pd.Index(self.cut_off, name="cut-off"))


def try_cuts(scores: np.ndarray, outcome: Survival, smallest_group: float = 0.1) -> Cuts:
    """Every cut midway between two scores that leaves `smallest_group` of patients a side."""
    scores = settled(scores)
    values, counts = np.unique(scores, return_counts=True)
    below = counts.cumsum()[:-1]
    allowed = np.minimum(below, len(scores) - below) >= settled(smallest_group * len(scores))
    cut_offs = ((values[:-1] + values[1:]) / 2)[allowed]
    if len(cut_offs) > MOST_CUTS:
        cut_offs = cut_offs[np.linspace(0, len(cut_offs) - 1, MOST_CUTS).round().astype(int)]

    order = np.argsort(outcome.time)
    time, event = outcome.time[order], outcome.event[order]
    high = scores[order] > cut_offs[:, None]
    times, first, group, tied = np.unique(
        time[event], return_index=True, return_inverse=True, return_counts=True
    )
    start = time.searchsorted(times)
    # Cuts × event times: how many high scorers are at risk, and how many have the event.
    high_at_risk = high[:, ::-1].cumsum(axis=1)[:, ::-1][:, start]
    high_events = np.add.reduceat(high[:, event].astype(int), first, axis=1)
    at_risk, observed = len(time) - start, high_events.sum(axis=1)

    share = high_at_risk / at_risk
    variance = (share * (1 - share)) @ (tied * (at_risk - tied) / (at_risk - 1).clip(min=1))
    z = (observed - share @ tied) / np.sqrt(np.where(variance > 0, variance, np.inf))

    low_at_risk, low_events = at_risk - high_at_risk, tied - high_events
    finite = (high_events * low_at_risk).any(axis=1) & (low_events * high_at_risk).any(axis=1)
    # Efron's rule: tied events leave the risk set gradually.
    gone = (np.arange(len(group)) - first[group]) / tied[group]
    ratio = np.full(len(cut_offs), np.nan)
    ratio[finite] = _hazard_ratios(
        observed[finite],
        (high_at_risk[:, group] - gone * high_events[:, group])[finite],
        (low_at_risk[:, group] - gone * low_events[:, group])[finite],
    )
    return Cuts(cut_offs, ratio, z)


def _hazard_ratios(observed: np.ndarray, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Cox's estimate for each row, by Newton's method with a bounded step."""
    log_ratio = np.zeros(len(observed))
    for _ in range(50):
        weighted = high * np.exp(log_ratio)[:, None]
        share = weighted / (weighted + low)
        step = (observed - share.sum(axis=1)) / (share * (1 - share)).sum(axis=1)
        log_ratio += step.clip(-1, 1)
        if (abs(step) < 1e-7).all():
            break
    return np.exp(log_ratio)


@dataclass(frozen=True)
class BestCutOff(Step):
    """Cut the score where it best separates two groups.

    The best cut has the largest log-rank z, or finite hazard ratio; of ties, the lowest wins.
    Without a possible cut, nobody is at high risk. Details: `cut_off`, `cuts`, `statistic` (the
    maximum, NaN without a cut) and `uncorrected_p`.
    """

    by: Criterion = "log_rank"
    smallest_group: float = 0.1
    kind: ClassVar[str] = "choosing a cut-off"

    def fit(self, training: Training) -> Learned:
        scores = training.table.values[:, 0]
        cuts = try_cuts(scores, training.outcome_as(Survival), self.smallest_group)
        statistics = getattr(cuts, self.by)
        if np.isnan(statistics).all():
            cut_off, statistic, p = float(scores.max()), np.nan, np.nan
        else:
            best = np.nanargmax(statistics.round(8))
            cut_off, statistic, p = float(cuts.cut_off[best]), statistics[best], cuts.p[best]
        details = {"cut_off": cut_off, "cuts": cuts, "statistic": statistic, "uncorrected_p": p}
        return Learned((Threshold(cut_off),), details)
