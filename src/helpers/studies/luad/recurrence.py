"""Recurrence, with death as a competing event."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import CompetingRisks
from helpers.evaluation.competing_risks import cumulative_incidence, events_of, fine_gray
from helpers.evaluation.time_dependent_auc import TimeDependentAuc, time_dependent_auc
from helpers.studies.luad.entries import entries, key
from helpers.studies.luad.scores import CLN, MUL, outcome_of, per_sd
from helpers.studies.luad.variables import CAUSES

LANDMARK_DAYS = (365, 1095, 1825)
#: The paper finds that most events come before this day.
PLATEAU_DAY = 2000
#: The paper does not list its horizons. Ours are half-yearly up to five years.
HORIZONS = tuple(day * 365 // 2 for day in range(1, 11))
#: A horizon needs this many events before it, and this many patients followed beyond it.
FEWEST_PATIENTS = 10


def competing(cohort: Cohort, patients: pd.Index | None = None) -> CompetingRisks:
    outcome = outcome_of(cohort, cohort.patients if patients is None else patients)
    assert isinstance(outcome, CompetingRisks)
    return outcome


def cause_of_interest(outcome: CompetingRisks) -> str:
    """Recurrence, or the first cause where none has that name."""
    return CAUSES[0] if CAUSES[0] in outcome.causes else outcome.causes[0]


def incidence_metrics(outcome: CompetingRisks) -> dict[str, float]:
    table = cumulative_incidence(outcome, LANDMARK_DAYS).rename(index=int, level="time")
    return {
        **entries("cumulative_incidence", table["incidence"]),
        **entries("naive_incidence", table["naive"]),
        key("share_of_events_by", PLATEAU_DAY): np.mean(outcome.time[outcome.event] <= PLATEAU_DAY),
    }


def fine_gray_models(cohort: Cohort, scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each score alone, for one standard deviation, under each way of scoring."""
    rows = {}
    for name, table in scores.items():
        outcome, terms = competing(cohort, table.index), per_sd(table)
        cause = cause_of_interest(outcome)
        rows[name] = pd.concat(fine_gray(outcome, terms[[score]], cause) for score in terms)
    return pd.concat(rows, names=["scores", "score"]).drop(columns=["coef", "se"])


def recurrence_aucs(
    cohort: Cohort, scores: Mapping[str, pd.DataFrame]
) -> dict[str, TimeDependentAuc]:
    """The AUCs under each way of scoring whose patients' follow-up supports some horizon."""
    aucs = {}
    for name, table in scores.items():
        outcome = competing(cohort, table.index)
        cause = cause_of_interest(outcome)
        cases = outcome.time[events_of(outcome, cause)]
        horizons = [
            day
            for day in HORIZONS
            if min((cases <= day).sum(), (outcome.time > day).sum()) >= FEWEST_PATIENTS
        ]
        if horizons:
            aucs[name] = time_dependent_auc(outcome, table, horizons, cause=cause)
    return aucs


def mean_auc_table(aucs: Mapping[str, TimeDependentAuc]) -> pd.DataFrame:
    """Each score's mean AUC over the horizons, and the paired test of their difference."""
    tables = {}
    for name, auc in aucs.items():
        gap = auc.difference(MUL, CLN).rename(columns={"difference": "auc"}).loc[["mean"]]
        tables[name] = pd.concat([auc.means(), gap.set_axis(["difference"])])
    return pd.concat(tables, names=["scores", "score"]).drop(columns="se")
