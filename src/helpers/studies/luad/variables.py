"""What the study reads from a cohort: its clinical variables, layers and reference tables."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Survival
from helpers.errors import InputError, listing
from helpers.formats.gmt import read_gmt
from helpers.formats.matrices import read_matrix

BASELINE = {
    "age": "age at diagnosis, in years",
    "sex": "female or male",
    "smoking": "never, former or current",
    "stage": "AJCC stage: I, II, III or IV",
    "other_malignancy": "history of another cancer: no or yes",
    "site": "the lobe that holds the tumour",
}
#: Recorded after baseline, so unknown when a prediction is made.
ADJUVANT = {
    "adjuvant_radiation": "no or yes",
    "adjuvant_drugs": "no or yes",
}
ROLES = {
    **BASELINE,
    **{name: f"optional: {levels}" for name, levels in ADJUVANT.items()},
    "substage": "optional: IA, IB, IIA, IIB, IIIA...; it defines subgroups and is no predictor",
}

EXPRESSION, MUTATIONS, COUNTS = "expression", "mutations", "counts"
GENE_SETS, IMMUNE_GENES, SIGNATURE = "gene_sets", "immune_genes", "signature_matrix"
CAUSES = ("recurrence", "death")
OUTCOME_NAME = "event-free survival"

DAYS_IN = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


def present(cohort: Cohort, columns: Mapping[str, str]) -> list[str]:
    """Those of `columns` that the cohort has recorded for anyone."""
    return [name for name in columns if name in cohort.clinical and cohort.column(name).count()]


def eligible(cohort: Cohort) -> Cohort:
    """The patients with every predictor layer of the cohort, their follow-up in days."""
    if not isinstance(cohort.outcome, Survival):
        raise InputError(
            f"This study needs follow-up, but {cohort.name} has a {type(cohort.outcome).__name__} "
            "outcome. Declare a time and an event."
        )
    if cohort.outcome.unit not in DAYS_IN:
        raise InputError(
            f"{cohort.name} does not say what its follow-up is measured in. Give the outcome a "
            f"`unit`: one of {listing(DAYS_IN)}."
        )
    if not present(cohort, BASELINE):
        raise InputError(f"{cohort.name} has none of {listing(BASELINE)}. Map at least one role.")
    for name, scales in {EXPRESSION: ("linear", "log2"), MUTATIONS: ("binary",)}.items():
        if name == EXPRESSION or name in cohort.layers:
            layer = cohort.layer(name)
            if layer.scale not in scales:
                raise InputError(
                    f"Layer {name!r} of {cohort.name} is {layer.scale!r}, and this study needs "
                    f"one of {listing(scales)}. Give FPKM or TPM as {EXPRESSION!r}, read counts as "
                    f"{COUNTS!r}, and 0 or 1 as {MUTATIONS!r}."
                )
            if (lacking := ~cohort.patients.isin(layer.values.index)).any():
                cohort = cohort.exclude(lacking, f"Not assayed for {name}")
    outcome = cohort.outcome
    assert isinstance(outcome, Survival)
    return replace(
        cohort,
        outcome=replace(outcome, time=outcome.time * DAYS_IN[outcome.unit], unit="days"),
        validation={name: eligible(other) for name, other in cohort.validation.items()},
    )


def follow_up(cohort: Cohort) -> Survival:
    """The outcome of a cohort that `eligible` has passed."""
    assert isinstance(cohort.outcome, Survival)
    return cohort.outcome


def with_references(cohort: Cohort, files: Mapping[str, Path]) -> Cohort:
    """The cohort with gene sets, immune genes or a signature matrix read from these files."""
    tables = {
        name: _read_signature(path) if name == SIGNATURE else read_gmt(path)
        for name, path in files.items()
    }
    return replace(
        cohort, tables={**cohort.tables, **tables}, files=(*cohort.files, *files.values())
    )


def _read_signature(path: Path) -> pd.DataFrame:
    return read_matrix(path).values.T


def as_stage(labels: pd.Series) -> pd.Series:
    """`IIB` for "Stage IIB", "iib" or "2B"; missing for anything that is no stage."""
    words = labels.astype("string").str.upper().str.replace(r"STAGE|\s|\.0$", "", regex=True)
    parts = words.str.extract(r"^(IV|I{1,3}|[1-4])(?:([ABC])\d?)?$")
    return parts[0].replace({"1": "I", "2": "II", "3": "III", "4": "IV"}) + parts[1].fillna("")


def in_stage(cohort: Cohort, stage: str) -> pd.Series:
    """Marks the patients in a stage, such as III, or a substage, such as IIIA."""
    marked = pd.Series(False, cohort.patients)
    for column in cohort.clinical.columns.intersection(["stage", "substage"]):
        stages = as_stage(cohort.column(column))
        marked |= stages.isin([stage]) | stages.str.rstrip("ABC").isin([stage])
    return marked
