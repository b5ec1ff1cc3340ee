"""ComBat: removing each batch's shift and spread, by parametric empirical Bayes.

It equals `sva::ComBat`, but keeps what it estimated, so that later samples are adjusted alike.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.errors import InputError, listing, suggest
from helpers.models.recipe import Learned, Step, Training
from helpers.models.transforms import AdjustBatch

#: sva's stopping rule: the largest relative change in a batch's estimates.
_CONVERGED = 1e-4


@dataclass(frozen=True, eq=False)
class ComBat:
    """A frozen adjustment. `slopes` and `shifts` are batches × features."""

    batches: tuple[str, ...]
    slopes: np.ndarray
    shifts: np.ndarray
    #: Covariates × features: the part of each value that is protected from adjustment.
    effects: np.ndarray
    #: Positions of the features left as they are, because they do not vary in some batch.
    passed_over: np.ndarray

    def transform(
        self, values: ArrayLike, batches: ArrayLike, covariates: ArrayLike | None = None
    ) -> np.ndarray:
        """Adjust samples × features, each sample by its own batch and covariates alone."""
        labels = np.asarray(batches).astype(str)
        rows = pd.Index(self.batches).get_indexer(labels)
        if (rows < 0).any():
            raise InputError(
                f"Batch {listing(np.unique(labels[rows < 0]))} was never calibrated. "
                f"The calibrated batches are {listing(self.batches)}."
            )
        terms = _covariate_matrix(covariates, len(rows))
        if terms.shape[1] != len(self.effects):
            raise InputError(
                f"Give the {len(self.effects)} covariates that ComBat was fitted with."
            )
        protected = terms @ self.effects
        return (np.asarray(values) - protected) * self.slopes[rows] + self.shifts[rows] + protected


def combat(
    values: ArrayLike,
    batches: ArrayLike,
    *,
    reference: str | None = None,
    covariates: ArrayLike | None = None,
) -> ComBat:
    """Estimate the batch effects in samples × features, where NaN is missing.

    With a `reference` batch, the others are brought to it and it does not change. `covariates`
    are numeric columns, without an intercept, whose effects are to be kept.
    """
    values = np.asarray(values, dtype=float)
    if pd.isna(np.asarray(batches, dtype=object)).any():
        raise InputError("A sample has no batch. Name the batch of every sample.")
    names, codes = np.unique(np.asarray(batches).astype(str), return_inverse=True)
    members = codes == np.arange(len(names))[:, None]
    if (alone := members.sum(axis=1) < 2).any():
        raise InputError(
            f"Batch {listing(names[alone])} has one sample, which cannot show its spread. "
            "Add samples to it, merge it with another batch, or leave it out."
        )
    if reference is not None and reference not in names:
        raise InputError(f"There is no batch {reference!r}. {suggest(reference, names.tolist())}")
    terms = _covariate_matrix(covariates, len(values))
    design = np.column_stack([members.T, terms])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise InputError("The covariates are confounded with the batches or each other. Drop one.")

    varies = np.all([np.fmax.reduce(values[m]) > np.fmin.reduce(values[m]) for m in members], 0)
    slopes, shifts = np.ones((2, len(names), values.shape[1]))
    shifts[:] = 0
    effects = np.zeros((terms.shape[1], values.shape[1]))
    if len(names) > 1:
        if varies.sum() < 2:
            raise InputError(
                "ComBat pools what it learns over features, so it needs at least two that vary "
                "within every batch. Add features, or do not harmonise."
            )
        anchor = None if reference is None else names.tolist().index(reference)
        estimates = _estimate(values[:, varies], members, design, anchor)
        slopes[:, varies], shifts[:, varies], effects[:, varies] = estimates
    return ComBat(tuple(names.tolist()), slopes, shifts, effects, np.flatnonzero(~varies))


def _covariate_matrix(covariates: ArrayLike | None, n_samples: int) -> np.ndarray:
    if covariates is None:
        return np.empty((n_samples, 0))
    terms = np.asarray(covariates, dtype=float).reshape(n_samples, -1)
    if np.isnan(terms).any():
        raise InputError("A covariate is missing for a sample. Impute it, or drop the covariate.")
    return terms


def _estimate(
    values: np.ndarray, members: np.ndarray, design: np.ndarray, anchor: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_batches, missing = len(members), np.isnan(values)
    fit = np.linalg.pinv(design) @ np.where(missing, 0, values)
    for j in np.flatnonzero(missing.any(axis=0)):
        known = ~missing[:, j]
        fit[:, j] = np.linalg.lstsq(design[known], values[known, j])[0]
    batch_means, effects = fit[:n_batches], fit[n_batches:]
    residuals = values - design @ fit
    if anchor is None:
        centre = members.mean(axis=1) @ batch_means
    else:
        centre, residuals = batch_means[anchor], residuals[members[anchor]]
    # As in sva, the divisor is n for complete data and n - 1 once any value is missing.
    spread = np.nanstd(residuals, axis=0, ddof=int(missing.any()))
    standardised = (values - centre - design[:, n_batches:] @ effects) / spread

    slopes, shifts = np.ones_like(batch_means), np.zeros_like(batch_means)
    for batch, rows in enumerate(members):
        if batch != anchor:
            location, variance = _shrunken(standardised[rows])
            slopes[batch] = variance**-0.5
            shifts[batch] = centre - (centre + location * spread) * slopes[batch]
    return slopes, shifts, effects


def _shrunken(standardised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One batch's posterior means and variances, under normal and inverse-gamma priors."""
    n = np.count_nonzero(~np.isnan(standardised), axis=0)
    means = np.nansum(standardised, axis=0) / n
    squares = np.nansum((standardised - means) ** 2, axis=0)
    location, variance = means, squares / (n - 1)
    prior_mean, prior_variance = means.mean(), means.var(ddof=1)
    typical, scatter = variance.mean(), variance.var(ddof=1)
    change = np.inf
    while change > _CONVERGED:
        weight = prior_variance * n
        new_location = (weight * means + variance * prior_mean) / (weight + variance)
        half_squares = (squares + n * (means - new_location) ** 2) / 2
        # Multiplied through by `scatter`, which is zero when all features spread alike.
        new_variance = ((half_squares + typical) * scatter + typical**3) / (
            (n / 2 + 1) * scatter + typical**2
        )
        # sva divides by the signed location. Stopping where it stops keeps the two equal.
        moved = abs(new_location - location) / np.where(location == 0, np.inf, location)
        change = max(moved.max(), (abs(new_variance - variance) / variance).max())
        location, variance = new_location, new_variance
    return location, variance


