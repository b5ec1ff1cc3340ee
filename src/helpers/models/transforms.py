"""What a step learns: a fixed operation on one patient's numbers at a time.

The set is closed. Resampling applies these objects and an exported model stores them, so the
model that is evaluated is the model that is used. None looks at another patient's row.
"""

from dataclasses import dataclass

import numpy as np

from helpers.errors import InputError, listing
from helpers.models.table import Table


@dataclass(frozen=True, eq=False)
class Select:
    """Keep the columns at these positions."""

    columns: np.ndarray

    def apply(self, table: Table) -> Table:
        return table.select(self.columns)


@dataclass(frozen=True, eq=False)
class Fill:
    """Replace each column's missing values."""

    fills: np.ndarray

    def apply(self, table: Table) -> Table:
        missing = np.isnan(table.values)
        return (
            table.holding(np.where(missing, self.fills, table.values)) if missing.any() else table
        )


@dataclass(frozen=True, eq=False)
class Encode:
    """Output j is column `columns[j]`, or whether it equals `codes[j]` where that is not -1.

    Missing values stay missing.
    """

    columns: np.ndarray
    codes: np.ndarray

    def apply(self, table: Table) -> Table:
        chosen = table.select(self.columns)
        as_it_is = (self.codes < 0) | np.isnan(chosen.values)
        names = [
            name if code < 0 else f"{name}={table.levels[name][code]}"
            for name, code in zip(chosen.names, self.codes, strict=True)
        ]
        return Table.of(np.where(as_it_is, chosen.values, chosen.values == self.codes), names)


@dataclass(frozen=True, eq=False)
class Log:
    """The logarithm of each value plus `offset`."""

    base: float = 2.0
    offset: float = 1.0

    def apply(self, table: Table) -> Table:
        logged = np.add(table.gather(), self.offset, dtype=float)
        if (impossible := (logged <= 0).any(axis=0)).any():
            raise InputError(
                f"{listing(table.names[impossible])} must be above {0 - self.offset:g} to be "
                "logged. Give the values on their original scale."
            )
        np.log(logged, out=logged)
        logged /= np.log(self.base)
        return table.holding(logged)


@dataclass(frozen=True, eq=False)
class Scale:
    """Subtract each column's centre and divide by its spread."""

    centres: np.ndarray
    spreads: np.ndarray

    def apply(self, table: Table) -> Table:
        return table.holding((table.values - self.centres) / self.spreads)


@dataclass(frozen=True, eq=False)
class SizeFactors:
    """Divide a patient's counts by their median ratio to a reference library, as DESeq2 does.

    The median is taken on the log scale, over the `columns` in which the patient has reads.
    """

    columns: np.ndarray
    log_reference: np.ndarray

    def apply(self, table: Table) -> Table:
        counts = table.select(self.columns).values
        log_ratios = np.log(counts, out=np.full(counts.shape, np.nan), where=counts > 0)
        log_ratios -= self.log_reference
        n_read = np.count_nonzero(~np.isnan(log_ratios), axis=1)
        if not n_read.all():
            raise InputError("A library has no reads in any reference gene. Remove that patient.")
        log_ratios.sort(axis=1)  # NaN goes last; this is faster than `nanmedian`
        middles = np.take_along_axis(log_ratios, np.column_stack([n_read - 1, n_read]) // 2, axis=1)
        return table.holding(table.values / np.exp(middles.mean(axis=1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class AdjustBatch:
    """Rescale the features by the patient's batch, which is the last column and is dropped.

    `slopes` and `shifts` are batches × features, with a row for each name in `batches`.
    """

    batches: tuple[str, ...]
    slopes: np.ndarray
    shifts: np.ndarray

    def apply(self, table: Table) -> Table:
        column, codes = table.names[-1], table.values[:, -1]
        if np.isnan(codes).any():
            raise InputError(f"Column {column!r} is empty for a patient. Name every batch.")
        batches = np.array(table.levels[column])[codes.astype(np.intp)]
        matches = batches[:, None] == np.array(self.batches)
        if (unknown := ~matches.any(axis=1)).any():
            raise InputError(
                f"Column {column!r}: {listing(np.unique(batches[unknown]))} was never calibrated. "
                f"The calibrated batches are {listing(self.batches)}."
            )
        rows = matches.argmax(axis=1)
        return Table(table.values[:, :-1] * self.slopes[rows] + self.shifts[rows], table.names[:-1])


@dataclass(frozen=True, eq=False)
class Bin:
    """Turn each column into a category: its level is the number of its `edges` exceeded.

    `labels[j]` names column j's levels, and so has one entry more than `edges[j]`.
    """

    edges: tuple[tuple[float, ...], ...]
    labels: tuple[tuple[str, ...], ...]

    def apply(self, table: Table) -> Table:
        binned = np.full(table.values.shape, np.nan)
        for j, edges in enumerate(self.edges):
            known = ~np.isnan(table.values[:, j])
            binned[known, j] = np.searchsorted(edges, table.values[known, j], side="left")
        return Table(binned, table.names, dict(zip(table.names, self.labels, strict=True)))


@dataclass(frozen=True, eq=False)
class Product:
    """Output j is the product of the columns in `factors[j]`, where -1 stands for none."""

    factors: np.ndarray

    def apply(self, table: Table) -> Table:
        padded = np.column_stack([table.values, np.ones(table.n_patients)])
        products = padded.take(self.factors[:, 0], axis=1)
        names = table.names[self.factors[:, 0]]
        for factor in self.factors.T[1:]:
            products *= padded.take(factor, axis=1)
            names = np.where(factor < 0, names, names + " × " + table.names[factor])
        return Table(products, names)


@dataclass(frozen=True, eq=False)
class Linear:
    """Weighted sums: `weights` is inputs × outputs. Inputs without weight are never read."""

    weights: np.ndarray
    intercepts: np.ndarray
    outputs: tuple[str, ...]

    @classmethod
    def score(cls, coefficients: np.ndarray, intercept: float = 0.0) -> "Linear":
        """A linear predictor: log odds, or a log hazard ratio."""
        return cls(coefficients[:, None], np.array([intercept]), ("score",))

    @property
    def used(self) -> np.ndarray:
        return np.flatnonzero(self.weights.any(axis=1))

    def apply(self, table: Table) -> Table:
        used = self.used
        return Table.of(
            table.select(used).values @ self.weights[used] + self.intercepts, self.outputs
        )


@dataclass(frozen=True, eq=False)
class Threshold:
    """Add the column `high_risk` to a score: 1 where the score is above the cut-off."""

    cut_off: float

    def apply(self, table: Table) -> Table:
        score = table.values[:, 0]
        high_risk = settled(score) > settled(self.cut_off)
        return Table.of(np.column_stack([score, high_risk]), ("score", "high_risk"))


def settled(scores: np.ndarray | float) -> np.ndarray:
    """Scores without their rounding noise, so that like patients tie on every processor."""
    return np.round(scores, 10)


Transform = (
    Select | Fill | Encode | Log | Scale | SizeFactors | AdjustBatch | Bin | Product | Linear
    | Threshold
)  # fmt: skip
