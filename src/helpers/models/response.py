"""Checking an outcome and a feature matrix, and putting them in the form that the kernels take."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from helpers.errors import InputError, suggest
from helpers.models.kernels.likelihoods import BINOMIAL, BRESLOW, EFRON, Likelihood, tied_events

_TIES = {"efron": EFRON, "breslow": BRESLOW}
#: Patients are padded to a multiple of this, so that vectorised loops leave no remainder.
_PADDING = 16


@dataclass(frozen=True, eq=False)
class Response:
    """An outcome, sorted as its likelihood needs and padded with rows that count for nothing."""

    family: int
    #: The position in the input of each row before the padding.
    order: np.ndarray
    time: np.ndarray
    event: np.ndarray

    @classmethod
    def of(cls, y: ArrayLike, ties: str) -> Self:
        """From zeros and ones, or from a record array with the fields `event` and `time`."""
        if ties not in _TIES:
            raise InputError(
                f"There is no rule for ties called {ties!r}. {suggest(str(ties), _TIES)}"
            )
        y = np.asarray(y)
        if y.dtype.names is None:
            event = _indicator(y, "outcome")
            family, order, time = BINOMIAL, np.arange(len(event)), np.zeros(len(event))
        else:
            event, time = survival_fields(y)
            family, order = _TIES[ties], np.lexsort((event, -time))
        return cls(family, order, _padded(time[order]), _padded(event[order]))

    def arrange(self, values: np.ndarray) -> np.ndarray:
        """A number for each patient, sorted and padded like the outcome."""
        return _padded(values[self.order])

    def likelihood(self, included: np.ndarray | None = None) -> Likelihood:
        """The likelihood of the rows at which `included` is 1; by default, of every patient."""
        if included is None:
            included = _padded(np.ones(len(self.order)))
        event = self.event * included
        return Likelihood(self.family, included, event, *tied_events(self.time, event, self.family))


def survival_fields(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The events, as zeros and ones, and the times of a survival outcome."""
    y = np.asarray(y)
    if not {"event", "time"} <= set(y.dtype.names or ()):
        raise InputError(
            "A survival outcome is a record array with the fields 'event' and 'time'. "
            "Make one with numpy.rec.fromarrays([event, time], names='event,time')."
        )
    time = np.asarray(y["time"], dtype=float)
    usable = np.isfinite(time) & (time >= 0)
    if not usable.all():
        row = usable.argmin()
        raise InputError(
            f"The time in row {row} is {time[row]}. "
            "Correct or leave out patients whose time is missing or negative."
        )
    return _indicator(y["event"], "event"), time


def feature_matrix(X: ArrayLike, n_patients: int | None) -> np.ndarray:
    """`X` in the one layout that the kernels are compiled for, copied only if need be."""
    try:
        matrix = np.require(np.asarray(X), float, ["C", "W", "A"])
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The features must be numbers ({error}). Encode or impute them."
        ) from None
    if matrix.ndim != 2 or n_patients not in (None, len(matrix)):
        raise InputError(
            f"The features have shape {matrix.shape}. "
            "Give a table with one row for each outcome and one column for each feature."
        )
    return matrix


def require_finite(summary: np.ndarray) -> None:
    """Refuse a matrix, given a number for each column that a missing value would have spoilt."""
    finite = np.isfinite(summary)
    if not finite.all():
        raise InputError(
            f"Feature {finite.argmin()} (counting from 0) has a missing or infinite value. "
            "Impute it, or leave the feature out."
        )


def _indicator(values: np.ndarray, name: str) -> np.ndarray:
    if values.ndim != 1 or not len(values):
        raise InputError(f"The {name} has shape {values.shape}. Give one value for each patient.")
    yes = values == 1
    valid = yes | (values == 0)
    if not valid.all():
        row = valid.argmin()
        raise InputError(f"The {name} in row {row} is {values[row]}. Code it as 0 or 1.")
    return yes.astype(float)


def _padded(values: np.ndarray) -> np.ndarray:
    padded = np.zeros(len(values) + -len(values) % _PADDING)
    padded[: len(values)] = values
    return padded
