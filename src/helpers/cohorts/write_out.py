"""Writing a cohort as ordinary files, with a cohort file that reads them back unchanged."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import yaml

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes, CompetingRisks, Outcome
from helpers.cohorts.schema import VERSION
from helpers.errors import InputError
from helpers.formats.cells import as_text, cell_text
from helpers.formats.tables import ID_HEADER

COHORT_FILE = "cohort.yml"

_HEADING = """\
# A cohort file to copy from: docs/own-cohort.md describes each key. When you put your own
# patients in these files' place, change `name` and `source` and remove `simulated`.
"""
_FORMULA = re.compile(r"\s*[=+\-@]")


def write_cohort(
    cohort: Cohort, folder: Path | str, roles: Mapping[str, str] | None = None
) -> Path:
    """Write the cohort into a new or empty folder, and return the path of its cohort file.

    `roles` are the study's, as for `read_cohort`.
    """
    folder = Path(folder).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = _Draft(Path(scratch) / "cohort")
        development = _cohort(cohort, draft, "", roles or {})
        described = {"version": VERSION, "simulated": cohort.kind == "simulated", **development}
        if cohort.validation:
            described["validation"] = {
                name: _differences(_cohort(other, draft, f"{name}_", {}), development)
                for name, other in cohort.validation.items()
            }
        text = yaml.safe_dump(
            described, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
        )
        (draft.folder / COHORT_FILE).write_text(_HEADING + text, encoding="utf-8")
        folder.mkdir(exist_ok=True)
        for path in sorted(draft.folder.iterdir(), key=lambda path: path.name == COHORT_FILE):
            path.rename(folder / path.name)
    return folder / COHORT_FILE


def _differences(own: dict[str, Any], development: dict[str, Any]) -> dict[str, Any]:
    """What a validation cohort must say, as it takes over the rest."""
    lacking = [k for k in ("layers", "batch", "site", "date") if k in development and k not in own]
    return {
        k: v for k, v in own.items() if development.get(k) != v or k == "source"
    } | dict.fromkeys(lacking)


class _Draft:
    """A folder being filled with files of distinct, harmless names."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()

    def write(self, stem: str, table: pa.Table) -> str:
        stem = re.sub(r"\W+", "_", stem).lower()
        while any(self.folder.glob(f"{stem}.*")):
            stem += "_"
        text = [column.unique() for column in table.columns if column.type == pa.string()]
        cells = [*table.column_names, *(cell for column in text for cell in column.to_pylist())]
        # A spreadsheet would run such a cell in a CSV file, and an apostrophe would change it.
        if any(_FORMULA.match(cell or "") for cell in cells):
            table.to_pandas().to_parquet(self.folder / (name := f"{stem}.parquet"))
        else:
            pyarrow.csv.write_csv(table, self.folder / (name := f"{stem}.csv"))
        return name


def _cohort(cohort: Cohort, draft: _Draft, prefix: str, roles: Mapping[str, str]) -> dict[str, Any]:
    def unused(name: str) -> str:
        return unused(f"{name}_") if name in map(str.lower, cohort.clinical) else name

    outcome, columns = _outcome(cohort.outcome, unused("outcome"), unused("time"))
    table = pd.concat([pd.DataFrame(columns, cohort.patients), cohort.clinical], axis=1)
    id = unused("patient")
    described = {
        "name": cohort.name,
        "source": cohort.source,
        "clinical": {"file": draft.write(f"{prefix}patients", _cells(table, id)), "id": id},
        "outcome": outcome,
        "roles": {role: None for role in roles if role not in cohort.clinical},
        **cohort.design,
        **_declarations(cohort.clinical),
        "allow": list(cohort.allowed),
        "layers": {n: _layer(layer, draft, prefix + n) for n, layer in cohort.layers.items()},
        "tables": {
            name: _table(table, draft, prefix + name, _index_name(table))
            for name, table in cohort.tables.items()
        },
    }
    return {key: value for key, value in described.items() if value}


def _outcome(outcome: Outcome, status: str, time: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The outcome's section of the cohort file, and its columns."""
    section: dict[str, Any]
    if isinstance(outcome, Binary):
        section = {"column": status, "positive": outcome.positive, "negative": outcome.negative}
        columns = {status: np.where(outcome.event, outcome.positive, outcome.negative)}
        return {"type": "binary", "name": outcome.name, **section}, columns
    if isinstance(outcome, Classes):
        section = {"column": status, "classes": list(outcome.labels)}
        columns = {status: np.array(outcome.labels)[outcome.codes]}
        return {"type": "classes", "name": outcome.name, **section}, columns
    section = {"name": outcome.name, "time": time, "unit": outcome.unit, "event": status}
    if isinstance(outcome, CompetingRisks):
        section |= {"causes": list(outcome.causes), "censored_value": "censored"}
        ends = np.array(["censored", *outcome.causes])[outcome.cause]
        return {"type": "competing_risks", **section}, {time: outcome.time, status: ends}
    return {"type": "survival", **section}, {time: outcome.time, status: outcome.event.astype(int)}


def _layer(layer: Layer, draft: _Draft, stem: str) -> dict[str, Any]:
    numbers = layer.values.to_numpy(dtype=float)
    columns = [pa.array(map(str, layer.values.columns), pa.string())]
    columns += [pa.array(row, from_pandas=True) for row in numbers]
    name = draft.write(stem, pa.table(columns, names=["feature", *layer.values.index]))
    section: dict[str, Any] = {"file": name, "scale": layer.scale, "features_in": "rows"}
    if layer.features is not None:
        section["annotations"] = _table(layer.features, draft, f"{stem}_features", "feature")
    return section


def _index_name(table: pd.DataFrame) -> Any:
    """The header for a table's index, unless it only numbers the rows."""
    return table.index.name or (None if table.index.dtype.kind == "i" else "name")


def _table(table: pd.DataFrame, draft: _Draft, stem: str, id: Any) -> dict[str, Any]:
    section = {"file": draft.write(stem, _cells(table, id)), "id": id, **_declarations(table)}
    return {key: value for key, value in section.items() if value}


def _cells(table: pd.DataFrame, id: str | None) -> pa.Table:
    columns = {id: pa.array(map(str, table.index), pa.string())} if id else {}
    for name, column in table.items():
        if column.dtype.kind in "fiub":
            columns[name] = pa.array(column.astype(float))
        elif column.dtype.kind == "M":
            columns[name] = pa.array(column.astype(str), pa.string(), mask=column.isna().to_numpy())
        else:
            columns[name] = pa.array(as_text(column.astype(object)), pa.string())
    return pa.table(columns)


def _declarations(table: pd.DataFrame) -> dict[str, Any]:
    """The types and levels that the cells alone would not tell."""
    types, levels = {}, {}
    for name, column in table.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels[name] = [cell_text(level) for level in column.cat.categories]
        elif kind := {"b": "yes_no", "i": "integer", "u": "integer", "M": "date", "O": "text"}.get(
            column.dtype.kind
        ):
            types[name] = kind
        elif ID_HEADER.fullmatch(name) or column.isna().all():
            types[name] = "number"
    return {"types": types, "levels": levels}
