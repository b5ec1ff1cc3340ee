"""Whether a validation cohort codes a clinical column as the development cohort does."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from helpers.cohorts.cohort import Cohort
from helpers.errors import InputError, listing

#: Levels that development lacks are rare if they have one patient, or this share of the patients.
RARE = 0.05


def coded_alike(cohort: Cohort, name: str, predictors: Iterable[str]) -> Cohort:
    """The cohort with no level among the validation's predictors that a model cannot know.

    A model would score such a level as the reference. A rare one is made missing, and any other
    is refused. A batch is exempt, as a validation cohort is expected to bring its own.
    """
    other = cohort.validation.get(name)
    if other is None or not other.is_read_apart:
        return cohort
    clinical = other.clinical.copy(deep=False)
    for column, ours, theirs in _shared(cohort, other, predictors):
        if is_numeric_dtype(ours) and is_numeric_dtype(theirs):
            continue
        unseen = _unseen(ours, theirs)
        if is_numeric_dtype(ours) or is_numeric_dtype(theirs) or not _is_rare(unseen, theirs):
            raise InputError(
                f"Column {column!r} holds {_held(ours)} in {cohort.name}, but "
                f"{_held(theirs[unseen] if unseen.any() else theirs)} in {other.name}, which a "
                "model could not score. Code it alike, gather the values under the same `levels` "
                "in both cohorts, or drop the column."
            )
        clinical[column] = theirs.mask(unseen)
    return replace(
        cohort, validation={**cohort.validation, name: replace(other, clinical=clinical)}
    )


def rare_levels(cohort: Cohort, other: Cohort) -> Iterator[str]:
    """A sentence for each column in which `coded_alike` would make a level missing."""
    for column, ours, theirs in _shared(cohort, other, cohort.clinical.select_dtypes("category")):
        if (unseen := _unseen(ours, theirs)).any() and _is_rare(unseen, theirs):
            yield (
                f"Column {column!r} holds {_held(theirs[unseen])} for {unseen.sum():,} of these "
                "patients and none in development. A model that uses it takes that as missing."
            )


def _shared(
    cohort: Cohort, other: Cohort, columns: Iterable[str]
) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    design = {*cohort.design, *cohort.design.values()}
    for name in dict.fromkeys(columns):
        if name in cohort.clinical and name in other.clinical and name not in design:
            ours, theirs = cohort.clinical[name], other.clinical[name]
            if ours.count() and theirs.count():
                yield name, ours, theirs


def _unseen(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    return theirs.notna() & ~theirs.isin(list(ours.dropna().unique()))


def _is_rare(unseen: pd.Series, column: pd.Series) -> bool:
    return bool(unseen.sum() <= max(1, RARE * column.count()) and unseen.sum() < column.count())


def _held(column: pd.Series) -> str:
    if is_numeric_dtype(column):
        return "numbers"
    return listing(sorted(column.dropna().unique()), limit=6)
