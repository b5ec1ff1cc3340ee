"""The user's patients, and two cohorts to try the analysis on."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.cohorts import simulation
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.cohort_file import cohort_from_table, read_cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer, columns_and_features
from helpers.cohorts.outcomes import Binary
from helpers.errors import InputError
from helpers.formats.cells import find_column
from helpers.studies.own.parameters import OwnParameters


def from_file(path: Path, settings: OwnParameters) -> Cohort:
    """One table, as the parameters describe it, or a cohort file."""
    described: dict[str, Any] = {
        "outcome": settings.outcome_column,
        "positive": settings.positive,
        "time": settings.time_column,
        "event": settings.event_column,
        "unit": settings.unit,
        "id": settings.id_column,
    }
    if path.suffix.lower() not in (".yml", ".yaml"):
        return cohort_from_table(path, **described, drop=settings.drop, allow=settings.allow)
    if given := [f"--{name}" for name, value in described.items() if value is not None]:
        raise InputError(f"{path.name} names its own columns. Leave out {' and '.join(given)}.")
    return _amended(
        read_cohort(path, allow=settings.allow), settings.model_copy(update={"allow": []})
    )


def _amended(cohort: Cohort, settings: OwnParameters) -> Cohort:
    def found(names: list[str]) -> list[str]:
        return [find_column(cohort.clinical.columns, name, cohort.name) for name in names]

    dropped = found(settings.drop)
    columns, features = columns_and_features(settings.allow, cohort.layers)
    return replace(
        cohort,
        clinical=cohort.clinical.drop(columns=dropped),
        design={key: name for key, name in cohort.design.items() if name not in dropped},
        allowed=(*cohort.allowed, *found(columns), *features),
    )


def example(settings: OwnParameters) -> Cohort:
    """Real patients, from the copy that lifelines installs."""
    path = Path(str(files("lifelines") / "datasets" / "gbsg2.csv"))
    cohort = cohort_from_table(path, time="time", event="cens", positive="1", unit="days")
    cohort = replace(
        cohort,
        name="GBSG2",
        kind="public",
        source=(
            "Women with node-positive breast cancer in a trial of the German Breast Cancer Study "
            "Group (Schumacher et al., J Clin Oncol 1994;12:2086), as lifelines ships them."
        ),
        outcome=replace(cohort.outcome, name="recurrence-free survival"),
    )
    return _amended(cohort, settings)


def simulate(settings: OwnParameters) -> Cohort:
    """A response that depends on age, stage and five of the genes, with a validation cohort."""
    rng = np.random.default_rng(settings.seed)
    n_patients, n_genes = 400, settings.by_profile(quick=500, paper=20_000)
    patients, genes = simulation.patient_ids(n_patients), simulation.feature_names(n_genes, "GENE")
    expression = simulation.correlated_features(rng, rng.standard_normal((n_patients, 25)), n_genes)
    age = pd.Series(rng.normal(62, 10, n_patients).round(), patients)
    stage = simulation.draw_levels(rng, {"I": 3, "II": 4, "III": 3}, n_patients)
    log_odds = 0.03 * age.to_numpy() + 0.5 * stage.codes + 0.45 * expression[:, :5].sum(axis=1)
    cohort = Cohort(
        name="Simulated cohort",
        kind="simulated",
        source="Simulated patients, whose resistance depends on age, stage and five genes.",
        outcome=Binary(simulation.draw_cases(rng, log_odds, 140), "resistance"),
        clinical=pd.DataFrame({"age": simulation.with_missing(rng, age, 12), "stage": stage}),
        flow=PatientFlow("Simulated patients", n_patients),
        layers={"expression": Layer(pd.DataFrame(8 + expression, patients, genes), "log2")},
        truth={"genes": list(genes[:5])},
    )
    return _amended(cohort.hold_out(np.arange(n_patients) >= 300, "validation"), settings)