@dataclass(frozen=True, eq=False)
class Calibration:
    """Samples that show how later batches measure. They carry no outcomes.

    They must be like the training patients: whatever sets them apart is taken for batch effect.
    """

    #: Samples × features, with the features named as the step receives them.
    values: pd.DataFrame = field(repr=False)
    batches: pd.Series = field(repr=False)


@dataclass(frozen=True)
class Harmonise(Step):
    """Remove each batch's shift and spread with ComBat.

    The last column is the batch. Details: `passed_over`, the features that could not be adjusted.
    A batch that the training patients lack is brought to them by its `calibration` samples, and
    they stay fixed. Any other batch is refused when a patient from it is scored.
    """

    calibration: Calibration | None = None
    #: Batches that the whole cohort can estimate. A training set that has fewer than two of
    #: one's patients leaves it unadjusted, so that resampling does not stop there.
    estimable: tuple[str, ...] = ()
    kind: ClassVar[str] = "harmonising"

    def __str__(self) -> str:
        text = "Remove each batch's shift and spread with ComBat"
        if self.calibration is not None:
            text += f", calibrating later batches on {len(self.calibration.batches)} samples"
        return text

    def fit(self, training: Training) -> Learned:
        table = training.table
        column, codes, values = table.names[-1], table.values[:, -1], table.values[:, :-1]
        if column not in table.levels or np.isnan(codes).any():
            raise InputError(f"Column {column!r} must name every patient's batch, as a category.")
        labels = np.array(table.levels[column])[codes.astype(np.intp)]
        scarce = [batch for batch in self.estimable if np.count_nonzero(labels == batch) < 2]
        enough = ~np.isin(labels, scarce)
        values, labels = values[enough], labels[enough]
        fit = combat(values, labels)
        batches = [*fit.batches, *scarce]
        slopes = [*fit.slopes, *np.ones((len(scarce), values.shape[1]))]
        shifts = [*fit.shifts, *np.zeros((len(scarce), values.shape[1]))]
        passed_over = fit.passed_over
        if self.calibration is not None:
            fixed = fit.transform(values, labels)
            samples = self.calibration.values.reindex(columns=table.names[:-1]).to_numpy(float)
            for batch in sorted(set(self.calibration.batches) - set(batches)):
                new = samples[(self.calibration.batches == batch).to_numpy()]
                sides = np.repeat(["", batch], [len(fixed), len(new)])
                bridge = combat(np.vstack([fixed, new]), sides, reference="")
                batches.append(batch)
                slopes.append(bridge.slopes[1])
                shifts.append(bridge.shifts[1])
                passed_over = np.union1d(passed_over, bridge.passed_over)
        adjustment = AdjustBatch(tuple(batches), np.array(slopes), np.array(shifts))
        return Learned((adjustment,), {"passed_over": table.names[passed_over]})
