"""Recurrence, with death as a competing event."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import CompetingRisks
from helpers.evaluation.competing_risks import cumulative_incidence, events_of, fine_gray
from helpers.evaluation.intervals import resampling_error, t_interval
from helpers.evaluation.results import REFITTED, Result
from helpers.evaluation.time_dependent_auc import TimeDependentAuc, time_dependent_auc
from helpers.studies.luad.entries import entries, key
from helpers.studies.luad.scores import CLN, MUL, outcome_of, per_sd

LANDMARK_DAYS = (365, 1095, 1825)
#: The paper finds that most events come before this day.
PLATEAU_DAY = 2000
#: The paper does not list its horizons. Ours are half-yearly up to five years.
HORIZONS = tuple(day * 365 // 2 for day in range(1, 11))
#: A horizon needs this many events before it, and this many patients followed beyond it.
FEWEST_PATIENTS = 10
_RECURRENCE = re.compile(r"(?!.*(death|died|dead)).*(recur|relaps|progress|metasta)", re.IGNORECASE)


def competing(cohort: Cohort, patients: pd.Index | None = None) -> CompetingRisks:
    outcome = outcome_of(cohort, cohort.patients if patients is None else patients)
    assert isinstance(outcome, CompetingRisks)
    return outcome


def cause_of_interest(outcome: CompetingRisks) -> str:
    """The first cause whose name reads as a recurrence, or else the first of all."""
    named = (cause for cause in outcome.causes if _RECURRENCE.match(cause))
    return next(named, outcome.causes[0])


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
        if horizons := _supported(outcome, HORIZONS, fewest=FEWEST_PATIENTS):
            aucs[name] = time_dependent_auc(
                outcome, table, horizons, cause=cause_of_interest(outcome)
            )
    return aucs


def mean_auc_table(
    aucs: Mapping[str, TimeDependentAuc], results: Mapping[str, Result]
) -> pd.DataFrame:
    """Each score's mean AUC over the horizons, and the paired test of their difference.

    Out-of-sample scores are one draw of the splits, and another draw moves their AUC by a few
    hundredths. The last rows average the test AUC of the `results` over their splits instead.
    """
    tables = {}
    for name, auc in aucs.items():
        gap = auc.difference(MUL, CLN).rename(columns={"difference": "auc"}).loc[["mean"]]
        tables[name] = pd.concat([auc.means(), gap.set_axis(["difference"])])
    tables["leak-free, over splits"] = _over_splits(results, next(iter(aucs.values())).horizons)
    return pd.concat(tables, names=["scores", "score"]).drop(columns="se")


def _over_splits(results: Mapping[str, Result], horizons: Sequence[float]) -> pd.DataFrame:
    """Means with intervals that allow for refitting, over the test sets that span the horizons."""
    outcome, by_split = competing(results[MUL].cohort), []
    cause = cause_of_interest(outcome)
    for mul, cln in zip(results[MUL].splits, results[CLN].splits, strict=True):
        tested = outcome.take(mul.test)
        if _supported(tested, horizons, fewest=1) == list(horizons):
            scores = pd.DataFrame({MUL: mul.test_output[:, 0], CLN: cln.test_output[:, 0]})
            auc = time_dependent_auc(tested, scores, horizons, cause=cause)
            by_split.append(auc.auc.mean(axis=1))
    aucs = pd.DataFrame(by_split, columns=[MUL, CLN], dtype=float)
    aucs["difference"] = aucs[MUL] - aucs[CLN]
    rows = {}
    for name, values in aucs.items():
        error = resampling_error(values.to_numpy(), len(mul.test) / len(mul.train))
        mean = t_interval(values.mean(), error, len(values) - 1, covers=REFITTED)
        p = mean.p if name == "difference" else np.nan
        rows[name] = {"auc": mean.estimate, "low": mean.low, "high": mean.high, "p": p}
    return pd.DataFrame.from_dict(rows, orient="index")


def _supported(outcome: CompetingRisks, horizons: Sequence[float], *, fewest: int) -> list[float]:
    cases = outcome.time[events_of(outcome, cause_of_interest(outcome))]
    return [
        day for day in horizons if min((cases <= day).sum(), (outcome.time > day).sum()) >= fewest
    ]
