"""What a frozen model asks for, and the finding and checking of it in a table of new patients."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from helpers.cohorts.layers import RANGES, Scale, Stored, unlogged
from helpers.errors import InputError, listing
from helpers.formats.cells import NUMBER, YES_NO, cell_text, fold
from helpers.models.operations import Record
from helpers.models.table import Table


class Predictor(Record):
    """One column that a model needs: numbers on a `scale`, or one of some `levels`."""

    name: str
    layer: str | None = None
    #: A reference gene serves only to size the patient's library.
    role: Literal["predictor", "batch", "reference"] = "predictor"
    #: Whether the model learned what to put in an empty cell.
    imputed: bool
    scale: Scale | None = None
    training_range: tuple[float, float] | None = None
    #: The operations know a level by its position here.
    levels: tuple[str, ...] | None = None
    #: The levels that some training patient had, or the batches that were calibrated.
    accepted: tuple[str, ...] | None = None
    #: New patients come as the training patients' files had them: with these values, each of which
    #: stands for a level, or with numbers in this form.
    gathered: dict[str, str] | None = None
    stored_as: Stored | None = None

    def as_written(self, column: pd.Series) -> pd.Series:
        """A cohort's values as a table of new patients would hold them."""
        if self.stored_as:
            return np.log2(column + 1)
        return (
            column.astype(object).map(self.spelt, na_action="ignore") if self.gathered else column
        )

    def spelt(self, level: object) -> object:
        """A cell that reads as this level: its name, unless that is gathered into another."""
        if _level_key(self.level_of(level)) == _level_key(level):
            return level
        gathered = (self.gathered or {}).items()
        return next((value for value, to in gathered if _level_key(to) == _level_key(level)), level)

    def level_of(self, cell: object) -> object:
        """The level that gathers a cell's value, or else the cell."""
        gathered = (self.gathered or {}).items()
        return next((to for value, to in gathered if _level_key(value) == _level_key(cell)), cell)

    @property
    def feature(self) -> str:
        """The name without its layer."""
        return self.name if self.layer is None else self.name.removeprefix(f"{self.layer}:")

    @property
    def possible(self) -> tuple[float, float]:
        """A value beyond these limits is refused."""
        return RANGES[self.scale or "continuous"]

    @property
    def plausible(self) -> tuple[float, float]:
        """A value beyond these limits, the training range and half as much again, is flagged."""
        if self.training_range is None:
            return -np.inf, np.inf
        skewed = self.scale in ("counts", "linear")
        low, high = np.log1p(self.training_range) if skewed else self.training_range
        limits = np.array([low - (high - low) / 2, high + (high - low) / 2])
        if skewed:
            limits = np.expm1(limits)
        # The logarithm's rounding must not flag the one value of a constant feature.
        lowest, highest = self.training_range
        return min(float(limits[0]), lowest), max(float(limits[1]), highest)


@dataclass(frozen=True, eq=False)
class Reading:
    """The predictors' values and, for each patient, the names of those that call for caution."""

    table: Table
    imputed: np.ndarray
    out_of_range: np.ndarray


def spellings(predictors: Sequence[Predictor]) -> list[list[str]]:
    """For each predictor, the folded headers that can mean only it, the fullest first."""
    own = [list(dict.fromkeys([fold(p.name), fold(p.feature)])) for p in predictors]
    full = Counter(names[0] for names in own)
    either = Counter(name for names in own for name in names)
    return [
        [name for name, uses in zip(names, (full, either), strict=False) if uses[name] == 1]
        for names in own
    ]


def find_columns(predictors: Sequence[Predictor], headers: Iterable[object]) -> list[int]:
    """The position of each predictor among `headers`."""
    exact, loose = defaultdict(list), defaultdict(list)
    for position, header in enumerate(headers):
        exact[str(header)].append(position)
        loose[fold(header)].append(position)
    positions, absent = [], []
    for predictor, names in zip(predictors, spellings(predictors), strict=True):
        candidates = [exact[predictor.name], *(loose[name] for name in names)]
        found = next(filter(None, candidates), [])
        if len(found) > 1:
            raise InputError(f"More than one column is named {predictor.name!r}. Keep one.")
        positions += found
        if not found:
            absent.append(predictor.name)
    if absent:
        raise InputError(
            f"There is no column for {listing(absent)}. "
            "Give a row for each patient and a column for each of the model's predictors."
        )
    return positions


