"""Tables as people save them: delimited text (plain or compressed), workbooks and Parquet."""

import datetime
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from helpers.errors import InputError, listing, suggest
from helpers.formats.cells import MISSING, cell_text, find_column, not_a_number
from helpers.formats.files import (
    ENCODING,
    MAX_FEATURES,
    MAX_FILE_BYTES,
    MAX_ROWS,
    check_file,
    check_limit,
    check_memory,
    open_bytes,
)
from helpers.formats.layout import SAMPLE_ROWS, Layout, find_header, find_layout

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")

#: Headers that mark a column of identifiers, which stays text even if every one is digits.
ID_HEADER = re.compile(
    r"(?i:(.*[ _.-])?(id|barcode|uuid|mrn)|(patient|sample|subject|case|record|usubj)(id)?)"
    r"|.*[a-z]I[Dd]"
)
#: Headers that mean a patient's id and never a sample's, in any letter case, the surest first.
PATIENT_HEADERS = (
    r"(bcr.?)?(patient|subject|subj|usubj|participant|donor|case|pat|pt)"
    r"[ _.-]*(id|identifier|barcode|code|no|nr|num|number|#)\.?",
    r"patient|subject|participant|mrn|pid",
)
PATIENT_HEADER = re.compile("|".join(PATIENT_HEADERS), re.IGNORECASE)

# A sheet is unpacked whole, at many times the size of its XML.
MAX_WORKBOOK_BYTES = MAX_FILE_BYTES // 10


def read_table(
    path: Path | str,
    *,
    id: str | int | None = None,
    text: Collection[str] | Callable[[str], object] | Literal[True] = (),
    columns: Sequence[str] | None = None,
    missing: Collection[str] = (),
    sheet: str | None = None,
    encoding: str = ENCODING,
    decimal: str | None = None,
    header: str | None = None,
) -> pd.DataFrame:
    """Read a table. A column of numbers comes back as floats, any other as text; NaN is missing.

    A number column with a stray word stays text, for `cells.as_numbers` to refuse by name.
    Columns are found in whatever letter case.

    id: the column to use as the index, by name or position. It stays text, and may repeat.
    text: columns that stay text (or a test of a header, or True for all), besides those with a
        header such as `patient_id`.
    columns: the only columns to read; they take the spelling given here.
    missing: words that mean missing, besides `cells.MISSING`.
    sheet: of a workbook; by default the first that holds anything.
    decimal: "." or ",", where the file leaves it in doubt.
    header: any cell of the header row, where wide rows come before it.
    """
    path = Path(path)
    absent = [*MISSING, *missing]
    if path.suffix.lower() in WORKBOOKS:
        cells = _workbook_cells(path, sheet, header)
    elif path.suffix.lower() in PARQUET:
        cells = _parquet_cells(path)
    else:
        layout = find_layout(path, encoding=encoding, decimal=decimal, header=header)
        cells, decimal = _delimited_cells(path, layout, encoding, absent, columns), layout.decimal
    if columns is not None:
        found = [find_column(cells.column_names, name, path) for name in columns]
        cells = cells.select(found).rename_columns(list(columns))
    if margins := [name for name in cells.column_names if _is_margin(name, cells)]:
        cells = cells.drop_columns(margins)
    names = cells.column_names
    index = names[id] if isinstance(id, int) else id and find_column(names, id, path)
    if callable(text):
        as_text = {*filter(text, names)}
    else:
        as_text = {*names} if text is True else {find_column(names, name, path) for name in text}
    table = _typed_columns(path, cells, {*as_text, index}, absent, decimal or ".")
    if table.iloc[:, 0].isna().any():
        table = table.dropna(how="all").reset_index(drop=True)
    return table.set_index(index) if index else table


def typed_table(
    path: Path, columns: Mapping[str, Sequence[str]], missing: Collection[str] = ()
) -> pd.DataFrame:
    """Columns of cells from `path`, typed as `read_table` would type them."""
    return _typed_columns(path, pa.table(columns), (), [*MISSING, *missing], ".")


def column_names(path: Path, header: Sequence[str]) -> list[str]:
    """The header's names, with a blank one called after its position. Repeats are refused."""
    names = [" ".join(name.split()) or f"(column {at})" for at, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path} has several columns called {listing(repeated)}. Rename them.")
    return names


def read_parquet(path: Path) -> pd.DataFrame:
    """A Parquet file as it is typed, with a stored index as its first column."""
    from pyarrow import parquet

    check_file(path)
    try:
        # Not pandas' reader, whose cost grows with the square of the number of columns.
        with parquet.ParquetFile(path) as file:
            n_rows, n_columns = file.metadata.num_rows, file.metadata.num_columns
            check_limit(path, n_rows, MAX_ROWS, "rows")
            check_limit(path, n_columns, MAX_FEATURES, "columns")
            check_memory(path, 8 * n_rows * n_columns)
            table = file.read(use_threads=False).to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}).") from error
    if table.index.name is None and pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(drop=True)
    else:
        table = table.reset_index(allow_duplicates=True)
    table.columns = pd.Index(column_names(path, [str(name) for name in table.columns]))
    return table


def _parquet_cells(path: Path) -> pa.Table:
    table = read_parquet(path)
    try:
        return pa.table({name: pa.array(table[name]).cast(pa.string()) for name in table})
    except pa.ArrowException as error:
        raise InputError(f"{path} has a column that is not plain values ({error}).") from error


