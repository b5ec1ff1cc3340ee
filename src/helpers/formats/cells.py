"""What the text of a cell or a header means: a name, a number, a level, or nothing."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing, suggest

#: `None`, `Unknown` and `-` are not here: they are a treatment, a level and a negative stain.
MISSING = (
    *("", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "Null", "null"),
    *(".", "?", "'--", "[Not Available]", "[Not Applicable]", "[Not Evaluated]"),
    *("[Not Reported]", "[Unknown]", "[Discrepancy]", "[Completed]", "[Pending]"),
)

YES_NO = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n"), False),
}

#: The label of a spreadsheet's closing row.
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}\b.*")
_NUMBER_WITH_TRIMMINGS = r"[<>≤≥~=$€£(−-]* ?\d[\d.,'\s]*\)? ?[^\d]{0,8}"
# "<50" and ">=50" are two levels; dozens of different values such as "12%" are measurements.
_MOST_LEVELS = 10


def fold(name: object) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(str(name).split()).casefold()


def find_column(columns: Iterable[str], name: str, source: object) -> str:
    """The column called `name`, in whatever letter case; `source` names the file in messages."""
    columns = list(columns)
    if name in columns:
        return name
    alike = [column for column in columns if fold(column) == fold(name)]
    if len(alike) > 1:
        raise InputError(f"{source}: {name!r} could be {listing(alike)}. Spell it exactly.")
    if not alike:
        raise InputError(f"{source} has no column {name!r}. {suggest(name, columns)}")
    return alike[0]


def as_numbers(column: pd.Series, source: object) -> pd.Series:
    """The column as floats. A cell that is neither a number nor missing is refused by name."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    filled = column.dropna().astype(str)
    stray = filled[~filled.str.fullmatch(NUMBER)]
    if len(stray):
        # Among decimal commas, the cell to name is the one that kept the rest from being read.
        if len(words := stray[~stray.str.fullmatch(r"[-+]?\d+,\d+")]):
            stray = words
        raise InputError(not_a_number(source, column.name, stray.iloc[0], len(stray)))
    return column.astype(float)


def not_a_number(source: object, column: object, value: str, count: int = 1) -> str:
    others = f" (one of {count:,} such cells)" if count > 1 else ""
    if re.fullmatch(r"[-+]?\d[\d.,'\s]*", value):
        remedy = "Write numbers without thousands separators and with one decimal mark throughout."
    else:
        remedy = (
            "Replace it with a number, empty the cell, or list it under `missing` in a cohort file."
        )
    return f"{source}: column {column!r} holds {value!r}{others}, which is not a number. {remedy}"


def is_mostly_numbers(column: pd.Series) -> bool:
    """Whether a text column is a measurement spoiled by stray words, signs or units."""
    counts = column.value_counts()
    values = counts.index.astype(str)
    trimmed = len(counts) > _MOST_LEVELS or values.str.fullmatch(r"-?\d+(?:,\d+)+").any()
    numeric = values.str.fullmatch(NUMBER)
    if trimmed:
        numeric |= values.str.fullmatch(_NUMBER_WITH_TRIMMINGS)
    return bool(2 * counts[numeric].sum() > counts.sum() or numeric.sum() > _MOST_LEVELS)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column is of dates, or of text that looks like them in any format."""
    if pd.api.types.is_numeric_dtype(column) or column.isna().all():
        return False
    return column.dtype.kind == "M" or all(map(_DATE.fullmatch, map(str, column.dropna().unique())))


def as_text(column: pd.Series) -> pd.Series:
    """The column as text, with whole numbers written without a decimal point."""
    return column.map(cell_text, na_action="ignore").astype(object)


def cell_text(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_levels(column: pd.Series) -> pd.Series:
    """The column as categories in alphabetical order, one for all spellings of a level.

    Spellings differ in letter case or spaces; the commonest names the level.
    """
    text = as_text(column)
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings: dict[str, str] = {}
    for value in counts.index:
        spellings.setdefault(fold(value), " ".join(value.split()))
    named = text.map({value: spellings[fold(value)] for value in counts.index})
    return named.astype(pd.CategoricalDtype([spellings[key] for key in sorted(spellings)]))


def as_yes_no(column: pd.Series, source: object) -> pd.Series:
    """1.0 for yes, true or 1; 0.0 for no, false or 0. Any other word is refused by name."""
    text = as_text(column)
    meanings = {value: YES_NO.get(fold(value)) for value in text.dropna().unique()}
    if stray := [value for value, meaning in meanings.items() if meaning is None]:
        raise InputError(
            f"{source}: column {column.name!r} holds {listing(stray)}. Write yes or no, or 1 or 0."
        )
    return text.map(meanings).astype(float)
