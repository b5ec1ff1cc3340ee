"""Matrices of measurements: expression, protein, copy number, methylation."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from helpers.errors import InputError
from helpers.formats.cells import MISSING, NUMBER, as_numbers, as_text, fold, not_a_number
from helpers.formats.files import (
    ENCODING,
    MAX_FEATURES,
    MAX_PATIENTS,
    check_limit,
    check_memory,
    open_lines,
)
from helpers.formats.layout import Layout, find_layout
from helpers.formats.tables import PARQUET, WORKBOOKS, ragged_row, read_parquet, read_table

_BLOCK_CHARACTERS = 2**22
_TYPED_SAMPLE_ROWS = 30

# Columns that describe a feature although they may hold only digits.
_ANNOTATION = re.compile(
    r"entrez.*|gene.?id|locus.?id|(gene.?|hugo.?)?symbol|chr(om(osome)?)?|start|end|strand"
    r"|(gene.?)?length|cytoband"
)
_STARTS_AS_NUMBER = re.compile(r"[-+<>]?[.,]?\d+(?:$|[.,\s]|[eE][-+]?\d)")


@dataclass(frozen=True, eq=False)
class Matrix:
    """Samples × features as floats, under the names that the file gave them, which may repeat."""

    values: pd.DataFrame
    #: The file's other descriptions of each feature, one row for each column of `values`.
    features: pd.DataFrame | None = None
    #: The header of the column that named the file's rows.
    corner: str = ""
    #: With samples in rows, the headers of the columns beside the numbers, which are not read.
    left_out: tuple[str, ...] = ()


def read_matrix(
    path: Path | str,
    *,
    features_in: Literal["rows", "columns"] = "rows",
    missing: Collection[str] = (),
    sheet: str | None = None,
    encoding: str = ENCODING,
    decimal: str | None = None,
) -> Matrix:
    """Read a matrix whose first column names its rows. The options are those of `read_table`.

    Columns of text on either side of the numbers, and those with a header such as
    `Entrez_Gene_Id`, describe the rows. Any other cell must be a number or missing.
    """
    path = Path(path)
    if path.suffix.lower() in PARQUET:
        labels, values = _from_table(path, read_parquet(path))
    elif path.suffix.lower() in WORKBOOKS:
        labels, values = _from_table(
            path, read_table(path, text=True, sheet=sheet, missing=missing)
        )
    else:
        layout = find_layout(path, encoding=encoding, decimal=decimal)
        check_limit(path, layout.fewest_rows(path), MAX_FEATURES, "rows")
        check_memory(path, 8 * len(layout.names) * layout.fewest_rows(path))
        with open_lines(path, encoding) as lines:
            labels, values = parse_rows(path, islice(lines, layout.skip, None), layout, missing)
    return as_matrix(path, labels, values, features_in)


def as_matrix(
    path: Path, labels: pd.DataFrame, values: pd.DataFrame, features_in: str = "rows"
) -> Matrix:
    """Name the rows of `values` by the first column of `labels`, and turn samples into rows."""
    if values.empty:
        raise InputError(f"{path} holds no numbers. It needs names in its first row and column.")
    names = pd.Index(labels.iloc[:, 0].fillna("").to_numpy(), dtype=object)
    values.index = names
    described = labels.iloc[:, 1:].set_axis(names) if labels.shape[1] > 1 else None
    check_limit(path, min(values.shape), MAX_PATIENTS, "samples")
    if features_in == "rows":
        return Matrix(values.T, described, labels.columns[0])
    return Matrix(values, corner=labels.columns[0], left_out=tuple(labels.columns[1:]))


def parse_rows(
    path: Path, lines: Iterable[str], layout: Layout, missing: Collection[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The label columns and the numbers of the rows that follow a header.

    Every cell of a block of rows is parsed as one long column, so that a file with 60,000
    columns costs no more than one with 60,000 rows.
    """
    absent = [*MISSING, *missing]
    span = _number_columns(layout.names, layout.sample, absent)
    columns = layout.names[span]
    labels: list[tuple[str, ...]] = []
    # Growing one buffer in place keeps a single copy of the numbers in memory.
    numbers = bytearray()
    for block in _blocks(lines, layout.delimiter) if columns else ():
        heads, tails = zip(*(_split(path, line, layout, span) for line in block), strict=True)
        labels += heads
        numbers += _parse_block(path, tails, layout, columns, absent).data
        check_limit(path, len(labels), MAX_FEATURES, "rows")
        check_memory(path, len(numbers))
    array = np.frombuffer(numbers).reshape(len(labels), len(columns))
    values = pd.DataFrame(array, columns=pd.Index(columns, dtype=object), copy=False)
    if "" in columns:
        if values[[""]].notna().any(axis=None):
            raise InputError(f"{path} has a column of numbers without a name. Name or remove it.")
        values = values.drop(columns="")
    headers = layout.names[: span.start] + layout.names[span.stop :]
    described = pd.DataFrame(labels, columns=headers, dtype=object)
    return described.mask(described.isin(absent)), values


