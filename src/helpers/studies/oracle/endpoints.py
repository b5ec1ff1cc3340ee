"""The paper's four endpoints and its subgroups, by risk group."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Survival
from helpers.evaluation.survival import SurvivalByGroup, risk_groups, survival_by_group

LOW_CA125 = 10

#: Each endpoint's name on an axis, whether it ends in death, and whether it starts at diagnosis.
ENDPOINTS = {
    "TTR": ("free of recurrence", False, False),
    "TTD": ("alive", True, False),
    "PFS": ("free of recurrence", False, True),
    "OS": ("alive", True, True),
}


def endpoint(cohort: Cohort, name: str) -> Survival:
    """Follow-up for one endpoint. The time is NaN for a patient without a record of it."""
    label, to_death, from_diagnosis = ENDPOINTS[name]
    assert isinstance(cohort.outcome, Survival)
    time, event = cohort.outcome.time, cohort.outcome.event
    columns = cohort.clinical.reindex(columns=["time_to_death", "died", "time_to_draw"])
    if to_death:
        usable = columns["died"].notna() & (columns["time_to_death"] > 0)
        time = columns["time_to_death"].where(usable).to_numpy()
        event = (columns["died"] == 1).to_numpy()
    if from_diagnosis:
        # Rounded, so that equal sums are tied.
        time = (time + columns["time_to_draw"].to_numpy()).round(8)
    return Survival(time, event, label, cohort.outcome.unit)


def compare(
    cohort: Cohort, groups: pd.Series, name: str = "TTR", *, delayed_entry: bool = False
) -> SurvivalByGroup:
    """Compare the groups of the patients that `groups` lists, on one endpoint."""
    outcome, groups = endpoint(cohort, name), groups.reindex(cohort.patients)
    rows = ~np.isnan(outcome.time)
    entry = cohort.column("time_to_draw").to_numpy()[rows] if delayed_entry else None
    return survival_by_group(outcome.take(rows), groups[rows], entry)


def _groups(high_risk: pd.Series) -> pd.Series:
    return pd.Series(risk_groups(high_risk), high_risk.index)


def _recorded(cohort: Cohort, among: pd.Series | None = None) -> list[str]:
    """The endpoints that anyone has, or anyone whom `among` lists."""
    rows = slice(None) if among is None else cohort.patients.isin(among.index)
    return [name for name in ENDPOINTS if not np.isnan(endpoint(cohort, name).time[rows]).all()]


def _where(cohort: Cohort, column: str) -> pd.Series:
    """A role's values, all missing if the cohort does not record it."""
    return cohort.clinical.reindex(columns=[column])[column]


def by_risk(cohort: Cohort, high_risk: pd.Series) -> SurvivalByGroup:
    """Time to recurrence at high and low risk."""
    return compare(cohort, _groups(high_risk))


def by_endpoint(cohort: Cohort, high_risk: pd.Series) -> dict[str, SurvivalByGroup]:
    """The paper's Table 2: every recorded endpoint, in all patients and in advanced stage."""
    groups = _groups(high_risk)
    advanced = groups[_where(cohort, "advanced_stage")[groups.index] == 1]
    return {
        f"{name}, {whom}": compare(cohort, among, name)
        for whom, among in (("all", groups), ("advanced stage", advanced))
        if len(among)
        for name in _recorded(cohort, among)
    }


def with_delayed_entry(cohort: Cohort, high_risk: pd.Series) -> dict[str, SurvivalByGroup]:
    """PFS and OS, with each patient at risk only from her blood draw."""
    return {
        f"{name}, delayed entry": compare(cohort, _groups(high_risk), name, delayed_entry=True)
        for name in _recorded(cohort, high_risk)
        if ENDPOINTS[name][2]
    }


def by_subgroup(cohort: Cohort, high_risk: pd.Series) -> dict[str, SurvivalByGroup]:
    """TTR within the paper's subgroups: CA125 in advanced stage, and BRCA or HRD status."""
    ca125 = _where(cohort, "ca125").where(_where(cohort, "advanced_stage") == 1)
    status = _where(cohort, "brca_or_hrd")
    subgroups = {
        f"CA125 below {LOW_CA125}": ca125 < LOW_CA125,
        f"CA125 of {LOW_CA125} or more": ca125 >= LOW_CA125,
        "Neither BRCA nor HRD": status == 0,
        "BRCA or HRD": status == 1,
    }
    return {
        name: by_risk(cohort, high_risk[members[high_risk.index]])
        for name, members in subgroups.items()
        if members.any()
    }


def by_marker(cohort: Cohort) -> dict[str, SurvivalByGroup]:
    """What CA125 (in advanced stage) and BRCA or HRD status show without the score."""
    ca125 = _where(cohort, "ca125").where(_where(cohort, "advanced_stage") == 1)
    levels = [f"Below {LOW_CA125}", f"{LOW_CA125} or more"]
    by_ca125 = pd.cut(ca125, [-np.inf, LOW_CA125, np.inf], right=False, labels=levels)
    by_status = _where(cohort, "brca_or_hrd").map({1.0: "BRCA or HRD", 0.0: "Neither"})
    markers = {"TTR by CA125": (by_ca125, "TTR")}
    for name in ("PFS", "OS") if "PFS" in _recorded(cohort) else ("TTR", "TTD"):
        markers[f"{name} by BRCA or HRD"] = (by_status, name)
    return {
        title: compare(cohort, groups, name)
        for title, (groups, name) in markers.items()
        if groups.notna().any() and name in _recorded(cohort)
    }


def bare_ratio(comparison: SurvivalByGroup) -> str:
    """The hazard ratio without its interval, which does not hold for groups that were learned."""
    return f"{replace(comparison.hazard_ratio, low=np.nan):.2f}"


def comparison_table(
    comparisons: Mapping[str, SurvivalByGroup], *, tests: bool = True
) -> pd.DataFrame:
    """A row a comparison of two groups. Without `tests` it has no interval and no p-value."""
    rows = {}
    for title, comparison in comparisons.items():
        curves, ratio = comparison.curves, comparison.hazard_ratio
        rows[title] = {
            "groups": " / ".join(curves),
            "patients": " / ".join(str(len(curve.outcome)) for curve in curves.values()),
            "events": " / ".join(str(curve.outcome.n_events) for curve in curves.values()),
            "medians": " / ".join(
                f"{curve.median.estimate:.1f}".replace("inf", "not reached")
                for curve in curves.values()
            ),
            "HR": f"{ratio:.2f}" if tests else bare_ratio(comparison),
        } | ({"p": comparison.log_rank_p} if tests else {})
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("comparison")


def metric_key(key: str, title: str) -> str:
    return f"{key}.{'_'.join(title.lower().replace(',', '').split())}"


def comparison_metrics(
    comparisons: Mapping[str, SurvivalByGroup], key: str, *, tests: bool = True
) -> dict[str, float]:
    """Entries such as `<key>.ttr_all.hr` for metrics.json."""
    metrics = {}
    for title, comparison in comparisons.items():
        name = metric_key(key, title)
        metrics[f"{name}.hr"] = comparison.hazard_ratio.estimate
        if tests:
            metrics |= comparison.hazard_ratio.metrics(f"{name}.hr")
            metrics[f"{name}.log_rank_p"] = comparison.log_rank_p
    return metrics
