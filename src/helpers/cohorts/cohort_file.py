"""A user's own cohort, from a cohort file or from one table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
import pandas as pd

from helpers.cohorts.clinical import Vocabulary, tidy_clinical
from helpers.cohorts.coding import rare_levels
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.columns import gather
from helpers.cohorts.layer_files import read_layer
from helpers.cohorts.outcome_columns import in_terms_of, not_outcomes, read_outcome
from helpers.cohorts.outcomes import Outcome, Survival
from helpers.cohorts.patients import Patients, read_patients
from helpers.cohorts.repeated_patients import check_one_row_each
from helpers.cohorts.samples import id_key
from helpers.cohorts.schema import (
    ClinicalSection,
    CohortSection,
    OutcomeSection,
    Unit,
    load_cohort_file,
)
from helpers.cohorts.user_files import UserFiles
from helpers.errors import InputError, listing
from helpers.formats.cells import as_levels, find_column, fold

Described = TypeVar("Described", bound=CohortSection)


def read_cohort(
    path: Path | str, roles: Mapping[str, str] | None = None, *, allow: Sequence[str] = ()
) -> Cohort:
    """The cohort that a cohort file describes, with its validation cohorts.

    `roles` holds the clinical columns that a study reads, each with what it must hold. The file
    names the user's column for each, or says that it was not recorded. `allow` adds to the file's.
    """

    def allowing(own: Described) -> Described:
        return own.model_copy(update={"allow": (*own.allow, *allow)})

    path = Path(path)
    section = allowing(load_cohort_file(path))
    with UserFiles(path.parent) as files, _blaming(path):
        patients = read_patients(section, files)
        words = Vocabulary(section, patients.table.columns, roles or {})
        cohort = _build(section.name or path.stem, section, patients, words, files)
        _check_varies(cohort)
        validation = {}
        for name, own in section.validation.items():
            with _blaming(f"validation cohort {name!r}"):
                # Row numbers name the same patients only within one table.
                tables = {(files.path(s.clinical.file), s.clinical.sheet) for s in (section, own)}
                patients = read_patients(own, files, f"{name} row" if len(tables) > 1 else "row")
                words = Vocabulary(own, patients.table.columns, roles or {}, development=section)
                other = _build(own.name or name, allowing(own), patients, words, files)
                validation[name] = _in_terms_of(other, cohort)
    if section.simulated:
        cohort = replace(cohort, kind="simulated")
        validation = {name: replace(other, kind="simulated") for name, other in validation.items()}
    return replace(cohort, validation=validation, files=(path, *files.used))


def cohort_from_table(
    path: Path | str,
    *,
    outcome: str | None = None,
    positive: str | None = None,
    time: str | None = None,
    event: str | None = None,
    unit: Unit | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    allow: Sequence[str] = (),
) -> Cohort:
    """The cohort in one table, with either `outcome` or both `time` and `event`.

    `positive` names the value that is the event, where that is not plain. An outcome with more
    than two values is taken as classes. Without `unit`, the time's header may name one.
    """
    path = Path(path)
    if bool(outcome) == bool(time or event) or bool(time) != bool(event):
        raise InputError("Name the outcome with either --outcome, or both --time and --event.")
    named = () if positive is None else (positive,)
    # Built without checks, which serve the keys of a file and would ask for the time unit.
    described = OutcomeSection.model_construct(type="binary", column=outcome, positive=named)
    if time:
        described = OutcomeSection.model_construct(
            type="survival", time=time, event=event, event_value=named, unit=unit or _unit_in(time)
        )
    clinical = ClinicalSection.model_construct(file=path.name, id=id)
    section = CohortSection.model_construct(
        clinical=clinical, outcome=described, drop=tuple(drop), allow=tuple(allow)
    )
    with UserFiles(path.parent) as files:
        patients = read_patients(section, files)
        if outcome and not named and _has_classes(patients.table, outcome, path):
            classes = OutcomeSection(type="classes", column=outcome)
            section = section.model_copy(update={"outcome": classes})
        words = Vocabulary(section, patients.table.columns, {})
        cohort = _build(path.name.partition(".")[0], section, patients, words, files)
    _check_varies(cohort)
    return replace(cohort, files=(path,))


def _unit_in(header: str) -> Any:
    """The one unit that a header names. A plural counts first: "Years from day of surgery"."""
    named = [unit for unit in get_args(Unit) if unit[:-1] in header.lower()]
    named = [unit for unit in named if unit in header.lower()] or named
    return named[0] if len(named) == 1 else None


def _has_classes(table: pd.DataFrame, outcome: str, source: Path) -> bool:
    column = as_levels(table[find_column(table.columns, outcome, source)])
    levels = column.cat.categories
    if len(levels) > 2 and (unknown := not_outcomes(column)):
        raise InputError(
            f"{source}: column {outcome!r} holds {listing(unknown)}, which would be taken for a "
            "class. Empty those cells, or list the outcome's values in a cohort file."
        )
    return len(levels) > 2


def _build(
    name: str, section: CohortSection, patients: Patients, words: Vocabulary, files: UserFiles
) -> Cohort:
    table, flow, source = patients.table, patients.flow, section.clinical.file
    read = read_outcome(table, section.outcome, source)
    kept = np.ones(len(table), dtype=bool)
    for reason, marked in read.exclusions.items():
        flow = flow.without(reason, int((kept & marked).sum()))
        kept &= ~marked.to_numpy()
    if not kept.any():
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in flow.exclusions)
        raise InputError(f"No patient of {source} is left: {reasons}.")
    table, outcome = table[kept], read.outcome.take(kept)
    clinical = tidy_clinical(table, section, words, outcome_columns=read.columns)
    # Dropped columns count too: leaving out the patients' names does not part their samples.
    explained = [*read.columns, *clinical.explained]
    check_one_row_each(table.drop(columns=explained), outcome, source)
    layers, notes = {}, [*patients.notes, *read.notes, *clinical.notes]
    for layer, own in section.layers.items():
        with _blaming(f"layer {layer!r}"):
            layers[layer], applied = read_layer(own, section, table, files)
        notes += [f"Layer {layer!r}: {note}" for note in applied]
    return Cohort(
        name=name,
        kind="own",
        source=section.source or f"Your own patients, read from {Path(source).name}.",
        outcome=outcome,
        clinical=clinical.table,
        flow=flow,
        layers=layers,
        tables={
            key: files.table(own, id=own.id, date_format=section.date_format)
            for key, own in section.tables.items()
        },
        design=clinical.design,
        allowed=clinical.allowed,
        gathered=clinical.gathered,
        notes=tuple(notes),
    )


def _check_varies(cohort: Cohort) -> None:
    outcome: Outcome = cohort.outcome
    if not outcome.n_events or (len({*outcome.strata}) < 2 and not isinstance(outcome, Survival)):
        left_out = "".join(f" {why}: {n:,} left out." for why, n in cohort.flow.exclusions)
        raise InputError(
            f"All {cohort.n_patients:,} patients of {cohort.name} have the same {outcome.name!r}, "
            f"so there is nothing to predict. Check the outcome's column and values.{left_out}"
        )


def _in_terms_of(cohort: Cohort, development: Cohort) -> Cohort:
    """A validation cohort with the development cohort's names, levels and time unit."""
    keys = {*map(id_key, development.patients)}
    if both := [patient for patient in cohort.patients if id_key(patient) in keys]:
        raise InputError(
            f"Patients {listing(both, limit=5)} are also in the development cohort. Part the two "
            "with `include`, or give different people different ids."
        )
    spelling = {fold(name): name for name in development.clinical}
    clinical = cohort.clinical.rename(
        columns=lambda name: (
            name if name in development.clinical else spelling.get(fold(name), name)
        )
    )
    categorical = development.clinical.select_dtypes("category").columns
    for name in categorical.intersection(clinical.columns):
        known = {fold(level): level for level in development.clinical[name].cat.categories}
        column = clinical[name]
        column = column if column.dtype == "category" else as_levels(column)
        seen = {fold(level): level for level in column.cat.categories}
        levels = [level for key, level in (known | seen | known).items() if key in seen]
        clinical[name] = gather(column, dict.fromkeys(levels, ()))
    outcome = in_terms_of(cohort.outcome, development.outcome, "It")
    cohort = replace(cohort, clinical=clinical, outcome=outcome, is_read_apart=True)
    return replace(cohort, notes=(*cohort.notes, *rare_levels(development, cohort)))


@contextmanager
def _blaming(place: object) -> Iterator[None]:
    """Say where in the cohort file a problem arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {place}: {error}") from error
