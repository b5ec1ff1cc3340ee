"""The concentrations of a plate's standards, where its export lacks them or has them wrong."""

import re
from pathlib import Path

import pandas as pd

from helpers.errors import InputError, listing
from helpers.formats.cells import as_numbers, as_text, find_column, fold
from helpers.formats.tables import read_table

_DILUTION = re.compile(r"1\s*[/:]\s*([1-9]\d*)")
_CONCENTRATION = ("concentration", "expected", "ec")


def with_standards(wells: pd.DataFrame, path: Path | str) -> pd.DataFrame:
    """`luminex.read_plate`'s table, with expected concentrations from a file.

    The file is a table with the columns `sample`, `concentration` and, if they differ by analyte,
    `analyte`; or a map of the plate (rows A to H, columns 1 to 12) in which standards read 1/50,
    1/100, ... A standard that the table does not list keeps the export's value; one listed with
    an empty cell takes no part in the curve.
    """
    table = read_table(path)
    is_map = all(name.isdigit() for name in table.columns[1:])
    given = _from_map(wells, table) if is_map else _from_table(wells, table, path)
    if given.empty:
        standards = wells.loc[wells["kind"] == "standard", "sample"].unique()
        raise InputError(
            f"{path} names no standard and analyte of the plate, whose standards are "
            f"{listing(standards) or 'unnamed'}. Spell them as the export does."
        )
    # A map's dilutions are relative, so they cannot be mixed with the export's concentrations.
    expected = given.reindex(wells.index)
    if not is_map:
        expected = expected.where(wells.index.isin(given.index), wells["expected"])
    # Such tables often list the controls too, which must not shape the curve that they check.
    is_standard = (expected > 0) & (wells["kind"] != "control")
    return wells.assign(
        expected=expected.where(is_standard), kind=wells["kind"].mask(is_standard, "standard")
    )


def _from_map(wells: pd.DataFrame, layout: pd.DataFrame) -> pd.Series:
    cells = layout.set_index(layout.columns[0]).stack(future_stack=True)
    relative = {
        f"{row}{column}".upper(): 1 / int(found[1])
        for (row, column), cell in cells.items()
        if (found := _DILUTION.fullmatch(str(cell)))
    }
    return wells["well"].map(relative).astype(float).dropna()


def _from_table(wells: pd.DataFrame, table: pd.DataFrame, path: Path | str) -> pd.Series:
    keys = ["sample", "analyte"] if "analyte" in map(fold, table.columns) else ["sample"]
    named = next((name for name in table if fold(name) in _CONCENTRATION), _CONCENTRATION[0])
    values = as_numbers(table[find_column(table, named, path)], path)
    given = pd.MultiIndex.from_arrays(
        [as_text(table[find_column(table, key, path)]).map(fold) for key in keys]
    )
    if given.has_duplicates:
        raise InputError(f"{path} lists {listing(given[given.duplicated()][0])} twice. Keep one.")
    wanted = pd.MultiIndex.from_frame(wells[keys].map(fold))
    return values.set_axis(given).reindex(wanted).set_axis(wells.index)[wanted.isin(given)]
