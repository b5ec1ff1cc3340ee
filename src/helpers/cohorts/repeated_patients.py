"""Telling from a table's other columns that its rows are samples, several to a patient."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from helpers.cohorts.outcomes import Outcome, Survival
from helpers.errors import InputError, listing
from helpers.formats.cells import as_text, holds_dates
from helpers.formats.tables import PATIENT_HEADER

#: A column of patients has at least this many values, with at most this many rows each on average.
FEWEST_PATIENTS, MOST_SAMPLES = 6, 20
#: Its groups of rows have one outcome each this often, on a scale from chance (0) to always (1),
#: and chance is less likely than this to give that, over the columns tried.
AGREEMENT, CHANCE = 0.8, 1e-3
#: Under a header that may mean something else, or a name, this share of the rows must be repeats.
REPEATS = 0.1
#: Whole numbers with no more values than this are a grade or a score.
MOST_GRADES = 20
#: A finer diagnosis has at most this many names, with more than this many rows each on average.
MOST_DIAGNOSES, USUAL_SAMPLES = 50, 5
#: Among this many columns of counts, some mark a class so well that outcomes alone prove nothing.
MANY_COUNTS = 100
_BLOCK_CELLS = 10**6

_PERHAPS_PATIENT = re.compile(
    r"(case|donor|individual|person)([ _.-]*(id|no))?|(patient|subject|participant)[ _.-]*name",
    re.IGNORECASE,
)


def check_one_row_each(table: pd.DataFrame, outcome: Outcome, source: object) -> None:
    """Refuse a table in which some column shows that rows with different ids are one patient."""
    for name, reason in _patient_columns(table, outcome):
        repeats = as_text(table[name][table[name].duplicated()].dropna())
        raise InputError(
            f"{source} seems to have several rows a patient: column {name!r} repeats "
            f"{listing(repeats.unique(), limit=3)}, and {reason}. A model would be tested "
            "on patients that it had learned from. Keep one row a patient, or choose rows with "
            "`include` in a cohort file. If the rows are different people, say so with "
            f"--allow {name!r}, together with --drop {name!r} unless it is a predictor. In a "
            "cohort file, the keys are `allow` and `drop`."
        )


def _patient_columns(table: pd.DataFrame, outcome: Outcome) -> Iterator[tuple[str, str]]:
    """The columns that seem to name patients, each with the reason."""
    yield from ((n, "is headed like a column of patients") for n in table if _is_headed(table, n))
    fates = outcome.strata
    if isinstance(outcome, Survival):
        fates = np.unique(np.c_[fates, outcome.time], axis=0, return_inverse=True)[1].ravel()
    text = [
        str(name)
        for name, column in table.select_dtypes(exclude="number").items()
        if _has_small_groups(column) and not holds_dates(column)
    ]
    numbers = table.select_dtypes("number")
    numbering, likely = np.zeros((2, numbers.shape[1]), dtype=bool)
    step = max(_BLOCK_CELLS // len(table), 1)
    for block in (slice(at, at + step) for at in range(0, numbers.shape[1], step)):
        values = numbers.iloc[:, block].to_numpy(dtype=float).T
        numbering[block] = marked = _may_number_patients(values)
        likely[block][marked] = _mostly_alike(values[marked], fates)
    counted = [name for name in numbers.columns[likely] if _has_small_groups(table[name])]
    if numbering.sum() >= MANY_COUNTS:
        counted = [name for name in counted if _is_laid_out_by_patient(table[name])]
    for names, n_tried in ((text, len(text)), (counted, len(text) + int(numbering.sum()))):
        for name in names:
            if _share_outcomes(table[name], fates, n_tried) and (
                _is_laid_out_by_patient(table[name]) or not _defines_outcome(table[name], outcome)
            ):
                yield name, "the rows that share a value share their outcome"


def _is_headed(table: pd.DataFrame, name: str) -> bool:
    is_sure = PATIENT_HEADER.fullmatch(name)
    if not (is_sure or _PERHAPS_PATIENT.fullmatch(name)):
        return False
    n_values = table[name].nunique()
    n_repeats = table[name].count() - n_values
    if is_sure:
        return n_repeats > 0 and n_values > 2  # two values tell patients from controls
    is_fine = n_values > MOST_GRADES or _has_small_groups(table[name])
    return is_fine and n_repeats >= REPEATS * len(table)


def _has_small_groups(column: pd.Series) -> bool:
    return max(FEWEST_PATIENTS, column.count() / MOST_SAMPLES) <= column.nunique() < column.count()


def _may_number_patients(columns: np.ndarray) -> np.ndarray:
    """Marks those of whole numbers that often repeat, or that repeat and leave few gaps."""
    steps = np.diff(np.sort(columns, axis=1), axis=1)
    n_values, n_repeats = (steps > 0).sum(axis=1) + 1, (steps == 0).sum(axis=1)
    is_whole = ~(columns > np.floor(columns)).any(axis=1)
    is_dense = np.nansum(steps, axis=1) <= 1.5 * n_values
    often = 3 * n_repeats >= n_values  # as when half of the rows are in pairs
    return is_whole & (n_values > MOST_GRADES) & (n_repeats > 0) & (often | is_dense)


def _mostly_alike(columns: np.ndarray, fates: np.ndarray) -> np.ndarray:
    """A quick screen for `_share_outcomes`, which is too slow for thousands of genes.

    Groups with only the commonest fate are not counted, since chance makes many of them.
    """
    order = np.argsort(columns, axis=1)
    starts = np.flatnonzero(np.diff(np.take_along_axis(columns, order, 1), prepend=np.nan) != 0)
    ordered = np.where(fates == np.bincount(fates).argmax(), -1, fates)[order].ravel()
    low, high = np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)
    counted = (np.diff(starts, append=len(ordered)) > 1) & (high >= 0)
    votes = np.where(low == high, 1, -1) * counted
    return np.bincount(starts // len(fates), votes, len(columns)) > 0


def _is_laid_out_by_patient(column: pd.Series) -> bool:
    """Whether the rows of a value lie together, or are more even in number than by chance."""
    known = column.dropna()
    sizes = known.value_counts()
    runs = known[known != known.shift()].value_counts()[sizes.index[sizes > 1]]
    return bool((runs == 1).mean() >= AGREEMENT or 4 * sizes.var() < sizes.mean() - 1)


def _defines_outcome(column: pd.Series, outcome: Outcome) -> bool:
    """Whether the outcome may be made from it: by cutting a number, or gathering diagnoses."""
    if not pd.api.types.is_numeric_dtype(column):
        is_coarse = column.nunique() <= min(MOST_DIAGNOSES, column.count() / USUAL_SAMPLES)
        return is_coarse and not isinstance(outcome, Survival)
    if isinstance(outcome, Survival):
        return abs(column.corr(pd.Series(outcome.time, column.index), "spearman")) >= AGREEMENT
    # Neighbouring values of a measurement share an outcome too. Those of patients do not.
    repeated = column.where(column.duplicated(keep=False))
    in_order = pd.Series(outcome.strata, column.index).groupby(repeated).median().round()
    shares = in_order.value_counts(normalize=True)
    by_chance = len(in_order) * (1 - (shares**2).sum())
    return bool(np.count_nonzero(np.diff(in_order)) <= max(len(shares) - 1, by_chance / 2))


def _share_outcomes(column: pd.Series, fates: np.ndarray, n_tried: int) -> bool:
    known = pd.Series(fates, column.index)[column.notna()]
    groups = known.groupby(column.dropna()).agg(["size", "nunique"]).query("size > 1")
    shares = known.value_counts(normalize=True).to_numpy()
    by_chance = np.mean([(shares**size).sum() for size in groups["size"]])
    n_alike = int((groups["nunique"] == 1).sum())
    return bool(
        n_alike / len(groups) - by_chance >= AGREEMENT * (1 - by_chance)
        # A few large groups of one outcome each are a finer diagnosis, and no patients.
        and len(groups) >= FEWEST_PATIENTS
        and bdtrc(n_alike - 1, len(groups), by_chance) * n_tried < CHANCE
    )
