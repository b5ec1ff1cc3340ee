"""The series matrix of NCBI's Gene Expression Omnibus."""

import csv
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.formats.files import ENCODING, open_lines
from helpers.formats.layout import Layout
from helpers.formats.matrices import Matrix, as_matrix, parse_rows
from helpers.formats.tables import typed_table

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name"}


def read_geo_samples(
    path: Path | str, *, missing: Collection[str] = (), encoding: str = ENCODING
) -> pd.DataFrame:
    """One row a sample: `geo_accession`, `title`, `source_name` and each characteristic.

    A characteristic goes by its own `key: value` label, as GEO shifts a sample's up when it lacks
    one. Those of a second channel, the reference, are left out.
    """
    path = Path(path)
    with open_lines(path, encoding) as lines:
        rows = [_cells(line) for line in _until(path, lines, _BEGIN) if "!Sample_" in line[:9]]
    accessions = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), None)
    if not accessions:
        raise InputError(f"{path} lists no samples. Is it a GEO series matrix?")
    columns = {"geo_accession": accessions}
    n_lines = 0
    for label, *cells in rows:
        if label in _FIELDS:
            columns[_FIELDS[label]] = cells
        elif label == "!Sample_characteristics_ch1":
            n_lines += 1
            for at, cell in enumerate(cells[: len(accessions)]):
                key, colon, value = cell.partition(":")
                if not colon:
                    key, value = f"characteristic {n_lines}", cell
                if cell:
                    held = columns.setdefault(key.strip(), [""] * len(accessions))
                    held[at] = "; ".join(filter(None, [held[at], value.strip()]))
    if any(len(cells) != len(accessions) for cells in columns.values()):
        raise InputError(f"{path}: the '!Sample_' lines differ in length. Download it again.")
    return typed_table(path, columns, missing).dropna(subset="geo_accession")


def read_geo_matrix(path: Path | str, *, encoding: str = ENCODING) -> Matrix:
    """The samples × probes that follow the description."""
    path = Path(path)
    with open_lines(path, encoding) as lines:
        for _ in _until(path, lines, _BEGIN):
            pass
        names = _cells(next(filter(str.strip, lines), ""))
        layout = Layout("\t", ".", names, skip=0, sample=[])
        labels, values = parse_rows(path, _until(path, lines, _END), layout)
    if values.empty:
        raise InputError(
            f"{path} holds no values, as is usual for sequencing. Take the matrix from the series' "
            "supplementary files."
        )
    return as_matrix(path, labels, values)


def _until(path: Path, lines: Iterator[str], marker: str) -> Iterator[str]:
    for line in lines:
        if line.lstrip('" ').startswith(marker):
            return
        yield line
    raise InputError(f"{path} ends before {marker!r}. It is cut short, or not a series matrix.")


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter="\t"))]
