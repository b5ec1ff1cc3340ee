"""One kind of molecular measurement."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing

Scale = Literal["counts", "linear", "log2", "continuous", "beta", "percent", "binary", "dosage"]
Stored = Literal["log2(x+1)"]
Values = TypeVar("Values", pd.DataFrame, pd.Series)

#: What each scale can hold. No assay's log2 values reach 64, while unlogged ones soon do.
RANGES: dict[Scale, tuple[float, float]] = {
    "counts": (0, np.inf),
    "linear": (0, np.inf),
    "log2": (-64, 64),
    "continuous": (-np.inf, np.inf),
    "beta": (0, 1),
    "percent": (0, 100),
    "binary": (0, 1),
    "dosage": (0, 2),
}


@dataclass(frozen=True, eq=False)
class Layer:
    """Patients × features on a declared scale.

    `values` has a row only for patients who were assayed, so that an absent patient is never
    read as wild type; NaN is a single failed measurement. `features` optionally annotates the
    columns (symbol, length, ...), indexed by their names.
    """

    values: pd.DataFrame
    scale: Scale
    features: pd.DataFrame | None = None
    #: How the user's file held the values, and so how an exported model must take them.
    stored_as: Stored | None = None

    def __post_init__(self) -> None:
        for names, what in ((self.values.index, "patient"), (self.values.columns, "feature")):
            if not names.is_unique:
                repeated = listing(names[names.duplicated()].unique())
                raise InputError(f"A layer has one entry a {what}, but repeats {repeated}.")
        matrix, (low, high) = self.values.to_numpy(), RANGES[self.scale]
        outside = (matrix < low) | (matrix > high) | np.isinf(matrix)
        if self.scale == "binary":
            outside |= (matrix > 0) & (matrix < 1)
        if outside.any():
            row, column = np.unravel_index(outside.argmax(), outside.shape)
            raise InputError(
                f"Feature {self.values.columns[column]!r} of patient {self.values.index[row]!r} "
                f"is {matrix[row, column]:g}, which the scale {self.scale!r} cannot hold. "
                "Declare the scale that the values are on."
            )

    def of(self, patients: pd.Index) -> Self:
        """The rows of those of `patients` who were assayed, in that order."""
        assayed = patients[patients.isin(self.values.index)]
        if assayed.equals(self.values.index):
            return self
        return replace(self, values=self.values.loc[assayed])


def unlogged(values: Values, scale: Scale) -> Values:
    """Values stored as log2(x + 1), as UCSC Xena stores them, back on `scale`."""
    if (highest := values.max(axis=None)) > RANGES["log2"][1]:
        raise InputError(f"The values reach {highest:g}, so they are not stored as log2(x+1).")
    plain = np.exp2(values) - 1
    return plain.round() if scale == "counts" else plain


def columns_and_features(
    names: Iterable[str], layers: Container[str]
) -> tuple[list[str], list[str]]:
    """Part the names of clinical columns from those written `layer:feature`."""
    columns: list[str] = []
    features: list[str] = []
    for name in names:
        (features if name.partition(":")[0] in layers else columns).append(name)
    return columns, features
