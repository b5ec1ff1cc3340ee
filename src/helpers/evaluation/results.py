"""What an evaluation found: metrics over splits, their intervals, and out-of-sample scores."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Classes, Outcome
from helpers.evaluation.intervals import (
    Interval,
    jackknife_error,
    resampling_error,
    t_interval,
    unanimous_interval,
)
from helpers.evaluation.metrics import CHANCE, measure
from helpers.evaluation.protocols import PROTOCOL_NAMES, Arm
from helpers.evaluation.splits import Splitter
from helpers.models.transforms import settled

REFITTED = "the method's mean performance when refitted on cohorts like this one"
ONE_MODEL = "this one fitted model's performance on patients like those tested"
SHUFFLED = "the mean over all shuffles of these patients' outcomes"


@dataclass(frozen=True, eq=False)
class Scored:
    """One model on one split. `train` and `test` are positions in the cohort."""

    train: np.ndarray
    test: np.ndarray
    train_output: np.ndarray
    test_output: np.ndarray
    columns: np.ndarray
    terms: np.ndarray
    converged: bool
    kept: Any

    @property
    def percentiles(self) -> np.ndarray:
        """Where each test score falls among the training scores: 0.5 under an empty model."""
        trained, tested = np.sort(settled(self.train_output[:, 0])), settled(self.test_output[:, 0])
        below = trained.searchsorted(tested, "left") + trained.searchsorted(tested, "right")
        return below / (2 * len(trained))

    @property
    def high_risk(self) -> np.ndarray:
        """The model's own calls or, without a cut-off, scores above the training median."""
        if "high_risk" in self.columns:
            return self.test_output[:, list(self.columns).index("high_risk")] > 0
        return settled(self.test_output[:, 0]) > settled(np.median(self.train_output[:, 0]))


@dataclass(frozen=True, eq=False)
class Repeat:
    """One model over the splits of one repeat. A split without events has the value NaN."""

    mean: float
    values: np.ndarray
    n_empty: int
    n_unconverged: int
    kept: tuple[Any, ...]
    splits: tuple[Scored, ...]


