"""Finding one patient under two ids, who would be both learned from and scored."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Survival
from helpers.errors import listing
from helpers.evaluation.disguise import is_identifier

#: Profiles are compared on up to this many of the most variable features, and on no fewer than:
MOST_FEATURES, FEWEST_FEATURES = 500, 50
#: Two profiles are one patient's if they correlate this well, and are `NEARER` times nearer to
#: each other than to their `NEIGHBOUR`th nearest. A tight cluster of patients fails the second.
CORRELATION, NEARER, NEIGHBOUR = 0.9, 5, 5
#: Equal rows are one patient's if chance would give fewer than this many such pairs.
COINCIDENCES = 0.01
#: That chance is judged by a row's rarest values alone, because columns are not independent.
RAREST, FEW_VALUES = 4, 5
REASON = "Same measurements as another patient"

Pair = tuple[str, str]


def without_duplicates(cohort: Cohort) -> Cohort:
    """The cohort with each patient once: the first entry stays, and development comes first."""
    pairs = dict(duplicate_pairs(cohort))
    if not pairs:
        return cohort
    named = listing((f"{later} as {first}" for later, first in pairs.items()), limit=5)
    validation = {
        name: other.exclude(other.patients.isin(pairs), REASON)
        for name, other in cohort.validation.items()
    }
    return replace(
        cohort.exclude(cohort.patients.isin(pairs), REASON),
        validation=validation,
        notes=(*cohort.notes, f"Left out as the same patient under another id: {named}."),
    )


def duplicate_pairs(cohort: Cohort) -> Iterator[Pair]:
    """(Later id, earlier id), within each cohort and between development and validation."""
    yield from _pairs_among([cohort])
    for other in cohort.validation.values():
        yield from _pairs_among([other])
        pairs = _pairs_among([cohort, other])
        yield from (p for p in pairs if p[0] in other.patients and p[1] in cohort.patients)


def _pairs_among(cohorts: list[Cohort]) -> Iterator[Pair]:
    yield from _equal_rows(pd.concat(map(_entries, cohorts), join="inner"))
    yield from _like_profiles([each.clinical.select_dtypes("number") for each in cohorts])
    for name, layer in cohorts[0].layers.items():
        # Two patients may well share a short list of mutations.
        if layer.scale != "binary" and all(name in each.layers for each in cohorts):
            yield from _like_profiles([each.layers[name].values for each in cohorts])


def _entries(cohort: Cohort) -> pd.DataFrame:
    """What a second entry would repeat. Second ids and the like differ, so they are left out."""
    table = cohort.clinical.drop(columns=list(cohort.design.values())).iloc[:, :MOST_FEATURES]
    table = table.drop(columns=[n for n, c in table.items() if c.is_unique and is_identifier(c)])
    outcome = cohort.outcome
    time = {} if not isinstance(outcome, Survival) else {"(follow-up)": outcome.time}
    return table.assign(**time, **{"(outcome)": outcome.strata})


def _equal_rows(table: pd.DataFrame) -> Iterator[Pair]:
    codes = np.column_stack([pd.factorize(column)[0] for _, column in table.items()])
    codes = np.unique(codes, axis=1)  # a column that repeats another is no further evidence
    # Rare levels come together, as do neighbouring genes, so a few-valued column says little.
    floors = np.where(codes.max(axis=0) < FEW_VALUES, 1 / FEW_VALUES, 0)
    _, firsts, rows = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    n = len(table)
    for later in np.flatnonzero(firsts[rows] != np.arange(n)):
        shares = np.maximum(((codes == codes[later]).sum(axis=0) - 1) / (n - 1), floors)
        if np.sort(shares[codes[later] >= 0])[:RAREST].prod() * n * (n - 1) / 2 < COINCIDENCES:
            yield table.index[later], table.index[firsts[rows[later]]]


def _like_profiles(frames: list[pd.DataFrame]) -> Iterator[Pair]:
    shared = frames[0].columns.intersection(frames[-1].columns)
    if len(shared) < FEWEST_FEATURES or min(map(len, frames)) <= 2 * NEIGHBOUR:
        return
    # A spread of features is enough to choose the variable ones from.
    shared = shared[:: max(len(shared) // (4 * MOST_FEATURES), 1)]
    graded = frames[0][shared[frames[0][shared].nunique() > 2]].astype(float)
    if graded.shape[1] < FEWEST_FEATURES:
        return
    chosen = np.arcsinh(graded).std().round(8).nlargest(MOST_FEATURES).index
    # Ranks within each cohort depend on neither the scale nor the platform.
    ranks = pd.concat(_centred_ranks(frame[chosen]) for frame in frames)
    if len(ranks) <= 2 * NEIGHBOUR:
        return
    profiles = ranks.sub(ranks.mean(axis=1), axis=0).to_numpy()
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True).clip(min=1e-12)
    for start in range(0, len(profiles), 1000):
        distances = 1 - profiles[start : start + 1000] @ profiles.T
        limits = np.partition(distances, NEIGHBOUR, axis=1)[:, [NEIGHBOUR]] / NEARER
        for row, first in np.argwhere(distances + 1e-9 < limits.clip(max=1 - CORRELATION)):
            if first < start + row:
                yield ranks.index[start + row], ranks.index[first]


def _centred_ranks(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the patients whose values are mostly the usual ones, as in a quiet genome."""
    ranks, is_usual = frame.rank(pct=True), frame.eq(frame.median()) | frame.isna()
    return (ranks - ranks.mean()).fillna(0)[is_usual.mean(axis=1) < 0.5]
