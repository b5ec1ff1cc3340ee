"""The learned steps that more than one study uses."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.errors import InputError, listing
from helpers.models import net
from helpers.models.folds import stratified_folds
from helpers.models.recipe import Learned, Sees, Step, Training
from helpers.models.screening import anova_p_values, cox_p_values
from helpers.models.table import Table
from helpers.models.transforms import Encode, Fill, Linear, Log, Scale, Select, Threshold, settled


@dataclass(frozen=True)
class Impute(Step):
    """Turn categories into indicators, and fill what is missing with the column's mean.

    With `draw`, a patient who is learned from gets a missing category drawn from the observed
    ones. Any other patient gets that draw's expectation, so that a score is never random.
    """

    draw: bool = False
    kind: ClassVar[str] = "imputing"

    def fit(self, training: Training) -> Learned:
        table = training.table
        encoding = (indicators(table),) if table.levels.keys() & set(table.names) else ()
        encoded = Learned(encoding).apply(table).values
        known = ~np.isnan(encoded)
        means = encoded.sum(axis=0, where=known) / known.sum(axis=0).clip(min=1)
        transforms = (*encoding, Fill(means))
        if not (self.draw and encoding):
            return Learned(transforms)
        drawn = Learned(transforms).apply(_with_drawn_categories(table, training.rng))
        return Learned(transforms, training_output=drawn.values)


def indicators(table: Table) -> Encode:
    """Numbers as they are, and an indicator for each observed level but the first."""
    terms: list[tuple[int, int]] = []
    for column, name in enumerate(table.names):
        if name in table.levels:
            codes = table.values[:, column]
            terms += [(column, int(code)) for code in np.unique(codes[~np.isnan(codes)])[1:]]
        else:
            terms.append((column, -1))
    columns, codes = np.array(terms, dtype=np.intp).reshape(-1, 2).T
    return Encode(columns, codes)


def _with_drawn_categories(table: Table, rng: np.random.Generator) -> Table:
    values = table.values.copy()
    for column, name in zip(values.T, table.names, strict=True):
        missing = np.isnan(column)
        if name in table.levels and not missing.all():
            column[missing] = rng.choice(column[~missing], size=missing.sum())
    return table.holding(values)


@dataclass(frozen=True)
class TakeLog(Step):
    """The logarithm of each value plus `offset`."""

    base: float = 2.0
    offset: float = 1.0
    sees: Sees = field(default=Sees.NOTHING, kw_only=True)
    kind: ClassVar[str] = "transforming"

    def fit(self, training: Training) -> Learned:
        return Learned((Log(self.base, self.offset),))


@dataclass(frozen=True)
class Standardise(Step):
    """Centre each column and divide by its standard deviation. A constant one is only centred."""

    kind: ClassVar[str] = "scaling"

    def fit(self, training: Training) -> Learned:
        values = complete_values(training.table)
        spreads = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, ddof=1), 1.0)
        return Learned((Scale(values.mean(axis=0), spreads),))


def complete_values(table: Table) -> np.ndarray:
    """A table's numbers, for a step that can take neither gaps nor categories."""
    if table.levels and (categorical := [name for name in table.names if name in table.levels]):
        raise InputError(f"{listing(categorical)} must be encoded: put Impute() before this step.")
    if np.isnan(table.values.sum()):
        gappy = table.names[np.isnan(table.values).any(axis=0)]
        raise InputError(f"{listing(gappy)} has missing values: put Impute() before this step.")
    return table.values


@dataclass(frozen=True)
class _Screen(Step):
    """Keep the features whose own test has a p-value below `p`. Details: `p_values`."""

    p: float
    kind: ClassVar[str] = "screening"

    def _keeping(self, p_values: np.ndarray) -> Learned:
        return Learned((Select(np.flatnonzero(p_values < self.p)),), {"p_values": p_values})


@dataclass(frozen=True)
class CoxScreen(_Screen):
    """Screen by the Wald test of a Cox model for each feature, with Efron's ties."""

    def fit(self, training: Training) -> Learned:
        outcome = training.outcome_as(Survival)
        return self._keeping(cox_p_values(complete_values(training.table), outcome.y))


@dataclass(frozen=True)
class AnovaScreen(_Screen):
    """Screen by one-way ANOVA, which for two groups is the pooled-variance t-test."""

    def fit(self, training: Training) -> Learned:
        outcome = training.outcome_as(Binary, Classes)
        return self._keeping(anova_p_values(complete_values(training.table), outcome.strata))