@dataclass(frozen=True, eq=False)
class Result:
    """One arm over all its repeats. `cohort` includes any validation patients."""

    cohort: Cohort
    splitter: Splitter
    arm: Arm
    repeats: tuple[Repeat, ...]

    @property
    def metric(self) -> str:
        return self.cohort.outcome.metric

    @property
    def means(self) -> np.ndarray:
        """The metric of each repeat."""
        return np.array([repeat.mean for repeat in self.repeats])

    @property
    def values(self) -> np.ndarray:
        """The metric of each split."""
        return np.concatenate([repeat.values for repeat in self.repeats])

    @property
    def mean(self) -> float:
        return _mean(self.means)

    @property
    def sd(self) -> float:
        """The standard deviation over splits."""
        return _sd(self.values)

    @property
    def mc_error(self) -> float:
        """How far the mean may move with other splits of these patients. It is no interval."""
        return _sd(self.means) / np.sqrt(max(len(_defined(self.means)), 1))

    @property
    def at_chance(self) -> bool:
        """For shuffled outcomes: whether the mean is within three standard errors of chance."""
        return bool(settled(abs(self.mean - CHANCE[self.metric])) <= 3 * self.mc_error)

    @property
    def n_empty(self) -> int:
        """Fits that gave every patient one score. They count in the mean, at chance."""
        return sum(repeat.n_empty for repeat in self.repeats)

    @property
    def n_unconverged(self) -> int:
        return sum(repeat.n_unconverged for repeat in self.repeats)

    @property
    def splits(self) -> list[Scored]:
        """The splits whose scores were kept: those of the first repeats."""
        return [split for repeat in self.repeats for split in repeat.splits]

    @property
    def kept(self) -> list[Any]:
        """What the arm's `keep` returned, for every split."""
        return [kept for repeat in self.repeats for kept in repeat.kept]

    @cached_property
    def patients(self) -> np.ndarray:
        """Positions of the patients who can be tested and have all that the model needs."""
        first = self.repeats[0].splits[0]
        return np.union1d(first.train, first.test) if self.splitter.resamples else first.test

    @cached_property
    def interval(self) -> Interval:
        """The mean with a 95% interval, and a p-value against chance."""
        chance = CHANCE[self.metric]
        if self.arm.permuted:
            df = len(_defined(self.means)) - 1
            interval = t_interval(self.mean, self.mc_error, df, covers=SHUFFLED, null=chance)
        elif self.splitter.resamples:
            interval = self.over_splits(self.values, self.mean, chance)
            if settled(self.mean) == 1:  # perfect on every split, which leaves no variance
                outcome = self.cohort.outcome.take(self.patients)
                interval = _unanimous(1.0, outcome, REFITTED)
        else:
            (split,) = self.splits
            interval = _on_test_set(self.cohort.outcome.take(split.test), split.test_output)
        return interval.clipped(2 * chance - 1, 1)

    def minus(self, other: "Result") -> Interval:
        """The paired difference from another result, on the splits and patients of both."""
        if self.arm.permuted or other.arm.permuted:
            raise ValueError("Shuffled outcomes have their own splits, and cannot be paired")
        if not self.cohort.patients.equals(other.cohort.patients):
            raise ValueError("Only results on the same cohort and splits can be paired")
        if self.splitter.resamples and np.array_equal(self.patients, other.patients):
            repeats = list(zip(self.repeats, other.repeats, strict=False))
            values = np.concatenate([ours.values - theirs.values for ours, theirs in repeats])
            mean = _mean(np.array([ours.mean - theirs.mean for ours, theirs in repeats]))
            return self._lead(values, mean)
        pairs = [
            _on_shared_patients(self.cohort.outcome, ours, theirs)
            for ours, theirs in zip(self.splits, other.splits, strict=False)
        ]
        if not self.splitter.resamples:
            return _on_test_set(*pairs[0])
        values = np.array([measure(y, ours) - measure(y, theirs) for y, ours, theirs in pairs])
        return self._lead(values)

    @property
    def beats_chance(self) -> bool:
        return bool(settled(self.interval.low) > CHANCE[self.metric])

    def improves_on(self, other: "Result") -> bool:
        """Whether a gain is shown. Beating a rival that fell below chance is no achievement."""
        return self.beats_chance and bool(settled(self.minus(other).low) > 0)

    def _lead(self, differences: np.ndarray, mean: float | None = None) -> Interval:
        """Two methods that happen to agree on every split may still differ on another cohort.

        So the variance is as if one of the splits had also differed by the metric's own SD.
        """
        return self.over_splits(differences, mean, unseen=self.sd**2 / len(differences))

    def over_splits(
        self, values: np.ndarray, mean: float | None = None, null: float = 0.0, unseen: float = 0.0
    ) -> Interval:
        """The interval of any statistic with a value for each of this result's splits.

        `unseen` is added to the variance between the splits.
        """
        mean = _mean(values) if mean is None else mean
        test_to_train = np.mean([len(s.test) / len(s.train) for s in self.repeats[0].splits])
        error = resampling_error(_defined(values), float(test_to_train), unseen)
        return t_interval(mean, error, len(_defined(values)) - 1, covers=REFITTED, null=null)

    def out_of_sample(self) -> pd.DataFrame:
        """Each tested patient's output from the first model that tested them, in cohort order.

        Averaging over repeats would describe an ensemble that nobody will use. Rank patients
        of different splits by `percentile`, not by `score`. Without a cut-off in the model,
        `high_risk` is a score above the training median. `position` is the place in the cohort.
        """
        rows = pd.concat(self._tested(split) for split in self.splits)
        first = rows.drop_duplicates("position").sort_values("position")
        return first.set_axis(self.cohort.patients[first["position"]])

    def _tested(self, split: Scored) -> pd.DataFrame:
        rows = pd.DataFrame(split.test_output, columns=split.columns).assign(position=split.test)
        if isinstance(self.cohort.outcome, Classes):
            return rows
        return rows.assign(percentile=split.percentiles, high_risk=split.high_risk)

    def term_shares(self) -> pd.Series:
        """The share of fits in which each term has a weight, most frequent first."""
        counts = Counter(term for split in self.splits for term in split.terms)
        shares = pd.Series(counts, dtype=float, name="share of fits") / len(self.splits)
        return shares.sort_index().sort_values(ascending=False, kind="stable").rename_axis("term")

    def metrics(self, key: str) -> dict[str, float]:
        """The entries for metrics.json, each starting with `key`."""
        named = f"{key}.{self.metric}"
        numbers = self.interval.metrics(named) | {
            f"{named}.sd": self.sd,
            f"{named}.mc_error": self.mc_error,
            f"{key}.n_patients": len(self.patients),
            f"{key}.n_splits": len(self.values),
            f"{key}.n_empty": self.n_empty,
            f"{key}.n_unconverged": self.n_unconverged,
        }
        return {name: number for name, number in numbers.items() if np.isfinite(number)}


