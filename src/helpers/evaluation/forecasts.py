"""Out-of-sample probabilities beside what happened: calibration, Brier score and net benefit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from helpers.cohorts.outcomes import Binary, Classes, Outcome, Survival
from helpers.evaluation.censoring import Censoring
from helpers.evaluation.intervals import Interval
from helpers.evaluation.results import Result, Scored
from helpers.evaluation.survival import proportional_hazards_p
from helpers.models import net
from helpers.models.freezing import usual_horizons
from helpers.models.hazard import log_cumulative_hazard
from helpers.models.kernels.concordance import concordance
from helpers.models.residuals import residuals_of
from helpers.models.transforms import settled


def horizon_for(outcome: Outcome) -> float | None:
    """The round time nearest the median time of the events; None if there is none to give."""
    if not isinstance(outcome, Survival):
        return None
    median = np.median(outcome.time[outcome.event])
    usable = [time for time in usual_horizons(outcome) if time < outcome.time.max()]
    return min(usable, key=lambda time: abs(time - median), default=None)


def probabilities(
    outcome: Outcome, split: Scored, horizon: float | None, *, informed: bool = True
) -> np.ndarray:
    """Test patients × classes, or × one event. The baseline comes from the training patients.

    Unless `informed`, every patient gets the training patients' overall risk.
    """
    trained = outcome.take(split.train)
    if isinstance(trained, Survival):
        assert horizon is not None
        train, test = informed * split.train_output[:, 0], informed * split.test_output[:, :1]
        return -np.expm1(-np.exp(log_cumulative_hazard(trained, train, horizon) + test))
    if not informed:
        return np.tile(_happened(trained, horizon).mean(axis=0), (len(split.test), 1))
    if isinstance(trained, Classes):
        return softmax(split.test_output, axis=1)
    return expit(split.test_output[:, :1])


def _happened(outcome: Outcome, horizon: float | None) -> np.ndarray:
    if isinstance(outcome, Classes):
        return np.eye(len(outcome.labels), dtype=bool)[outcome.codes]
    by_then = True if isinstance(outcome, Binary) else outcome.time <= horizon
    return (outcome.event & by_then)[:, None]


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Every test of every patient, one a row. Censored patients are weighted away.

    A score must be log odds or a log hazard ratio. Survival is judged at `horizon`.
    """

    result: Result
    horizon: float | None
    split: np.ndarray
    position: np.ndarray
    #: The score less the training patients' mean: zero for all under an empty model.
    centred: np.ndarray
    predicted: np.ndarray
    uninformed: np.ndarray
    happened: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, result: Result, horizon: float | None) -> Self:
        outcome, splits = result.cohort.outcome, result.splits
        position = np.concatenate([split.test for split in splits])
        weight = np.ones(len(outcome))
        if isinstance(outcome, Survival):
            assert horizon is not None
            tested = np.unique(position)
            weight[tested] = Censoring.of(outcome.take(tested)).weights(horizon)
        centred = [s.test_output[:, 0] - s.train_output[:, 0].mean() for s in splits]
        return cls(
            result,
            horizon,
            split=np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
            position=position,
            centred=settled(np.concatenate(centred)),
            predicted=np.vstack([probabilities(outcome, s, horizon) for s in splits]),
            uninformed=np.vstack(
                [probabilities(outcome, s, horizon, informed=False) for s in splits]
            ),
            happened=_happened(outcome, horizon)[position],
            weight=weight[position],
        )

    @property
    def outcome(self) -> Outcome:
        return self.result.cohort.outcome.take(self.position)

    def _mean(self, values: np.ndarray) -> Interval:
        """A mean over patients, whose error is judged by each split's share of it."""
        return self._around(values.mean(), values - values.mean(), np.ones(len(values)))

    def _around(self, estimate: float, scores: np.ndarray, slopes: np.ndarray) -> Interval:
        """The interval for the root of a summed estimating function, linearised by split."""
        by_split = np.bincount(self.split, scores) / np.bincount(self.split, slopes).mean()
        return self.result.over_splits(estimate + by_split, float(estimate))

    def _losses(self, predicted: np.ndarray) -> np.ndarray:
        return self.weight * ((predicted - self.happened) ** 2).sum(axis=1)

    def brier(self) -> Interval:
        """The mean squared error of the probabilities, summed over any classes."""
        return replace(self._mean(self._losses(self.predicted)).clipped(0, 2), p=np.nan)

    def brier_gain(self) -> Interval:
        """How much lower it is than when every patient is given the overall risk."""
        return self._mean(settled(self._losses(self.uninformed) - self._losses(self.predicted)))

    def slope(self) -> Interval:
        """The coefficient of the score when refitted on the tested; under 1 it is too extreme."""
        outcome, score = self.outcome, self.centred
        if isinstance(outcome, Classes) or not np.ptp(score):
            return Interval(np.nan, np.nan, np.nan)
        # A penalty worth a prior SD of 30 only keeps a score that separates the outcomes finite.
        path = net.fit_path(
            score[:, None], outcome.y, l1_ratio=0, ties="breslow", lambdas=[1e-3 / len(score)]
        )
        slope = path.coefs.item()
        residuals, variances = residuals_of(outcome, slope * score[:, None] + path.intercepts)
        spread = score - np.average(score, weights=variances[:, 0])
        interval = self._around(slope, residuals[:, 0] * spread, variances[:, 0] * spread**2)
        return replace(interval, p=np.nan)

    def uno(self) -> Interval:
        """Uno's C up to the horizon, which does not depend on the pattern of censoring."""
        outcome = self.outcome
        assert isinstance(outcome, Survival)
        event, values = self.happened[:, 0], []
        for split in range(self.split.max() + 1):
            rows = self.split == split
            pairs = (outcome.time[rows], event[rows], self.centred[rows], self.weight[rows] ** 2)
            values.append(concordance(*pairs) if event[rows].any() else np.nan)
        return self.result.over_splits(np.array(values), null=0.5).clipped(0, 1)

    def proportional_hazards_p(self) -> float:
        """From each patient's first out-of-sample score."""
        outcome, first = self.outcome, np.unique(self.position, return_index=True)[1]
        assert isinstance(outcome, Survival)
        return proportional_hazards_p(outcome.take(first), self.centred[first])

    def measures(self) -> dict[str, Interval]:
        """All that suit the outcome, by their keys in metrics.json."""
        measures = {"brier": self.brier(), "brier_gain": self.brier_gain()}
        if not isinstance(self.outcome, Classes):
            measures["calibration_slope"] = self.slope()
        return measures | ({"uno_c": self.uno()} if isinstance(self.outcome, Survival) else {})

    def curve(self, groups: int = 5) -> pd.DataFrame:
        """Observed against predicted risk, by group; for classes, that of the class called."""
        rows, called = np.arange(len(self.split)), settled(self.predicted).argmax(axis=1)
        predicted, happened = self.predicted[rows, called], self.happened[rows, called]
        # Empty models differ only by their training sets' event rates, which is no ranking.
        rank = settled(predicted) if isinstance(self.outcome, Classes) else self.centred
        edges = np.quantile(rank, np.arange(1, groups) / groups, method="lower")
        group = np.searchsorted(edges, rank)
        points = []
        for members in (group == each for each in np.unique(group[self.weight > 0])):
            weight = self.weight * members
            risk = np.average(happened, weights=weight)
            observed = self._around(risk, weight * (happened - risk), weight).clipped(0, 1)
            points.append((predicted[members].mean(), risk, observed.low, observed.high))
        return pd.DataFrame(points, columns=["predicted", "observed", "low", "high"])

    def net_benefit(self, thresholds: np.ndarray) -> pd.DataFrame:
        """Vickers and Elkin's decision curve, for acting on the model and for acting on all."""
        happened, odds = self.happened[:, 0], thresholds / (1 - thresholds)
        acted = settled(self.predicted) >= thresholds
        gains = self.weight[:, None] * np.where(happened[:, None], 1, -odds)
        columns = {"model": (gains * acted).mean(axis=0), "everyone": gains.mean(axis=0)}
        return pd.DataFrame(columns, pd.Index(thresholds, name="threshold"))
