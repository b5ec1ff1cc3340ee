"""Ways to divide patients into those who are learned from and those who are scored."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from helpers.cohorts.coding import coded_alike
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Outcome
from helpers.errors import InputError
from helpers.models.fitting import Split
from helpers.models.folds import stratified_folds


@dataclass(frozen=True)
class Splitter(ABC):
    """Draws the splits of one repeat. Every model of an evaluation gets the same ones."""

    #: Whether another repeat draws other splits.
    resamples: ClassVar[bool] = False

    @property
    def n_repeats(self) -> int:
        return 1

    @property
    @abstractmethod
    def description(self) -> str: ...

    def suited_to(self, outcome: Outcome) -> "Splitter":
        """This splitter, or the nearest that the outcome has enough events for."""
        return self

    def patients(self, cohort: Cohort, predictors: Iterable[str] = ()) -> Cohort:
        """All who take part, the development patients first, fit for these clinical columns."""
        return cohort

    @abstractmethod
    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]: ...


def _split(in_test: np.ndarray) -> Split:
    return Split(np.flatnonzero(~in_test), np.flatnonzero(in_test))


@dataclass(frozen=True)
class Apparent(Splitter):
    """Score the very patients who were learned from. It flatters every model."""

    @property
    def description(self) -> str:
        return "the training patients themselves (apparent)"

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        return [Split(np.arange(n_development), np.arange(n_development))]


@dataclass(frozen=True)
class Chronological(Splitter):
    """Learn from the earliest patients by a clinical column. Ties are broken by patient id."""

    column: str
    test_share: float = 1 / 3

    @property
    def description(self) -> str:
        return f"the latest {self.test_share:.0%} of patients by {self.column}"

    def patients(self, cohort: Cohort, predictors: Iterable[str] = ()) -> Cohort:
        return cohort.exclude(cohort.column(self.column).isna(), f"No {self.column}")

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        place = date_order(clinical[self.column])
        return [_split(place >= round((1 - self.test_share) * n_development))]


def date_order(dates: pd.Series) -> np.ndarray:
    """Each patient's place from 0 in order of date, then of id; the undated come last."""
    by_date = dates.sort_index().sort_values(kind="stable")
    return by_date.index.get_indexer(dates.index)


@dataclass(frozen=True)
class External(Splitter):
    """Learn from the whole cohort, on what both have measured, and score a validation cohort."""

    name: str

    @property
    def description(self) -> str:
        return f"external validation on {self.name}"

    def patients(self, cohort: Cohort, predictors: Iterable[str] = ()) -> Cohort:
        return coded_alike(cohort, self.name, predictors).pooled_with(self.name)

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        return [_split(np.arange(len(outcome)) >= n_development)]


@dataclass(frozen=True, kw_only=True)
class _Resampling(Splitter):
    repeats: int
    resamples: ClassVar[bool] = True

    @property
    def n_repeats(self) -> int:
        return self.repeats

    def suited_to(self, outcome: Outcome) -> Splitter:
        if outcome.n_scarce < 3:
            raise InputError(
                f"{outcome.name!r} has {outcome.n_events} events among {len(outcome)} patients. "
                "Resampling needs at least 3 patients with the outcome and, if it is yes or no, "
                "3 without."
            )
        return self


@dataclass(frozen=True, kw_only=True)
class Holdout(_Resampling):
    """Random splits whose two sides have the same share of events."""

    test_share: float = 0.3

    @property
    def description(self) -> str:
        return f"{self.repeats:,} splits, each testing {self.test_share:.0%} of the patients"

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        in_test = np.zeros(n_development, dtype=bool)
        for stratum in np.unique(outcome.strata):
            members = rng.permutation(np.flatnonzero(outcome.strata == stratum))
            in_test[members[: round(self.test_share * len(members))]] = True
        return [_split(in_test)]


@dataclass(frozen=True, kw_only=True)
class KFold(_Resampling):
    """Repeated, stratified cross-validation. With fewer events than folds it uses fewer folds."""

    folds: int = 10

    @property
    def description(self) -> str:
        repeated = f"{self.repeats:,} repeats of " if self.repeats > 1 else ""
        return f"{repeated}{self.folds}-fold cross-validation"

    def suited_to(self, outcome: Outcome) -> Splitter:
        super().suited_to(outcome)
        return replace(self, folds=min(self.folds, outcome.n_scarce))

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        folds = stratified_folds(outcome.strata, self.folds, rng)
        return [_split(folds == fold) for fold in range(self.folds)]