@dataclass(frozen=True)
class ElasticNet(Step):
    """Penalised logistic or Cox regression, its penalty chosen by cross-validation.

    With too few events for `folds` it uses fewer; with too few for two, or with no feature,
    the model is empty. Details: `search` (the cross-validated path) and `folds`.
    """

    folds: int = 10
    rule: Literal["min", "1se"] = "min"
    l1_ratio: float = 1.0
    #: Only times can tie, so only a Cox model states a rule. Without one it is Efron's.
    ties: Literal["efron", "breslow"] | None = None
    #: Stop down the path once the cross-validated deviance has clearly turned.
    early_stop: bool = True
    kind: ClassVar[str] = "fitting"

    def fit(self, training: Training) -> Learned:
        outcome = training.outcome_as(Binary, Survival)
        n_folds = min(self.folds, outcome.n_scarce)
        if n_folds < 2 or not training.table.n_features:
            return self._empty(training)
        search = self._search(training, stratified_folds(outcome.strata, n_folds, training.rng))
        details = {"search": search, "folds": n_folds, "converged": bool(search.converged)}
        return Learned(self._model(search.coef(self.rule), search.intercept(self.rule)), details)

    def fit_folds(self, training: Training, folds: np.ndarray) -> list[Learned]:
        if not training.table.n_features:
            return [self._empty(training)] * (folds.max() + 1)
        search = self._search(training, folds, keep_folds=True)
        fits = zip(search.fold_coef(self.rule), search.fold_intercept(self.rule), strict=True)
        return [Learned(self._model(*fit), {"converged": bool(search.converged)}) for fit in fits]

    def _search(
        self, training: Training, folds: np.ndarray, keep_folds: bool = False
    ) -> net.CrossValidation:
        return net.cross_validate(
            complete_values(training.table),
            training.outcome_as(Binary, Survival).y,
            folds=folds,
            l1_ratio=self.l1_ratio,
            ties=self.ties or "efron",
            keep_folds=keep_folds,
            early_stop=self.early_stop,
        )

    def _empty(self, training: Training) -> Learned:
        outcome, intercept = training.outcome, 0.0
        if isinstance(outcome, Binary):
            # Half a patient keeps the log odds finite when one class is absent.
            cases = np.clip(outcome.n_events, 0.5, len(outcome) - 0.5)
            intercept = float(np.log(cases / (len(outcome) - cases)))
        return Learned(self._model(np.zeros(training.table.n_features), intercept))

    def _model(self, coefficients: np.ndarray, intercept: float) -> tuple[Linear | Select]:
        return (Linear.score(coefficients, intercept),)


@dataclass(frozen=True)
class LassoSelect(ElasticNet):
    """Keep the features to which the lasso gives a weight, for a later model."""

    kind: ClassVar[str] = "selecting"

    def _model(self, coefficients: np.ndarray, intercept: float) -> tuple[Linear | Select]:
        return (Select(np.flatnonzero(coefficients)),)


@dataclass(frozen=True)
class _CutOff(Step):
    kind: ClassVar[str] = "choosing a cut-off"

    @staticmethod
    def _at(cut_off: float) -> Learned:
        return Learned((Threshold(float(cut_off)),), {"cut_off": float(cut_off)})


@dataclass(frozen=True)
class FixedCutOff(_CutOff):
    """High risk is a score above a value fixed in advance."""

    cut_off: float
    sees: Sees = field(default=Sees.NOTHING, kw_only=True)

    def fit(self, training: Training) -> Learned:
        return self._at(self.cut_off)


@dataclass(frozen=True)
class MedianCutOff(_CutOff):
    """High risk is a score above the median."""

    def fit(self, training: Training) -> Learned:
        return self._at(float(np.median(training.table.values[:, 0])))


@dataclass(frozen=True)
class SensitivityCutOff(_CutOff):
    """The highest cut-off whose sensitivity is above `sensitivity`, midway between two scores."""

    sensitivity: float = 0.9

    def fit(self, training: Training) -> Learned:
        scores, event = training.table.values[:, 0], training.outcome_as(Binary).event
        return self._at(sensitivity_cut_off(scores, event, self.sensitivity))


def sensitivity_cut_off(scores: np.ndarray, event: np.ndarray, sensitivity: float) -> float:
    """The cut-off of `SensitivityCutOff`, for scores that are already made."""
    scores = settled(scores)
    cases = np.sort(scores[event])[::-1]
    needed = min(int(settled(sensitivity * len(cases))) + 1, len(cases))
    lowest_called = cases[needed - 1] if needed else scores.min()
    below = scores[scores < lowest_called]
    return float((lowest_called + below.max()) / 2 if len(below) else lowest_called - 1)
