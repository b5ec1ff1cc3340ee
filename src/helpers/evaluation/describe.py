"""Table 1."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tableone import TableOne

from helpers.formats.cells import cell_text

#: A numeric column with no more values than this is counted by level.
FEW_VALUES = 2
#: Keeps a header such as "value" apart from the names that tableone uses itself.
_MARK = "\t"


def table_one(clinical: pd.DataFrame, groups: ArrayLike | None = None) -> pd.DataFrame:
    """Medians with quartiles and counts with percentages, for all patients and by group.

    Missing values are counted apart, and are not in the percentages.
    """
    clinical = clinical.add_suffix(_MARK)
    columns = clinical.columns[clinical.notna().any()]
    numeric = clinical[columns].select_dtypes("number")
    continuous = list(numeric.columns[numeric.nunique() > FEW_VALUES])
    categorical = [name for name in columns if name not in continuous]
    frame = clinical[columns].astype(dict.fromkeys(continuous, float))
    by = None if groups is None else "_group"
    if by:
        frame[by] = pd.Categorical(groups).remove_unused_categories()
    levels = {
        name: [cell_text(level) for level in pd.Categorical(frame[name]).categories]
        for name in frame.columns.difference(continuous)
    }
    for name in levels:
        frame[name] = frame[name].astype(object).map(cell_text, na_action="ignore")
    table = TableOne(
        frame,
        columns=list(columns),
        categorical=categorical,
        nonnormal=continuous,
        groupby=by,
        order=levels,
        include_null=False,
        decimals={name: _decimals(frame[name]) for name in continuous},
    ).tableone
    table.columns = table.columns.get_level_values(-1)
    table = table.rename(index=lambda label: label.replace(_MARK, ""), level=0)
    return table.rename_axis(index=["variable", "level"], columns=None)


def _decimals(column: pd.Series) -> int:
    """One, or as many as show two digits of the range between the quartiles."""
    spread = column.quantile(0.75) - column.quantile(0.25) or column.std()
    return int(np.clip(1 - np.floor(np.log10(spread) + 1e-9), 1, 8))
