"""A recipe after fitting, and the reading of a cohort's measurements that it starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.errors import InputError, listing
from helpers.models.recipe import Learned, Recipe, Source, Step
from helpers.models.table import Table
from helpers.models.transforms import Linear


@dataclass(frozen=True, eq=False)
class Fitted:
    """What one part of a recipe learned, and its output for every patient who has its inputs."""

    recipe: Recipe
    inputs: tuple["Fitted", ...]
    learned: Learned
    #: The patients in `output`, as ascending positions in the cohort.
    patients: np.ndarray
    output: Table

    def output_for(self, patients: np.ndarray) -> Table:
        """The output for some of `self.patients`, in ascending order."""
        if len(patients) == len(self.patients):
            # A source's numbers are widened when read, and the copy must not last as it does.
            return self.output if self.inputs else replace(self.output)
        return self.output.take(np.searchsorted(self.patients, patients))

    def parts(self) -> Iterator["Fitted"]:
        """This part and all that it is made from, outputs first."""
        yield self
        for fitted in self.inputs:
            yield from fitted.parts()

    def part(self, step: type[Step]) -> "Fitted":
        """The part nearest the output that was fitted by a step of this class."""
        return next(part for part in self.parts() if isinstance(part.recipe.step, step))

    @property
    def converged(self) -> bool:
        return all(part.learned.details.get("converged", True) for part in self.parts())

    @property
    def terms(self) -> np.ndarray:
        """The names of the terms with a weight in the last linear step."""
        linear, names = self._last_linear
        return names[linear.used]

    def coefficients(self) -> pd.DataFrame:
        """The weights of `terms`, with a column for each output."""
        linear, _ = self._last_linear
        terms = pd.Index(self.terms, name="term")
        return pd.DataFrame(linear.weights[linear.used], terms, list(linear.outputs))

    def frame(self, cohort: Cohort) -> pd.DataFrame:
        """The output as a labelled table. For patients that were learned from, it is apparent."""
        return pd.DataFrame(self.output.values, cohort.patients[self.patients], self.output.names)

    @cached_property
    def _last_linear(self) -> tuple[Linear, np.ndarray]:
        for part in self.parts():
            transforms = part.learned.transforms
            for position in reversed(range(len(transforms))):
                if isinstance(linear := transforms[position], Linear):
                    nobody = part.inputs[0].output.take(np.arange(0))
                    return linear, Learned(transforms[:position]).apply(nobody).names
        return Linear.score(np.empty(0)), np.empty(0, dtype=object)


def read_source(recipe: Recipe, cohort: Cohort) -> Fitted:
    """The measurements that a recipe without inputs names."""
    source = recipe.step
    assert isinstance(source, Source)
    if source.layer is None:
        patients = np.arange(cohort.n_patients)
        table = _clinical_table([cohort.column(name) for name in source.columns or ()], patients)
    else:
        frame = cohort.layer(source.layer).values
        if source.columns is not None:
            if absent := [name for name in source.columns if name not in frame]:
                raise InputError(
                    f"Layer {source.layer!r} of {cohort.name} lacks {listing(absent)}."
                )
            frame = frame[list(source.columns)]
        patients = cohort.patients.get_indexer(frame.index)
        names = [f"{source.layer}:{name}" for name in frame.columns]
        table = Table.of(np.ascontiguousarray(frame), names)
    return Fitted(recipe, (), Learned(()), patients, table)


def _clinical_table(columns: list[pd.Series], patients: np.ndarray) -> Table:
    values = np.empty((len(patients), len(columns)))
    levels = {}
    for j, column in enumerate(columns):
        if pd.api.types.is_numeric_dtype(column):
            values[:, j] = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            categories = pd.Categorical(column)
            levels[column.name] = tuple(map(str, categories.categories))
            values[:, j] = np.where(categories.codes < 0, np.nan, categories.codes)
    return Table(values, np.array([column.name for column in columns], dtype=object), levels)
