"""The cohort before any model: its events, its splits, and which analyses it can support."""

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import CompetingRisks
from helpers.evaluation.results import Result
from helpers.evaluation.survival import hazard_ratios, kaplan_meier, survival_by_group
from helpers.studies.luad.variables import (
    ADJUVANT,
    BASELINE,
    COUNTS,
    GENE_SETS,
    IMMUNE_GENES,
    SIGNATURE,
    follow_up,
    present,
)


def unsupported(cohort: Cohort) -> dict[str, str]:
    """For each analysis that the cohort cannot support, a sentence that says why."""
    counts = cohort.layers.get(COUNTS)
    no_counts = (counts is None or counts.scale != "counts") and (
        f"the cohort has no layer of read counts named `{COUNTS}`"
    )

    def lacking(table: str) -> str | bool:
        return (
            table not in cohort.tables
            and f"the cohort comes with no `{table}` and that parameter names no file"
        )

    reasons = {
        "competing risks": not isinstance(cohort.outcome, CompetingRisks)
        and "the outcome does not tell one kind of event from another",
        "differential expression": no_counts,
        "gene sets": no_counts or lacking(GENE_SETS),
        "immune genes": no_counts or lacking(IMMUNE_GENES),
        "cell fractions": lacking(SIGNATURE),
        "external validation": not cohort.validation and "no validation cohort was given or found",
    }
    return {name: f"Left out: {name}, as {why}." for name, why in reasons.items() if why}


def first_events(cohort: Cohort) -> pd.Series:
    """How each patient's follow-up ended."""
    outcome = follow_up(cohort)
    if isinstance(outcome, CompetingRisks):
        ended = pd.Categorical.from_codes(outcome.cause, ["censored", *outcome.causes])
    else:
        ended = pd.Categorical.from_codes(outcome.strata, ["censored", "event"])
    return pd.Series(ended, cohort.patients)


def clinical_associations(cohort: Cohort) -> pd.DataFrame:
    """Each clinical variable alone: a Wald test for a number, a log-rank test for categories."""
    p = {}
    for name in present(cohort, BASELINE | ADJUVANT):
        known = cohort.column(name).notna().to_numpy()
        outcome, column = follow_up(cohort).take(known), cohort.column(name)[known]
        if pd.api.types.is_numeric_dtype(column):
            p[name] = hazard_ratios(outcome, column.to_frame())[name].p
        else:
            p[name] = survival_by_group(outcome, column).log_rank_p
    return pd.Series(p, name="p").rename_axis("variable").to_frame()


def split_summary(result: Result) -> pd.DataFrame:
    """The two sides of a split, averaged over the splits whose patients were kept."""
    outcome, rows = follow_up(result.cohort), {}
    for side in ("train", "test"):
        sets = [outcome.take(getattr(split, side)) for split in result.splits]
        rows[side] = {
            "patients": len(sets[0]),
            "share": len(sets[0]) / len(outcome),
            "censored": np.mean([1 - each.event.mean() for each in sets]),
            "median days": np.mean([kaplan_meier(each).median.estimate for each in sets]),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("side")