@dataclass(frozen=True, eq=False)
class Evaluation(Mapping[str, Result]):
    """Results by arm. `first | second` joins two evaluations."""

    results: Mapping[str, Result]

    def __getitem__(self, key: str) -> Result:
        return self.results[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __or__(self, other: "Evaluation") -> "Evaluation":
        return Evaluation({**self.results, **other.results})

    def only(self, *keys: str) -> "Evaluation":
        return Evaluation({key: self[key] for key in keys})

    def metrics(self, prefix: str = "") -> dict[str, float]:
        entries = (result.metrics(prefix + key) for key, result in self.items())
        return {name: number for entry in entries for name, number in entry.items()}

    def intervals(self) -> dict[str, Interval]:
        """Each arm's interval, by the name that a reader sees."""
        return {PROTOCOL_NAMES.get(key, key): result.interval for key, result in self.items()}

    def table(self) -> pd.DataFrame:
        """A row an arm. Fits that did not converge get a column if there are any."""
        table = pd.DataFrame(
            {
                "mean": result.mean,
                "95% low": result.interval.low,
                "95% high": result.interval.high,
                "Monte-Carlo error": result.mc_error,
                "patients": len(result.patients),
                "splits": len(result.values),
                "empty models": result.n_empty,
                "not converged": result.n_unconverged,
            }
            for result in self.values()
        ).set_axis(pd.Index(self.intervals(), name="protocol"))
        if not table["not converged"].any():
            del table["not converged"]
        return table.dropna(axis="columns", how="all")


def _defined(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _mean(values: np.ndarray) -> float:
    return float(_defined(values).mean()) if len(_defined(values)) else np.nan


def _sd(values: np.ndarray) -> float:
    return float(_defined(values).std(ddof=1)) if len(_defined(values)) > 1 else np.nan


def _on_shared_patients(
    outcome: Outcome, first: Scored, second: Scored
) -> tuple[Outcome, np.ndarray, np.ndarray]:
    shared, in_first, in_second = np.intersect1d(first.test, second.test, return_indices=True)
    return outcome.take(shared), first.test_output[in_first], second.test_output[in_second]


def _on_test_set(outcome: Outcome, output: np.ndarray, rival: np.ndarray | None = None) -> Interval:
    """One model's metric, or its lead over a rival, with a jackknife interval."""

    def statistic(kept: np.ndarray) -> float:
        of_kept = outcome.take(kept)
        lead = measure(of_kept, output[kept])
        return lead if rival is None else lead - measure(of_kept, rival[kept])

    estimate = statistic(np.ones(len(outcome), dtype=bool))
    error = jackknife_error(statistic, outcome.strata)
    # The rarer outcome, not the number of patients, sets how well the error is known.
    df = outcome.n_scarce - 1
    null = CHANCE[outcome.metric] if rival is None else 0.0
    # Only an empty model, or a rival that is the same model, is known without error.
    is_exact = _is_constant(output) if rival is None else _is_constant(output - rival)
    if settled(error) == 0 and not is_exact:
        return _unanimous(estimate, outcome, ONE_MODEL, is_difference=rival is not None)
    return t_interval(estimate, error, df, covers=ONE_MODEL, null=null)


def _unanimous(
    estimate: float, outcome: Outcome, covers: str, *, is_difference: bool = False
) -> Interval:
    # Pairs of a case and a control are independent trials only if they share no patient.
    n_pairs = min(outcome.n_scarce, len(outcome) // 2)
    chance = CHANCE[outcome.metric]
    lowest = 2 * chance - 1
    limits, null = ((lowest - 1, 1 - lowest), 0.0) if is_difference else ((lowest, 1.0), chance)
    return unanimous_interval(estimate, n_pairs, limits, covers=covers, null=null)


def _is_constant(output: np.ndarray) -> bool:
    return not settled(output - output[:1]).any()