def _number_columns(names: Sequence[str], sample: Sequence[Sequence], absent: list[str]) -> slice:
    def describes(at: int) -> bool:
        cells = [cell for row in sample if len(row) > at and (cell := str(row[at])) not in absent]
        words = sum(not _STARTS_AS_NUMBER.match(cell) for cell in cells)
        return bool(_ANNOTATION.fullmatch(fold(names[at]))) or words > 0.9 * len(cells) > 0

    start = next((at for at in range(1, len(names)) if not describes(at)), len(names))
    last = next((at for at in reversed(range(start, len(names))) if not describes(at)), start - 1)
    return slice(start, last + 1)


def _blocks(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    block, size = [], 0
    for line in lines:
        if line.lstrip(f'{delimiter} "'):
            block.append(line)
            size += len(line)
        if size > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block


def _split(path: Path, line: str, layout: Layout, span: slice) -> tuple[tuple[str, ...], str]:
    """A row's labels, and its other cells one to a line."""
    delimiter = layout.delimiter
    *before, rest = line.split(delimiter, span.start)
    numbers, *after = rest.rsplit(delimiter, len(layout.names) - span.stop)
    labels = before + after
    if '"' in line and ('"' in numbers or any(cell.count('"') % 2 for cell in labels)):
        cells = next(csv.reader([line], delimiter=delimiter))
        labels, numbers = cells[: span.start] + cells[span.stop :], "\n".join(cells[span])
        found = len(cells)
    else:
        found = len(labels) + numbers.count(delimiter) + 1
        labels, numbers = [cell.strip('"') for cell in labels], numbers.replace(delimiter, "\n")
    if found != len(layout.names):
        raise ragged_row(path, line, found, len(layout.names))
    return tuple(cell.strip() for cell in labels), numbers


def _parse_block(
    path: Path, tails: Sequence[str], layout: Layout, columns: list[str], absent: list[str]
) -> np.ndarray:
    text = "\n".join(tails)
    try:
        # The leading line keeps a first cell that is empty from passing for an empty file.
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(f"cell\n{text}\n".encode()),
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types={"cell": pa.float64()},
                null_values=absent,
                decimal_point=layout.decimal,
            ),
        )
    except pa.ArrowInvalid:
        cells = [cell.strip() for cell in text.split("\n")]
    else:
        return parsed["cell"].to_numpy()
    number = re.compile(NUMBER.replace(r"\.", re.escape(layout.decimal)))
    for at, cell in enumerate(cells):
        if not number.fullmatch(cell) and cell not in absent:
            raise InputError(not_a_number(path, columns[at % len(columns)], cell))
    return np.array([np.nan if c in absent else float(c.replace(",", ".")) for c in cells])


def _from_table(path: Path, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    sample = table.iloc[:_TYPED_SAMPLE_ROWS].to_numpy(dtype=object, na_value="")
    values = table.iloc[:, _number_columns(list(table.columns), list(sample), [*MISSING])]
    for name in values.select_dtypes(exclude=["number", "bool"]):
        as_numbers(values[name], path)
    numbers = pd.DataFrame(values.to_numpy(dtype=float, na_value=np.nan), columns=values.columns)
    return table.drop(columns=values.columns).apply(as_text), numbers
