"""The labelled array that passes from step to step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Table:
    """Patients × features, as floats.

    Choosing rows or columns copies nothing until `values` is read, so a screen over 60,000
    genes costs later steps only the genes that it kept. A column named in `levels` is
    categorical and holds positions in its levels. NaN is missing.
    """

    base: np.ndarray
    names: np.ndarray
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None

    @classmethod
    def of(cls, values: np.ndarray, names: Sequence[str]) -> "Table":
        return cls(values, np.array(names, dtype=object))

    @property
    def n_patients(self) -> int:
        return len(self.base if self.rows is None else self.rows)

    @property
    def n_features(self) -> int:
        return len(self.names)

    @cached_property
    def values(self) -> np.ndarray:
        """The numbers, in C order. Other steps may share them: never write to them."""
        base = np.asarray(self.base)
        if self.columns is None:
            return base if self.rows is None else base[self.rows]
        if self.rows is None:
            return base.take(self.columns, axis=1)
        return base[self.rows[:, None], self.columns]

    def take(self, rows: np.ndarray) -> "Table":
        """The patients at the given positions."""
        chosen = rows if self.rows is None else self.rows[rows]
        return Table(self.base, self.names, self.levels, chosen, self.columns)

    def select(self, columns: np.ndarray) -> "Table":
        """The features at the given positions."""
        chosen = columns if self.columns is None else self.columns[columns]
        return Table(self.base, self.names[columns], self.levels, self.rows, chosen)

    def holding(self, values: np.ndarray) -> "Table":
        """The same columns with other numbers."""
        return Table(values, self.names, self.levels)


def side_by_side(tables: Sequence[Table]) -> Table:
    """The columns of several tables of the same patients."""
    if len(tables) == 1:
        return tables[0]
    return Table(
        np.hstack([table.values for table in tables]),
        np.concatenate([table.names for table in tables]),
        {name: levels for table in tables for name, levels in table.levels.items()},
    )
