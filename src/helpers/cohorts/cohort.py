"""The one shape in which patients reach a study, wherever they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Outcome
from helpers.errors import InputError, listing, suggest

Kind = Literal["simulated", "public", "own"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Cohort:
    """Patients with an outcome, a clinical table and named layers of measurements.

    The index of `clinical` (patient ids, as text) fixes the order of the patients. It may hold
    more than predictors, such as batches, dates and other endpoints: a model names the columns
    that it uses. A categorical column's first category is its reference level.
    """

    name: str
    kind: Kind
    #: Where the patients came from, in a sentence or two for the reader.
    source: str
    outcome: Outcome
    clinical: pd.DataFrame
    flow: PatientFlow
    layers: Mapping[str, Layer] = field(default_factory=dict)
    #: Patients who take no part in development, by the name of their cohort.
    validation: Mapping[str, "Cohort"] = field(default_factory=dict)
    #: Tables that do not have one row a patient, such as repeated blood draws.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    #: The clinical column that holds the "batch", the "site" and the "date", where declared.
    design: Mapping[str, str] = field(default_factory=dict)
    #: Columns that the user allows as predictors although they look like the outcome.
    allowed: tuple[str, ...] = ()
    #: By clinical column, the values of the user's file that were gathered, each with its level.
    gathered: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: The rules applied in reading, such as which of a patient's samples was taken.
    notes: tuple[str, ...] = ()
    #: Of a validation cohort: whether it was read by itself, and so may code a column otherwise.
    is_read_apart: bool = False
    #: What a simulation planted.
    truth: Mapping[str, Any] = field(default_factory=dict)
    #: Only the paper's own patients can confirm or refute its results.
    is_papers_cohort: bool = False
    edition: str = ""
    files: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if not self.patients.is_unique:
            repeated = listing(self.patients[self.patients.duplicated()].unique())
            raise InputError(
                f"{self.name} lists {repeated} more than once. Keep one row a patient."
            )
        if len(self.outcome) != self.n_patients:
            raise InputError(
                f"{self.name} has {self.n_patients} patients but {len(self.outcome)} outcomes."
            )
        aligned = {name: layer.of(self.patients) for name, layer in self.layers.items()}
        object.__setattr__(self, "layers", aligned)

    @property
    def patients(self) -> pd.Index:
        return self.clinical.index

    @property
    def n_patients(self) -> int:
        return len(self.clinical)

    @property
    def all_notes(self) -> list[str]:
        """The notes, then each validation cohort's notes and exclusions under its name."""
        notes = list(self.notes)
        for name, other in self.validation.items():
            left_out = [f"{why}: {count:,} left out." for why, count in other.flow.exclusions]
            notes += [f"In {name}: {note}" for note in (*other.notes, *left_out)]
        return notes

    def layer(self, name: str) -> Layer:
        if name not in self.layers:
            hint = suggest(name, self.layers) if self.layers else "It has none."
            raise InputError(f"{self.name} has no layer {name!r}. {hint}")
        return self.layers[name]

    def column(self, name: str) -> pd.Series:
        if name not in self.clinical:
            raise InputError(
                f"{self.name} has no clinical column {name!r}. {suggest(name, self.clinical)}"
            )
        return self.clinical[name]

    def take(self, rows: np.ndarray) -> Self:
        """The patients at `rows` (positions or a mask), in that order."""
        return replace(self, outcome=self.outcome.take(rows), clinical=self.clinical.iloc[rows])

    def exclude(self, drop: np.ndarray | pd.Series, reason: str) -> Self:
        """Drop the marked patients and count them in the flow."""
        marked = np.asarray(drop, dtype=bool)
        return replace(self.take(~marked), flow=self.flow.without(reason, int(marked.sum())))

    def hold_out(self, mark: np.ndarray | pd.Series, name: str) -> Self:
        """Move the marked patients into a validation cohort."""
        held = self.take(np.asarray(mark, dtype=bool))
        held = replace(held, name=name, flow=PatientFlow(name, held.n_patients), validation={})
        rest = self.exclude(mark, f"Held out: {name}")
        return replace(rest, validation={**self.validation, name: held})

    def pooled_with(self, name: str) -> Self:
        """These patients, then those of a validation cohort, with what both have measured."""
        if name not in self.validation:
            hint = suggest(name, self.validation) if self.validation else "It has none."
            raise InputError(f"{self.name} has no validation cohort {name!r}. {hint}")
        other = self.validation[name]
        if len(both := self.patients.intersection(other.patients)):
            raise InputError(
                f"Patients {listing(both)} are in both {self.name} and {name}. Remove them from "
                "one, or give them distinct ids if they are different people."
            )
        return replace(
            self,
            outcome=self.outcome.followed_by(other.outcome),
            clinical=_stack_clinical(self.clinical, other.clinical),
            layers={
                layer: _stack_layers(layer, self.layers[layer], other.layers[layer])
                for layer in self.layers
                if layer in other.layers
            },
            validation={},
        )


def _stack_clinical(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    stacked = pd.concat([first, second], join="inner")
    for name in first.select_dtypes("category").columns.intersection(stacked.columns):
        # Stacking unlike categories gives plain text, which would lose the reference level.
        known = first[name].cat.categories
        levels = known.append(pd.Index(stacked[name].dropna().tolist()).difference(known))
        stacked[name] = pd.Categorical(stacked[name], categories=levels)
    return stacked


def _stack_layers(name: str, first: Layer, second: Layer) -> Layer:
    if first.scale != second.scale:
        raise InputError(
            f"Layer {name!r} is {first.scale!r} in one cohort and {second.scale!r} in the other. "
            "Bring them to one scale."
        )
    shared = first.values.columns.intersection(second.values.columns, sort=False)
    parts = [each.values[shared].to_numpy() for each in (first, second)]
    # A patient's values lie together, as the models take them, so that they need no second copy.
    stacked = np.empty((sum(map(len, parts)), len(shared)), np.result_type(*parts))
    np.concatenate(parts, out=stacked)
    patients = first.values.index.append(second.values.index)
    return replace(first, values=pd.DataFrame(stacked, patients, shared, copy=False))
