"""What a frozen model asks for, and the finding and checking of it in a table of new patients."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from helpers.cohorts.layers import RANGES, Scale
from helpers.errors import InputError, listing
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
        return min(limits[0], self.training_range[0]), max(limits[1], self.training_range[1])


@dataclass(frozen=True, eq=False)
class Reading:
    """The predictors' values and, for each patient, the names of those that call for caution."""

    table: Table
    imputed: np.ndarray
    out_of_range: np.ndarray


def folded(text: object) -> str:
    """A header or level without its letter case and stray spaces."""
    return " ".join(str(text).lower().split())


def spellings(predictors: Sequence[Predictor]) -> list[list[str]]:
    """For each predictor, the folded headers that can mean only it, the fullest first."""
    own = [list(dict.fromkeys([folded(p.name), folded(p.feature)])) for p in predictors]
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
        loose[folded(header)].append(position)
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
        read = _numbers if predictor.levels is None else _level_codes
        values[:, j] = read(predictor, column)
        if not predictor.imputed:
            remedy = "The model has no way to fill it in: give the value, or remove the patient."
            _refuse(column, np.isnan(values[:, j]), remedy, shown="empty")
        low, high = predictor.plausible
        far_out[:, j] = (values[:, j] < low) | (values[:, j] > high)
    names = np.array([predictor.name for predictor in predictors], dtype=object)
    levels = {p.name: p.levels for p in predictors if p.levels is not None}
    return Reading(
        Table(values, names, levels), _named(np.isnan(values), names), _named(far_out, names)
    )


def _numbers(predictor: Predictor, column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    _refuse(column, ~np.isfinite(numbers) & column.notna().to_numpy(), "Give a number.")
    if predictor.scale == "binary":
        _refuse(column, ~np.isin(numbers, (0, 1)) & ~np.isnan(numbers), "Give 0 or 1.")
    low, high = predictor.possible
    _refuse(
        column,
        (numbers < low) | (numbers > high),
        f"The model takes {predictor.scale} values, from {low:g} to {high:g}.",
    )
    return numbers


def _level_codes(predictor: Predictor, column: pd.Series) -> np.ndarray:
    levels, accepted = predictor.levels or (), predictor.accepted or ()

    def code(value: object) -> float:
        matches = [level for level in accepted if level == value] or [
            level for level in accepted if _level_key(level) == _level_key(value)
        ]
        return levels.index(matches[0]) if len(matches) == 1 else -1

    positions, distinct = pd.factorize(column)
    codes = np.array([*map(code, distinct), np.nan])[positions]
    problem = (
        "That batch was never calibrated"
        if predictor.role == "batch"
        else "No training patient had that"
    )
    _refuse(column, codes == -1, f"{problem}. The model knows {listing(accepted)}.")
    return codes


def _level_key(level: object) -> str:
    """A gap in a column of whole numbers turns grade 2 into 2.0."""
    return folded(level).removesuffix(".0")


def _refuse(column: pd.Series, faulty: np.ndarray, remedy: str, shown: str = "") -> None:
    if faulty.any():
        first, others = faulty.argmax(), faulty.sum() - 1
        raise InputError(
            f"Column {column.name!r} is {shown or repr(str(column.iloc[first]))} for patient "
            f"{str(column.index[first])!r}{f' (and wrong for {others:,} more)' if others else ''}. "
            f"{remedy}"
        )


def _named(marks: np.ndarray, names: np.ndarray) -> np.ndarray:
    listed = np.full(len(marks), "", dtype=object)
    for j in np.flatnonzero(marks.any(axis=0)):
        earlier = listed[marks[:, j]]
        listed[marks[:, j]] = np.where(earlier == "", earlier, earlier + "; ") + names[j]
    return listed
