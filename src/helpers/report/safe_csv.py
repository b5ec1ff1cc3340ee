"""The one CSV writer: what it writes cannot become a formula in a spreadsheet."""

import re

import pandas as pd

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def to_csv(table: pd.DataFrame, *, index: bool = True) -> str:
    """The table as CSV, with an apostrophe before text that starts `=`, `+`, `-` or `@`.

    Numbers are written as they are, in full.
    """
    safe = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].astype(object).map(_as_text))
    safe.index, safe.columns = _labels(table.index), _labels(table.columns)
    return safe.to_csv(index=index, lineterminator="\r\n")


def _labels(labels: pd.Index) -> pd.Index:
    if isinstance(labels, pd.MultiIndex):
        return pd.MultiIndex.from_arrays(
            [_labels(labels.get_level_values(level)) for level in range(labels.nlevels)]
        )
    return labels.map(_as_text).rename(_as_text(labels.name))


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
