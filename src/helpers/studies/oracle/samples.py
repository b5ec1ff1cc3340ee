"""A user's plates and further blood draws, and the scores of those draws."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Layer
from helpers.cohorts.standard_curves import Form, quantify
from helpers.errors import InputError, listing, suggest
from helpers.evaluation.paired import PairedChange, paired_change
from helpers.formats.cells import as_numbers, as_text, find_column, fold
from helpers.formats.luminex import read_plate
from helpers.formats.luminex_standards import with_standards
from helpers.models.freezing import measurements
from helpers.models.frozen import FrozenModel
from helpers.studies.oracle.endpoints import metric_key
from helpers.studies.oracle.parameters import CALIBRATION, LAYER, VISIT_PAIRS, OracleParameters


def with_users_samples(
    cohort: Cohort, parameters: OracleParameters, resolve: Callable[[str | Path], Path]
) -> Cohort:
    """The cohort with its draws checked and its `plates` read; `resolve` finds a path."""
    if parameters.plates:
        standards = resolve(parameters.standards) if parameters.standards else None
        cohort = with_plates(
            cohort, list(map(resolve, parameters.plates)), standards, parameters.curve
        )
    return _checked_draws(cohort) if "draws" in cohort.tables else cohort


def with_plates(
    cohort: Cohort, paths: Sequence[Path], standards: Path | None, form: Form
) -> Cohort:
    """Add Luminex exports. A cohort without proteins takes those of samples named by its ids."""
    plates = [read_plate(path) for path in paths]
    if len({plate["plate"].iloc[0] for plate in plates}) < len(plates):
        raise InputError("Two of the `plates` have the same file name. Rename one.")
    if standards:
        plates = [with_standards(plate, standards) for plate in plates]
    wells = pd.concat(plates, ignore_index=True)
    files = (*cohort.files, *paths, *([standards] if standards else []))
    cohort = replace(cohort, tables={**cohort.tables, "wells": wells}, files=files)
    if LAYER in cohort.layers:
        return cohort
    measured = quantify(wells, form).concentrations().rename_axis(columns=None)
    if not cohort.patients.isin(measured.index).any():
        raise InputError(
            f"No sample on the plates ({listing(measured.index, limit=3)}) is named by a patient "
            f"id of {cohort.name} ({listing(cohort.patients, limit=3)}). Name them alike."
        )
    layers = {LAYER: Layer(measured, "log2")}
    validation = {name: replace(other, layers=layers) for name, other in cohort.validation.items()}
    return replace(cohort, layers=layers, validation=validation)


def _checked_draws(cohort: Cohort) -> Cohort:
    """The table `draws`: patient, visit, batch, ca125, and proteins on the layer's scale."""
    source, table = "The table 'draws'", cohort.tables["draws"]
    table = table.reset_index() if table.index.name else table
    numbers = ["ca125", *cohort.layer(LAYER).values.columns]
    spelt = {fold(name): name for name in ("batch", *numbers)}
    keys = {find_column(table, name, source): name for name in ("patient", "visit")}
    table = table.rename(columns=lambda name: keys.get(name) or spelt.get(fold(name), name))
    for name in table.columns.intersection(numbers):
        table[name] = as_numbers(table[name], source)
    for name in table.columns.intersection(["patient", "visit", "batch"]):
        table[name] = as_text(table[name])
    table["visit"] = table["visit"].map(fold)
    known = [CALIBRATION, *dict.fromkeys(visit for pair in VISIT_PAIRS for visit in pair)]
    if strays := sorted(set(table["visit"]) - set(known)):
        raise InputError(f"{source} has the visit {listing(strays)}. {suggest(strays[0], known)}")
    visits = table[table["visit"] != CALIBRATION]
    if len(twice := visits["patient"][visits.duplicated(["patient", "visit"])]):
        raise InputError(f"{source} has a visit twice for {listing(twice)}. Keep the first draw.")
    return replace(cohort, tables={**cohort.tables, "draws": table})


def changes_over_time(
    model: FrozenModel, cohort: Cohort, first_visit: str, pairs: Sequence[tuple[str, str]]
) -> dict[str, PairedChange]:
    """Score each draw with the frozen model, and compare the pairs of visits that any patient has.

    The cohort's own measurements are `first_visit`. Age, stage and treatment carry over to other
    draws; CA125, proteins and the batch never do.
    """
    if "draws" not in cohort.tables:
        return {}
    first = measurements(model, cohort)
    draws = cohort.tables["draws"]
    draws = draws[
        draws["patient"].isin(first.index) & ~draws["visit"].isin([CALIBRATION, first_visit])
    ]
    later = first.loc[draws["patient"]]
    for predictor in model.predictors:
        column = predictor.name.removeprefix(f"{LAYER}:")
        if column in draws:
            drawn = predictor.as_written(draws[column]) if predictor.layer else draws[column]
            later = later.assign(**{predictor.name: drawn.to_numpy()})
        elif len(draws) and (predictor.layer or column in ("ca125", "batch")):
            raise InputError(f"The table of draws lacks {column!r}, which the model uses. Add it.")
    scores = model.predict(first)["score"].rename(first_visit).to_frame()
    if len(draws):
        scored = draws.assign(score=model.predict(later.reset_index(drop=True))["score"].to_numpy())
        scores = scores.join(scored.pivot(index="patient", columns="visit", values="score"))
    changes = {f"{a} to {b}".capitalize(): paired_change(scores, a, b) for a, b in pairs}
    return {name: change for name, change in changes.items() if len(change.pairs)}


def change_metrics(changes: Mapping[str, PairedChange], key: str) -> dict[str, float]:
    entries = (paired.change.metrics(metric_key(key, title)) for title, paired in changes.items())
    return {name: number for entry in entries for name, number in entry.items()}