def read_predictors(predictors: Sequence[Predictor], patients: pd.DataFrame) -> Reading:
    """Find the predictors by name, and refuse any value that the model cannot score."""
    values = np.empty((len(patients), len(predictors)), order="F")
    far_out = np.zeros(values.shape, dtype=bool)
    for j, position in enumerate(find_columns(predictors, patients.columns)):
        predictor, column = predictors[j], patients.iloc[:, position]
        if predictor.gathered:
            levels_of = {cell: predictor.level_of(cell) for cell in column.dropna().unique()}
            column = column.astype(object).map(levels_of)
        if predictor.levels is not None:
            values[:, j] = _level_codes(predictor, column)
        elif predictor.scale == "binary":
            values[:, j] = _answers(column)
        else:
            values[:, j] = _numbers(predictor, column)
        if not predictor.imputed:
            remedy = "The model has no way to fill it in: give the value, or remove the patient."
            _refuse(column, np.isnan(values[:, j]), remedy)
        low, high = predictor.plausible
        far_out[:, j] = (values[:, j] < low) | (values[:, j] > high)
    names = np.array([predictor.name for predictor in predictors], dtype=object)
    levels = {p.name: p.levels for p in predictors if p.levels is not None}
    return Reading(
        Table(values, names, levels), _named(np.isnan(values), names), _named(far_out, names)
    )


def _numbers(predictor: Predictor, column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    unread = ~np.isfinite(numbers) & column.notna().to_numpy()
    _refuse(column, unread, "Give a number, without units or separators.")
    if predictor.stored_as:
        is_unlogged = numbers > RANGES["log2"][1]
        _refuse(column, is_unlogged, f"The model takes it as {predictor.stored_as}.")
        numbers = unlogged(pd.Series(numbers), predictor.scale or "continuous").to_numpy()
    low, high = predictor.possible
    span = f"from {low:g} to {high:g}" if np.isfinite(high) else f"of {low:g} or more"
    impossible = (numbers < low) | (numbers > high)
    _refuse(column, impossible, f"The model takes {predictor.scale} values {span}.")
    return numbers


def _answers(column: pd.Series) -> np.ndarray:
    return _coded(column, lambda cell: YES_NO.get(fold(cell)), "Give 0 or 1, or no or yes.")


def _level_codes(predictor: Predictor, column: pd.Series) -> np.ndarray:
    levels, accepted = predictor.levels or (), predictor.accepted or ()

    def code(cell: object) -> int | None:
        alike = [level for level in accepted if level == cell] or [
            level for level in accepted if _level_key(level) == _level_key(cell)
        ]
        return levels.index(alike[0]) if len(alike) == 1 else None

    problem = "No training patient had that"
    if predictor.role == "batch":
        problem = "That batch was never calibrated"
    return _coded(column, code, f"{problem}. The model knows {listing(accepted)}.")


def _level_key(level: object) -> str | float:
    """Reading a column of numbers turns plate 02 into 2.0."""
    key = fold(level)
    return float(key) if re.fullmatch(NUMBER, key) else key


def _coded(column: pd.Series, code: Callable[[object], int | None], remedy: str) -> np.ndarray:
    positions, distinct = pd.factorize(column)
    codes = np.array([*map(code, distinct), None], dtype=float)[positions]
    _refuse(column, np.isnan(codes) & (positions >= 0), remedy)
    return codes


def _refuse(column: pd.Series, faulty: np.ndarray, remedy: str) -> None:
    if faulty.any():
        first, n_others = faulty.argmax(), faulty.sum() - 1
        cell, patient = column.iloc[first], cell_text(column.index[first])
        shown = "empty" if pd.isna(cell) else repr(cell_text(cell))
        others = f" (and at fault for {n_others:,} more)" if n_others else ""
        raise InputError(
            f"Column {column.name!r} is {shown} for patient {patient!r}{others}. {remedy}"
        )


def _named(marks: np.ndarray, names: np.ndarray) -> np.ndarray:
    listed = np.full(len(marks), "", dtype=object)
    for j in np.flatnonzero(marks.any(axis=0)):
        earlier = listed[marks[:, j]]
        listed[marks[:, j]] = np.where(earlier == "", earlier, earlier + "; ") + names[j]
    return listed
