"""Transforms as a model file stores them, and the running of a list of them.

Scoring keeps a growing list of numbered columns, which starts as the predictors. Each operation
reads some of them and appends its outputs.
"""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, Self, get_type_hints

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter

from helpers.errors import suggest
from helpers.models import transforms
from helpers.models.table import Table
from helpers.models.transforms import Transform

#: These names, and those of the transforms' fields, are part of the file format.
KINDS: dict[str, type[Transform]] = {
    "fill": transforms.Fill,
    "encode": transforms.Encode,
    "log": transforms.Log,
    "scale": transforms.Scale,
    "size_factors": transforms.SizeFactors,
    "adjust_batch": transforms.AdjustBatch,
    "bin": transforms.Bin,
    "product": transforms.Product,
    "linear": transforms.Linear,
    "threshold": transforms.Threshold,
}
_POSITIONS = {"columns", "codes", "factors"}


class Record(BaseModel):
    """A part of a model file. JSON has no infinity, so that is written as text."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")


class Operation(Record):
    """A transform, and the numbers of the columns that it is applied to."""

    kind: str
    reads: tuple[NonNegativeInt, ...]
    parameters: dict[str, Any]

    @classmethod
    def of(cls, transform: Transform, reads: Sequence[int]) -> Self:
        kind = next(name for name, known in KINDS.items() if isinstance(transform, known))
        parameters = {
            field.name: _plain(getattr(transform, field.name)) for field in fields(transform)
        }
        return cls(kind=kind, reads=tuple(reads), parameters=parameters)

    @cached_property
    def transform(self) -> Transform:
        if self.kind not in KINDS:
            raise ValueError(f"there is no operation {self.kind!r}. {suggest(self.kind, KINDS)}")
        arguments: dict[str, Any] = {}
        for name, annotation in get_type_hints(KINDS[self.kind]).items():
            stored = self.parameters[name]
            if annotation is np.ndarray:
                arguments[name] = np.array(stored, int if name in _POSITIONS else float)
            else:
                arguments[name] = TypeAdapter(annotation).validate_python(stored)
        if self.kind == "linear":  # a null model's empty list has lost its second dimension
            shape = (len(self.reads), len(arguments["outputs"]))
            arguments["weights"] = arguments["weights"].reshape(shape)
        return KINDS[self.kind](**arguments)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def run(operations: Sequence[Operation], predictors: Table, outputs: Sequence[int]) -> Table:
    """The columns numbered `outputs`, once every operation has been applied."""
    columns: list[tuple[str, tuple[str, ...] | None, np.ndarray]] = []

    def append(table: Table) -> None:
        levels = map(table.levels.get, table.names)
        columns.extend(zip(table.names, levels, table.values.T, strict=True))

    def gather(numbers: Sequence[int]) -> Table:
        chosen = [columns[number] for number in numbers]
        values = np.array([column for _, _, column in chosen], dtype=float)
        return Table(
            values.reshape(len(chosen), predictors.n_patients).T,
            np.array([name for name, _, _ in chosen], dtype=object),
            {name: levels for name, levels, _ in chosen if levels is not None},
        )

    append(predictors)
    for operation in operations:
        append(operation.transform.apply(gather(operation.reads)))
    return gather(outputs)
