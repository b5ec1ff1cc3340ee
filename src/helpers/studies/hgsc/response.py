"""Response to platinum, and the patients' description by it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Binary, Survival
from helpers.errors import InputError, listing
from helpers.evaluation.disguise import header_words
from helpers.formats.cells import YES_NO, as_numbers, as_yes_no, fold
from helpers.studies.hgsc.design import BASELINE_ROLES

SIX_MONTHS = {"days": 365.25 / 2, "weeks": 26.0, "months": 6.0, "years": 0.5}

_RESPONSE = re.compile(r"respon(d|se|sive)|sensitiv|\bcr\b")
_FAILURE = re.compile(
    r"\b(no|not|poor|lack|incomplete|partial)\b|"
    r"\b(non|un|in) ?(resp|sens)|resist|refract|progress|fail"
)


def non_response(event: np.ndarray) -> Binary:
    return Binary(event, "non-response to platinum", "Non-responder", "Responder")


def with_response(cohort: Cohort) -> Cohort:
    """The cohort and its validation cohorts with a yes-or-no outcome. A given label is kept.

    From progression-free survival, a responder is free of progression six months after the last
    platinum dose (`platinum_end`), and a non-responder progresses earlier or on treatment.
    """
    if isinstance(cohort.outcome, Binary) and _event_is_response(cohort.outcome):
        outcome = cohort.outcome
        raise InputError(
            f"This study predicts non-response, but in {cohort.name} the event is "
            f"{outcome.positive!r} in {outcome.name!r}, which reads as response. Under `outcome`, "
            "give the non-responders' value as `positive`. If yes or 1 does mean non-response, "
            "add `name: non-response`."
        )
    validation = {name: _as_binary(other) for name, other in cohort.validation.items()}
    return _as_binary(replace(cohort, validation=validation))


def _event_is_response(outcome: Binary) -> bool:
    """By the event's own label or, if that is yes or 1, by the outcome's name."""
    is_yes = YES_NO.get(fold(outcome.positive))
    words = header_words(outcome.name if is_yes else outcome.positive)
    return bool(_RESPONSE.search(words) and not _FAILURE.search(words))


def _as_binary(cohort: Cohort) -> Cohort:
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