def sheet_rows(path: Path, sheet: str | None = None) -> Iterator[list[list[str]]]:
    """The cells of each sheet of a workbook, or of the one named, as text."""
    from python_calamine import CalamineError, CalamineWorkbook

    check_file(path)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_limit(path, unpacked, MAX_WORKBOOK_BYTES, "bytes for an unpacked workbook")
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet is not None and sheet not in names:
                raise InputError(f"{path} has no sheet {sheet!r}. {suggest(sheet, names)}")
            for name in names if sheet is None else [sheet]:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                yield [[_sheet_text(cell) for cell in row] for row in rows]
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}).") from error


def _workbook_cells(path: Path, sheet: str | None, header: str | None) -> pa.Table:
    rows: list[list[str]] = next(filter(None, sheet_rows(path, sheet)), [])
    at = find_header(path, rows[:SAMPLE_ROWS], header)
    columns = [pa.array(cells[1:], pa.string()) for cells in zip(*rows[at:], strict=True)]
    return pa.table(columns, names=column_names(path, rows[at]))


def _sheet_text(cell: object) -> str:
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return cell_text(cell).strip()


def _delimited_cells(
    path: Path, layout: Layout, encoding: str, absent: list[str], columns: Sequence[str] | None
) -> pa.Table:
    names = column_names(path, layout.names)
    wanted = names if columns is None else [find_column(names, name, path) for name in columns]
    schema = pa.schema([(name, pa.string()) for name in wanted])
    if not layout.sample:
        return schema.empty_table()
    check_limit(path, layout.fewest_rows(path), MAX_ROWS, "rows")
    ragged = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(layout.delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    batches, n_rows = [], 0
    with open_bytes(path) as stream:
        try:
            for batch in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names,
                    skip_rows=layout.skip,
                    encoding=encoding,
                    use_threads=False,
                    block_size=min(max(2**23, 4000 * len(names)), 2**28),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=on_ragged_row,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=schema,
                    include_columns=wanted,
                    null_values=absent,
                    strings_can_be_null=True,
                ),
            ):
                batches.append(batch)
                n_rows += batch.num_rows
                check_limit(path, n_rows, MAX_ROWS, "rows")
        except pa.ArrowInvalid as error:
            if ragged:
                row = ragged[0]
                raise ragged_row(path, row.text, row.actual_columns, len(names)) from error
            raise InputError(f"{path} cannot be read as a table ({error}).") from error
    return pa.Table.from_batches(batches, schema)


def ragged_row(path: Path, line: str, found: int, expected: int) -> InputError:
    return InputError(
        f"{path}: the row starting {line[:40]!r} has {found:,} cells, but the header has "
        f"{expected:,}. Complete or remove the row, and quote any cell that holds the delimiter."
    )


def _is_margin(name: str, cells: pa.Table) -> bool:
    return name.startswith("(column ") and not any(cells[name].unique().to_pylist())


def _typed_columns(
    path: Path, cells: pa.Table, text: Collection[object], absent: list[str], decimal: str
) -> pd.DataFrame:
    nothing, typed = pa.array(absent), {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        is_text = name in text or ID_HEADER.fullmatch(name)
        numbers = None if is_text or decimal == "," else _numbers(column)
        if numbers is None:
            column = pc.utf8_trim_whitespace(column)
            column = pc.if_else(pc.is_in(column, nothing), None, column)
            if not is_text:
                numbers = _numbers(column) if decimal == "." else _comma_numbers(path, name, column)
        typed[name] = _words(path, column, cells.num_columns) if numbers is None else numbers
    return pd.DataFrame(typed)


def _numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    try:
        column.slice(0, 20).cast(pa.float64())  # failing is slow, so fail on a few
        numbers = column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(numbers).any() else numbers


def _comma_numbers(path: Path, name: str, column: pa.ChunkedArray) -> np.ndarray | None:
    numbers = _numbers(pc.replace_substring(column, ",", "."))
    # Among decimal commas, the point of 1.234 may part thousands.
    doubtful = column.filter(pc.match_substring_regex(column, r"^[-+]?[1-9]\d{0,2}\.\d{3}$"))
    if numbers is not None and len(doubtful):
        raise InputError(not_a_number(path, name, doubtful[0].as_py()))
    return numbers


def _words(path: Path, column: pa.ChunkedArray, width: int) -> np.ndarray:
    # Through a dictionary, so that equal cells share one string.
    coded = column.combine_chunks().dictionary_encode()
    for cell in coded.dictionary.filter(pc.match_substring_regex(coded.dictionary, "[\r\n]")):
        _check_holds_no_rows(path, cell.as_py(), width)
    words = np.array([*coded.dictionary.to_pylist(), np.nan], dtype=object)
    return words[coded.indices.fill_null(-1).to_numpy()]


def _check_holds_no_rows(path: Path, cell: str, width: int) -> None:
    """A note may run over several lines, but not over lines that are as wide as the table."""
    lines = cell.splitlines()
    if path.suffix.lower() not in (*WORKBOOKS, *PARQUET) and any(
        width - 1 in (line.count(mark), (lines[0] + line).count(mark))
        for line in lines[1:]
        for mark in "\t;,"
    ):
        raise InputError(
            f"{path}: the quotation mark before {lines[0][:40]!r} is not closed, so that its cell "
            "takes in the rows below. Remove the mark, or save the table as .xlsx."
        )
