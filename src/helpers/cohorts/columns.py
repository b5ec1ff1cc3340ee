"""Giving the columns of a user's table their types and levels."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from helpers.cohorts.schema import ColumnType
from helpers.errors import InputError, listing, suggest
from helpers.formats.cells import (
    NUMBER,
    as_levels,
    as_numbers,
    as_text,
    as_yes_no,
    cell_text,
    find_column,
    fold,
    is_mostly_numbers,
)
from helpers.formats.tables import ID_HEADER

Levels = Mapping[str, Iterable[str]]


def value_key(value: object) -> str:
    """What two spellings of one value share: `Dead` and `dead `, or `1` and `1.0`."""
    text = fold(value)
    return cell_text(float(text)) if re.fullmatch(NUMBER, text) else text


def gather(column: pd.Series, groups: Levels) -> pd.Series:
    """The group of each value, as categories in the groups' order; NaN if it is in none.

    A group that lists no values gathers its own name.
    """
    group_of: dict[str, str] = {}
    for group, values in groups.items():
        for value in values or [group]:
            if group_of.setdefault(value_key(value), group) != group:
                raise InputError(f"{value!r} is listed twice for column {column.name!r}. Keep one.")
    found = {value: group_of.get(value_key(value)) for value in column.dropna().unique()}
    return column.astype(object).map(found).astype(pd.CategoricalDtype(list(groups)))


def check_present(column: pd.Series, values: Iterable[str], source: object) -> None:
    """Refuse a value that the column never holds, which is most likely misspelt."""
    held = {value_key(value): value for value in as_levels(column).cat.categories}
    for value in values:
        if value_key(value) not in held:
            raise InputError(
                f"{source}: column {column.name!r} never holds {value!r}. "
                + (suggest(value, held.values()) if held else "It is empty.")
            )


def declared(
    table: pd.DataFrame,
    types: Mapping[str, ColumnType],
    levels: Mapping[str, Levels],
    *,
    date_format: str,
    source: object,
) -> dict[str, pd.Series]:
    """The columns that have a declared type or declared levels, converted."""
    converted = {}
    for name, kind in types.items():
        column = table[find_column(table.columns, name, source)]
        converted[column.name] = _of_type(column, kind, date_format, source)
    for name, groups in levels.items():
        column = table[find_column(table.columns, name, source)]
        converted[column.name] = gather(column, groups)
        if len(stray := as_text(column[converted[column.name].isna()].dropna()).unique()):
            raise InputError(
                f"{source}: column {column.name!r} holds {listing(stray)}, which its `levels` do "
                f"not list. {suggest(stray[0], groups)} Add it there, or to `missing`."
            )
    return converted


def as_found(column: pd.Series, source: object) -> pd.Series:
    """An undeclared text column as categories, unless it is mostly numbers.

    Then it is refused, or read as numbers if its stray cells were in rows that have been left out.
    """
    if is_mostly_numbers(column) and not ID_HEADER.fullmatch(str(column.name)):
        try:
            return as_numbers(column, source)
        except InputError as error:
            raise InputError(
                f"{error} If it holds categories, list its `levels` there; or drop it."
            ) from None
    return as_levels(column)


def as_dates(column: pd.Series, date_format: str, source: object) -> pd.Series:
    """Dates in the stated format. Day and month are never guessed."""
    text = as_text(column)
    try:
        dates = pd.to_datetime(text, format=date_format, errors="coerce", utc=True)
    except ValueError as error:
        raise InputError(
            f"`date_format` {date_format!r} is no format such as '%d/%m/%Y'."
        ) from error
    if len(stray := text[dates.isna() & text.notna()]):
        raise InputError(
            f"{source}: column {column.name!r} holds {stray.iloc[0]!r}, which is not a date in the "
            f"format {date_format!r}. Write 2021-03-31, or give `date_format`, such as '%d/%m/%Y'."
        )
    return dates.dt.tz_localize(None)


def _of_type(column: pd.Series, kind: ColumnType, date_format: str, source: object) -> pd.Series:
    if kind == "text":
        return as_text(column)
    if kind == "date":
        return as_dates(column, date_format, source)
    numbers = as_yes_no(column, source) if kind == "yes_no" else as_numbers(column, source)
    if kind == "integer" and len(stray := numbers[numbers % 1 > 0]):
        raise InputError(f"{source}: column {column.name!r} holds {stray.iloc[0]}, not an integer.")
    if kind == "number" or numbers.isna().any():
        return numbers
    return numbers.astype(bool if kind == "yes_no" else int)
