"""Telling from a table's other columns that its rows are samples, several to a patient."""

import re

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from helpers.cohorts.outcomes import Outcome, Survival
from helpers.errors import InputError, listing
from helpers.formats.cells import as_text, holds_dates
from helpers.formats.tables import ID_HEADER, PATIENT_HEADER

#: A column of patients has at least this many values, with at most this many rows each on average.
FEWEST_PATIENTS, MOST_SAMPLES = 6, 20
#: Its groups of rows have one outcome each this often, on a scale from chance (0) to always (1),
#: and chance is less likely than this to give that, over the columns tried.
AGREEMENT, CHANCE = 0.8, 1e-3
#: Under a header that may mean something else, or a name, this share of the rows must be repeats.
REPEATS = 0.1

_PERHAPS_PATIENT = re.compile(
    r"(case|donor|individual|person)([ _.-]*(id|no))?|(patient|subject|participant)[ _.-]*name",
    re.IGNORECASE,
)


def check_one_row_each(table: pd.DataFrame, outcome: Outcome, source: object) -> None:
    """Refuse a table in which some column shows that rows with different ids are one patient."""
    numbers = table.select_dtypes("number")
    plain = numbers.columns[~_may_number_patients(numbers)]
    suspects = {
        str(name): column
        for name, column in table.drop(columns=plain).items()
        if max(FEWEST_PATIENTS, column.count() / MOST_SAMPLES) <= column.nunique() < column.count()
        and not holds_dates(column)
    }
    for name, column in suspects.items():
        repeats = column[column.duplicated() & column.notna()]
        is_common = len(repeats) >= REPEATS * len(column)
        if PATIENT_HEADER.fullmatch(name) or (is_common and _PERHAPS_PATIENT.fullmatch(name)):
            reason = "is headed like a column of patients"
        elif _share_outcomes(column, outcome, len(suspects)):
            reason = "the rows that share a value share their outcome"
        else:
            continue
        raise InputError(
            f"{source} seems to have several rows a patient: column {name!r} repeats "
            f"{listing(as_text(repeats).unique(), limit=3)}, and {reason}. A model would be tested "
            "on patients that it had learned from. Keep one row a patient, or choose rows with "
            "`include` in a cohort file. If the rows are different people, say so with "
            f"--allow {name!r}, or in a cohort file with `allow`."
        )


def _may_number_patients(numbers: pd.DataFrame) -> np.ndarray:
    """Marks the columns that are headed like an id, or that count from 1 and leave no gap."""
    headers = (PATIENT_HEADER, _PERHAPS_PATIENT, ID_HEADER)
    marked = np.array([any(h.fullmatch(name) for h in headers) for name in numbers], dtype=bool)
    for at in np.flatnonzero(numbers.min() == 1):
        values = np.unique(numbers.iloc[:, at].dropna())
        is_count = np.array_equal(values, np.arange(len(values)) + 1)
        marked[at] |= is_count and len(values) > MOST_SAMPLES  # fewer are a grade or a score
    return marked


def _share_outcomes(column: pd.Series, outcome: Outcome, n_tried: int) -> bool:
    fates = outcome.strata
    if isinstance(outcome, Survival):
        fates = np.unique(np.c_[fates, outcome.time], axis=0, return_inverse=True)[1].ravel()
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
