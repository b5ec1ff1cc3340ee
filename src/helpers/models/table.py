"""The labelled array that passes from step to step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

#: This many values fit in the processor's cache.
_BLOCK_SIZE = 60_000


@dataclass(frozen=True, eq=False)
class Table:
    """Patients × features, as floats.

    Choosing rows or columns copies nothing until `values` is read, so a screen over 60,000
    genes costs later steps only the genes that it kept. A column named in `levels` is
    categorical and holds positions in its levels. NaN is missing.
    """

    #: May be of a narrower type than `values`, as counts and mutations are.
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
        return self.gather().astype(float, copy=False)

    def gather(self) -> np.ndarray:
        """The `values`, in the type of the `base`."""
        base = np.asarray(self.base)
        if self.columns is None:
            return base if self.rows is None else base[self.rows]
        if self.rows is None:
            return base.take(self.columns, axis=1)
        return base[self.rows[:, None], self.columns]

    def blocks(self) -> Iterator[np.ndarray]:
        """The `values`, some columns at a time."""
        for span in column_blocks(self.n_patients, self.n_features):
            if self.columns is None:
                yield Table(self.base[:, span], self.names[span], rows=self.rows).values
            else:
                yield self.select(np.arange(self.n_features)[span]).values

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


def column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Spans of columns to be worked on one at a time. There is always one."""
    width = max(_BLOCK_SIZE // max(n_rows, 1), 64)
    return [slice(first, first + width) for first in range(0, max(n_columns, 1), width)]


def side_by_side(tables: Sequence[Table]) -> Table:
    """The columns of several tables of the same patients."""
    if len(tables) == 1:
        return tables[0]
    return Table(
        np.hstack([table.values for table in tables]),
        np.concatenate([table.names for table in tables]),
        {name: levels for table in tables for name, levels in table.levels.items()},
    )
