"""TCGA's barcodes and its clinical "biotab" tables."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from helpers.formats.files import ENCODING
from helpers.formats.tables import read_table

_BARCODE = re.compile(r"(TCGA)[-._](\w\w)[-._](\w{4})(?:[-._](\d\d).*)?", re.IGNORECASE)

#: Sample types of a primary solid tumour, and of a primary cancer of the blood or marrow.
PRIMARY_TYPES = ("01", "03", "09")


def patient_of(barcode: str) -> str:
    """`TCGA-05-4244` for any of its barcodes, even as R spells them; other names unchanged."""
    match = _BARCODE.fullmatch(barcode)
    return "-".join(match.groups()[:3]).upper() if match else barcode


def sample_type(barcode: str) -> str | None:
    """The two digits that tell primary (01), recurrent (02), normal (10, 11)..., if it has them."""
    match = _BARCODE.fullmatch(barcode)
    return match[4] if match else None


def primary_samples(barcodes: Iterable[str]) -> dict[str, str]:
    """Each patient's primary tumour, as patient → barcode; of several, the first in sort order.

    A barcode that stops at the patient counts as primary.
    """
    chosen: dict[str, str] = {}
    for barcode in sorted(barcodes):
        if sample_type(barcode) in (None, *PRIMARY_TYPES):
            chosen.setdefault(patient_of(barcode), barcode)
    return chosen


def primary_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Of a table indexed by barcode, the rows of `primary_samples`, indexed by patient."""
    table = table[~table.index.duplicated()] if table.index.has_duplicates else table
    chosen = primary_samples(table.index)
    return table.loc[list(chosen.values())].set_axis(pd.Index(list(chosen), dtype=object))


def read_biotab(path: Path | str, *, encoding: str = ENCODING) -> pd.DataFrame:
    """A biotab table, indexed by patient barcode, under the first of its three header rows."""
    return read_table(path, id="bcr_patient_barcode", encoding=encoding)
