"""Response to platinum, and the patients' description by it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Binary, Survival
from helpers.errors import InputError, listing
from helpers.formats.cells import as_numbers, as_yes_no
from helpers.studies.hgsc.design import BASELINE_ROLES

SIX_MONTHS = {"days": 365.25 / 2, "weeks": 26.0, "months": 6.0, "years": 0.5}


def non_response(event: np.ndarray) -> Binary:
    return Binary(event, "non-response to platinum", "Non-responder", "Responder")


def with_response(cohort: Cohort) -> Cohort:
    """The cohort and its validation cohorts with a yes-or-no outcome. A given label is kept.

    From progression-free survival, a responder is free of progression six months after the last
    platinum dose (`platinum_end`), and a non-responder progresses earlier or on treatment.
    """
    validation = {name: with_response(other) for name, other in cohort.validation.items()}
    cohort = replace(cohort, validation=validation)
    if isinstance(cohort.outcome, Binary):
        return cohort
    if not isinstance(cohort.outcome, Survival) or "platinum_end" not in cohort.clinical:
        raise InputError(
            f"{cohort.name} needs a yes-or-no outcome (non-response), or progression-free "
            "survival with the role 'platinum_end': the time of the last platinum dose, which is "
            "0 if follow-up is counted from that dose."
        )
    if cohort.outcome.unit not in SIX_MONTHS:
        raise InputError(
            f"{cohort.name} has times in {cohort.outcome.unit!r}. Use one of {listing(SIX_MONTHS)}."
        )
    last_dose = as_numbers(cohort.column("platinum_end"), cohort.name).to_numpy()
    lasted = np.round(cohort.outcome.time - last_dose, 8) >= SIX_MONTHS[cohort.outcome.unit]
    undated, too_early = np.isnan(last_dose), ~lasted & ~cohort.outcome.event
    return (
        replace(cohort, outcome=non_response(~lasted))
        .exclude(undated, "No date for the last platinum dose")
        .exclude(too_early[~undated], "Followed for under 6 months after platinum")
    )


def response_groups(cohort: Cohort) -> pd.Categorical:
    outcome = cohort.outcome
    assert isinstance(outcome, Binary)
    return pd.Categorical.from_codes(outcome.strata, [outcome.negative, outcome.positive])


def table_one_columns(cohort: Cohort) -> pd.DataFrame:
    return cohort.clinical.filter([*BASELINE_ROLES, "cycles"]).dropna(axis="columns", how="all")


def overall_survival(cohort: Cohort) -> dict[str, tuple[Survival, pd.Categorical]]:
    """Survival and response, for the cohort and each validation cohort that records survival."""
    found = {}
    for name, patients in {cohort.name: cohort, **cohort.validation}.items():
        if {"survival_months", "died"} <= set(patients.clinical):
            months = as_numbers(patients.column("survival_months"), name).to_numpy()
            died = as_yes_no(patients.column("died"), name).to_numpy()
            if (known := (months > 0) & ~np.isnan(died)).any():
                survival = Survival(months[known], died[known] == 1, "overall survival", "months")
                found[name] = survival, response_groups(patients)[known]
    return found
