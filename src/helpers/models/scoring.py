"""Scoring a file of new patients with a model file."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.formats.tables import ID_HEADER, PATIENT_HEADER, read_table
from helpers.models.frozen import FrozenModel, load
from helpers.models.predictors import find_columns


@dataclass(frozen=True, eq=False)
class Scored:
    #: A row for each of the file's, in its order, indexed by patient id or else by row number.
    table: pd.DataFrame
    #: What the reader should know before using the scores.
    cautions: tuple[str, ...]


def score_file(
    model_path: str | Path, table_path: str | Path, id_column: str | None = None
) -> Scored:
    """Score every row of a table.

    By default the ids are in the first column with a header such as `patient_id`, or else in
    the first column, unless that is a predictor.
    """
    model = load(model_path)
    patients = read_table(table_path, id=id_column)
    if patients.index.empty:
        raise InputError(f"{table_path} has no patients. Give a row for each, under the header.")
    try:
        if id_column is None:
            patients = _identified(patients, model, table_path)
        table = model.predict(patients)
    except InputError as error:
        raise InputError(f"{table_path}: {error}") from error
    return Scored(table, _cautions(model, table))


def _identified(patients: pd.DataFrame, model: FrozenModel, path: str | Path) -> pd.DataFrame:
    others = patients.columns.delete(find_columns(model.predictors, patients.columns))
    named = [name for name in others if ID_HEADER.fullmatch(name) or PATIENT_HEADER.fullmatch(name)]
    if not named and patients.columns[0] not in others:
        return patients.set_axis(pd.RangeIndex(1, len(patients) + 1, name="row"))
    column = named[0] if named else others[0]
    if pd.api.types.is_numeric_dtype(patients[column]):  # read again, so that 007 stays 007
        return read_table(path, id=column)
    return patients.set_index(column)


def _cautions(model: FrozenModel, table: pd.DataFrame) -> tuple[str, ...]:
    cohort = model.cohort
    cautions = [f"Research use only. Fitted to {cohort.n_patients:,} patients of {cohort.name}."]
    if model.is_simulated:
        cautions.append("Those patients were SIMULATED: the scores say nothing about real ones.")
    cautions += model.notes
    stored = {p.layer: p.stored_as for p in model.predictors if p.stored_as}
    cautions += [
        f"Layer {name!r} is taken as {form}, as in training." for name, form in stored.items()
    ]
    flags = {
        "imputed": "an empty cell filled in",
        "out_of_range": "a value far outside the training range",
    }
    for column, meaning in flags.items():
        if count := (table[column] != "").sum():
            cautions.append(f"{count:,} of {len(table):,} rows had {meaning}: see {column!r}.")
    return tuple(cautions)
