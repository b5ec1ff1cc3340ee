"""A user's clinical table, brought to one row a patient."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import pandas as pd

from helpers.cohorts.columns import check_present, gather
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.samples import SampleMatcher, SampleSheet
from helpers.cohorts.schema import ISO_DATES, CohortSection
from helpers.cohorts.user_files import UserFiles, portal_sheet
from helpers.errors import InputError, listing
from helpers.formats import tcga
from helpers.formats.cells import TOTAL, as_text, find_column, fold
from helpers.formats.files import MAX_PATIENTS, check_limit
from helpers.formats.geo import read_geo_samples
from helpers.formats.tables import ID_HEADER, PATIENT_HEADERS, read_table

#: Headers taken for the patient's id when none is named, the surest first.
_ID_HEADERS = (
    *PATIENT_HEADERS,
    r"(record|study)?.?id|barcode",
    r"sample.?(id|barcode)?|geo_accession",
)
#: What becomes of the row names that R and pandas write without a header.
ROW_NAMES = ("(column 1)", "Unnamed: 0")


@dataclass(frozen=True)
class Patients:
    #: Indexed by id, with the columns as the file names them.
    table: pd.DataFrame
    flow: PatientFlow
    notes: list[str]


def read_patients(section: CohortSection, files: UserFiles, row: str = "row") -> Patients:
    """Without an id column, a patient is called `row` and a number."""
    source = files.path(section.clinical.file)
    table = _read(section, files)
    check_limit(source, len(table), MAX_PATIENTS, "patients")
    if table.empty:
        raise InputError(f"{source} has no rows below its header.")
    flow = PatientFlow(f"Rows in {source.name}", len(table))
    table, flow = flow.exclude(table, _is_summary(table.iloc[:, 0]), "A closing row of totals")
    table, notes = _indexed(table, section.clinical.id, source, row)
    for name, values in section.include.items():
        column = table[find_column(table.columns, name, source)]
        check_present(column, values, source)
        outside = gather(column, {"included": values}).isna()
        table, flow = flow.exclude(table, outside, f"{column.name} is not {' or '.join(values)}")
    table, flow = flow.exclude(table, table.index.to_series().isna(), "No patient id")
    if table.index.has_duplicates:
        copies = table.reset_index(allow_duplicates=True).duplicated().to_numpy()
        table, flow = flow.exclude(table, copies, "Exact copy of an earlier row")
    _check_unique(table.index, source)
    if any(map(tcga.sample_type, table.index)):
        matcher = SampleMatcher(
            map(tcga.patient_of, table.index), SampleSheet(), section.sample_types
        )
        rows = matcher.choose(list(table.index)).rows
        flow = flow.without("Other samples than a patient's chosen tumour", len(table) - len(rows))
        table = table.iloc[list(rows.values())].set_axis(pd.Index(list(rows), name="patient"))
    return Patients(table, flow, notes)


def _read(section: CohortSection, files: UserFiles) -> pd.DataFrame:
    clinical = section.clinical
    if clinical.format == "geo":
        path = files.path(clinical.file)
        return read_geo_samples(path, missing=clinical.missing, encoding=clinical.encoding)
    if clinical.format == "table":
        return read_table(files.path(clinical.file), text=_is_text(section), **clinical.options)
    portal = files.portal(clinical.file)
    patients, samples = portal.patients(clinical.missing), portal.samples(clinical.missing)
    matcher = SampleMatcher(
        patients["PATIENT_ID"].dropna(), portal_sheet(portal), section.sample_types
    )
    samples = samples.dropna(subset="SAMPLE_ID")
    chosen = samples.iloc[list(matcher.choose(list(samples["SAMPLE_ID"])).rows.values())]
    extra = chosen.drop(columns=[*patients.columns, "SAMPLE_ID"], errors="ignore")
    return patients.join(extra.set_axis(chosen["PATIENT_ID"]), on="PATIENT_ID")


def _is_summary(labels: pd.Series) -> pd.Series:
    """Closing rows labelled `Total`, `Mean` or the like, unless that is a level of the column."""
    marked = labels.astype(str).map(TOTAL.fullmatch).notna() & ~labels.duplicated(keep=False)
    return marked[::-1].cummin()[::-1]


def _is_text(section: CohortSection) -> Callable[[str], object]:
    """A test for the headers of columns in which `007` is not 7."""
    sheets = [section.samples, *(layer.samples for layer in section.layers.values())]
    names = [section.clinical.id, *(sheet.sample for sheet in sheets if sheet and not sheet.file)]
    names += [section.roles.get(n, n) for n, kind in section.types.items() if kind == "text"]
    if section.date_format != ISO_DATES:
        names.append(section.date)
    folded = {fold(name) for name in names if name}
    may_be_id = re.compile("|".join(_ID_HEADERS), re.IGNORECASE)
    return lambda header: (
        fold(header) in folded or may_be_id.fullmatch(header) or header in ROW_NAMES
    )


def _indexed(
    table: pd.DataFrame, id: str | None, source: object, row: str
) -> tuple[pd.DataFrame, list[str]]:
    notes = []
    if id is None:
        likely = (n for header in _ID_HEADERS for n in table if re.fullmatch(header, n, re.I))
        others = [n for n in table if ID_HEADER.fullmatch(n) and table[n].is_unique]
        others += [n for n in ROW_NAMES if n in table]
        if (id := next(chain(likely, others), None)) is None:
            numbers = pd.Index([f"{row} {n}" for n in range(1, len(table) + 1)], name="patient")
            return table.set_axis(numbers), ["No id column: each row is taken as another patient."]
        notes.append(f"Column {id!r} is taken as the patient id.")
    id = find_column(table.columns, id, source)
    return table.drop(columns=id).set_axis(pd.Index(as_text(table[id]), name="patient")), notes


def _check_unique(ids: pd.Index, source: object) -> None:
    # A patient under two spellings would end up on both sides of a split.
    repeated = ids[ids.map(fold).duplicated(keep=False)]
    if len(repeated):
        raise InputError(
            f"{source} has several rows for {listing(repeated.unique(), limit=5)}. Keep one row a "
            "patient, choose rows with `include` in a cohort file, or name another id column."
        )
