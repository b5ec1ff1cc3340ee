"""Cutting a fitted recipe down to the measurements and arithmetic that reach its output."""

from dataclasses import dataclass, replace
from typing import assert_never

import numpy as np

from helpers.models import transforms as t
from helpers.models.fitted import Fitted
from helpers.models.operations import Operation
from helpers.models.recipe import Source
from helpers.models.table import side_by_side


@dataclass(frozen=True, eq=False)
class Measurement:
    """A column of one of the recipe's sources that the output depends on."""

    source: Fitted
    position: int
    #: Whether the recipe fills it in before a gap could reach the output.
    imputed: bool
    #: Whether it serves only to size the patient's library.
    reference_only: bool


@dataclass(frozen=True, eq=False)
class Pruned:
    measurements: list[Measurement]
    operations: list[Operation]
    outputs: list[int]

    @property
    def batches(self) -> dict[int, tuple[str, ...]]:
        """For each measurement that names a patient's batch, the calibrated batches."""
        return {
            operation.reads[-1]: operation.transform.batches
            for operation in self.operations
            if isinstance(operation.transform, t.AdjustBatch)
        }


@dataclass(frozen=True, eq=False)
class _Call:
    """A transform with the numbers of the columns that it reads and writes."""

    transform: t.Transform
    reads: np.ndarray
    writes: np.ndarray

    def writing(self, wanted: np.ndarray) -> "_Call | None":
        """The least part of this call that writes the columns marked in `wanted`."""
        kept = np.flatnonzero(wanted[self.writes])
        if not len(kept):
            return None
        transform, reads, writes = _restricted(self.transform, kept)
        return _Call(transform, self.reads[reads], self.writes[writes])


def prune(fitted: Fitted) -> Pruned:
    """The recipe as a list of operations, without the columns that make no difference."""
    trace = _Trace()
    outputs = trace.columns_of(fitted)

    needed = np.zeros(trace.n_columns, dtype=bool)
    needed[outputs] = True
    required, weighed = needed.copy(), needed.copy()
    calls: list[_Call] = []
    for whole in reversed(trace.calls):
        if (call := whole.writing(needed)) is None:
            continue
        calls.insert(0, call)
        needed[call.reads] = True
        if isinstance(call.transform, t.Fill):
            required[call.reads] |= required[call.writes] & np.isnan(call.transform.fills)
        elif part := call.writing(required):
            required[part.reads] = True
        if isinstance(call.transform, t.AdjustBatch):
            required[call.reads[-1]] = True
        if isinstance(call.transform, t.SizeFactors):
            weighed[call.reads] |= weighed[call.writes]
        elif part := call.writing(weighed):
            weighed[part.reads] = True

    measured = [column for column in trace.measured if needed[column]]
    order = np.concatenate([np.array(measured, dtype=np.intp), *(call.writes for call in calls)])
    renumbered = np.empty(trace.n_columns, dtype=np.intp)
    renumbered[order] = np.arange(len(order))
    return Pruned(
        [Measurement(*trace.measured[c], not required[c], not weighed[c]) for c in measured],
        [Operation.of(call.transform, renumbered[call.reads].tolist()) for call in calls],
        renumbered[outputs].tolist(),
    )


class _Trace:
    """Numbers every column of a fitted recipe. Selecting and joining only pass numbers on."""

    def __init__(self) -> None:
        self.n_columns = 0
        self.calls: list[_Call] = []
        self.measured: dict[int, tuple[Fitted, int]] = {}
        self._by_name: dict[str, int] = {}
        self._by_part: dict[Fitted, np.ndarray] = {}

    def columns_of(self, part: Fitted) -> np.ndarray:
        if part not in self._by_part:
            is_source = isinstance(part.recipe.step, Source)
            self._by_part[part] = self._measure(part) if is_source else self._follow(part)
        return self._by_part[part]

    def _measure(self, source: Fitted) -> np.ndarray:
        for position, name in enumerate(source.output.names):
            if name not in self._by_name:
                self._by_name[name] = self.n_columns
                self.measured[self.n_columns] = (source, position)
                self.n_columns += 1
        return np.array([self._by_name[name] for name in source.output.names], dtype=np.intp)

    def _follow(self, part: Fitted) -> np.ndarray:
        columns = np.concatenate([self.columns_of(earlier) for earlier in part.inputs])
        nobody = side_by_side([earlier.output.take(np.arange(0)) for earlier in part.inputs])
        for transform in part.learned.transforms:
            nobody = transform.apply(nobody)
            if isinstance(transform, t.Select):
                columns = columns[transform.columns]
            else:
                written = self.n_columns + np.arange(nobody.n_features)
                self.calls.append(_Call(transform, columns, written))
                self.n_columns += len(written)
                columns = written
        return columns


def _restricted(
    transform: t.Transform, kept: np.ndarray
) -> tuple[t.Transform, np.ndarray, np.ndarray]:
    """A transform giving at least the outputs `kept`, with its inputs' and outputs' positions."""
    match transform:
        case t.Log():
            return transform, kept, kept
        case t.Fill(fills):
            return t.Fill(fills[kept]), kept, kept
        case t.Scale(centres, spreads):
            return t.Scale(centres[kept], spreads[kept]), kept, kept
        case t.Bin(edges, labels):
            return t.Bin(tuple(edges[j] for j in kept), tuple(labels[j] for j in kept)), kept, kept
        case t.Encode(columns, codes):
            reads, positions = np.unique(columns[kept], return_inverse=True)
            return t.Encode(positions, codes[kept]), reads, kept
        case t.SizeFactors(columns, log_reference):
            reads = np.union1d(kept, columns)
            return t.SizeFactors(np.searchsorted(reads, columns), log_reference), reads, reads
        case t.AdjustBatch(_, slopes, shifts):
            adjusted = replace(transform, slopes=slopes[:, kept], shifts=shifts[:, kept])
            return adjusted, np.append(kept, -1), kept
        case t.Product(factors):
            factors = factors[kept]
            reads = np.unique(factors[factors >= 0])
            return t.Product(np.where(factors < 0, -1, reads.searchsorted(factors))), reads, kept
        case t.Linear(weights, intercepts, outputs):
            reads = np.flatnonzero(weights[:, kept].any(axis=1))
            names = tuple(outputs[j] for j in kept)
            return t.Linear(weights[np.ix_(reads, kept)], intercepts[kept], names), reads, kept
        case t.Threshold():
            return transform, np.arange(1), np.arange(2)
        case t.Select():
            raise AssertionError("A selection is never a call")
        case _:
            assert_never(transform)
