"""Descriptions of the scores: by subtype, between series, and against specimen age."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency, false_discovery_control

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.intervals import Interval
from helpers.evaluation.odds import odds_ratios
from helpers.formats.cells import as_numbers
from helpers.models.fitting import fit
from helpers.models.recipe import Recipe
from helpers.studies.ihc.cases import diagnoses
from helpers.studies.ihc.steps import marker_name

#: Below this expected count the chi-square distribution is a poor guide.
SMALL_EXPECTED = 5


def scores_of(stains: Recipe, cohort: Cohort) -> pd.DataFrame:
    """Cases × markers, as categories."""
    table = fit(stains, cohort, seed=0).output
    columns = {
        marker_name(name): pd.Categorical.from_codes(codes.astype(int), table.levels[name])
        for name, codes in zip(table.names, table.values.T, strict=True)
    }
    return pd.DataFrame(columns, cohort.patients)


def constant_markers(stains: Recipe, cohort: Cohort) -> list[str]:
    return [str(name) for name, score in scores_of(stains, cohort).items() if score.nunique() == 1]


def _marks(scores: pd.DataFrame) -> pd.DataFrame:
    """Whether each stain is positive; a three-tier stain has a column for each abnormal tier."""
    marks = {}
    for marker, score in scores.items():
        levels = score.cat.categories
        if len(levels) == 2:
            marks[marker] = score == levels[1]
        else:
            marks |= {f"{marker} {level}": score == level for level in levels[[0, -1]]}
    return pd.DataFrame(marks)


def positivity(stains: Recipe, cohort: Cohort) -> pd.DataFrame:
    """Percent positive: markers × subtypes."""
    shares = _marks(scores_of(stains, cohort)).groupby(diagnoses(cohort), observed=False).mean()
    return (100 * shares.T).set_axis(list(shares.index), axis=1).rename_axis("marker")


def heterogeneity(stains: Recipe, first: Cohort, second: Cohort) -> pd.DataFrame:
    """Pearson's test of each marker within each subtype between two series, smallest p first.

    A marker with one score throughout a subtype has no test. Percentages are of the top score.
    """
    scores = pd.concat([scores_of(stains, first), scores_of(stains, second)])
    codes = np.append(first.outcome.strata, second.outcome.strata)
    side = np.repeat([0, 1], [first.n_patients, second.n_patients])
    rows = []
    for marker, score in scores.items():
        counts = np.zeros((len(diagnoses(first).categories), 2, len(score.cat.categories)))
        np.add.at(counts, (codes, side, score.cat.codes), 1)
        for subtype, table in zip(diagnoses(first).categories, counts, strict=True):
            observed = table[:, table.any(axis=0)]
            if observed.shape[1] > 1 and observed.any(axis=1).all():
                test = chi2_contingency(observed, correction=False)
                few = bool(test.expected_freq.min() < SMALL_EXPECTED)
                rows.append(
                    (marker, subtype, *100 * table[:, -1] / table.sum(axis=1), test.pvalue, few)
                )
    shares = [f"% in {cohort.name}" for cohort in (first, second)]
    tests = pd.DataFrame(rows, columns=["marker", "subtype", *shares, "p", "few cases"])
    tests.insert(5, "FDR", false_discovery_control(tests["p"].astype(float)))
    return tests.sort_values(
        "p",
        key=lambda p: np.log(p.astype(float) + 1e-300).round(8),
        kind="stable",
        ignore_index=True,
    )


def has_specimen_ages(cohort: Cohort) -> bool:
    return "specimen_age" in cohort.clinical and cohort.column("specimen_age").nunique() > 1


def fading(stains: Recipe, cohort: Cohort) -> dict[str, Interval]:
    """Each marker's odds ratio of staining for ten more years in storage, within subtypes.

    Subtypes in which a marker never varies say nothing, and are left out of its model.
    """
    decades = as_numbers(cohort.column("specimen_age"), cohort.name) / 10
    subtypes = pd.Series(cohort.outcome.strata, cohort.patients)
    # Age comes last, so that it is the term given up where it follows from the subtype.
    terms = pd.get_dummies(subtypes).assign(decades=decades)
    ratios = {}
    for marker, mark in _marks(scores_of(stains, cohort)).items():
        used = mark.where(decades.notna()).groupby(subtypes).transform("nunique") > 1
        ratios[str(marker)] = odds_ratios(mark[used].to_numpy(), terms[used])["decades"]
    return ratios
