"""What is to be predicted. Each outcome holds one entry a patient, in the cohort's order."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from helpers.errors import InputError


class _PerPatient:
    """Subsetting and stacking, for a dataclass whose array fields run over patients."""

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: held for name, held in vars(self).items() if isinstance(held, np.ndarray)}

    def __len__(self) -> int:
        return len(next(iter(self._arrays().values())))

    def take(self, rows: np.ndarray) -> Self:
        """The outcomes of the patients at `rows` (positions or a mask)."""
        return self._with({name: held[rows] for name, held in self._arrays().items()})

    def followed_by(self, other: "Outcome") -> Self:
        """These patients, then those of another cohort with the same kind of outcome."""
        if type(other) is not type(self) or any(
            getattr(self, name, None) != getattr(other, name, None)
            for name in ("unit", "labels", "causes")
        ):
            raise InputError(
                "The two cohorts' outcomes differ in kind, classes or time unit. "
                "Declare them alike."
            )
        theirs = other._arrays()
        return self._with(
            {name: np.concatenate([held, theirs[name]]) for name, held in self._arrays().items()}
        )

    def _with(self, arrays: dict[str, np.ndarray]) -> Self:
        return replace(self, **arrays)  # type: ignore[type-var]


@dataclass(frozen=True, eq=False)
class Binary(_PerPatient):
    """A yes-or-no outcome. `event` is a boolean array; a higher score predicts `positive`."""

    event: np.ndarray
    name: str = "outcome"
    positive: str = "yes"
    negative: str = "no"
    metric: ClassVar[str] = "auc"

    @property
    def n_events(self) -> int:
        return int(self.event.sum())

    @property
    def n_scarce(self) -> int:
        """Patients of the kind that limits what can be learned: here, the rarer answer."""
        return min(self.n_events, len(self) - self.n_events)

    @property
    def strata(self) -> np.ndarray:
        return self.event.astype(np.intp)

    @property
    def y(self) -> np.ndarray:
        """The outcome as the estimators take it."""
        return self.event.astype(float)


@dataclass(frozen=True, eq=False)
class Classes(_PerPatient):
    """One of several diagnoses. `codes` are positions in `labels`."""

    codes: np.ndarray
    labels: tuple[str, ...]
    name: str = "class"
    metric: ClassVar[str] = "kappa"

    @property
    def n_events(self) -> int:
        """Patients outside the largest class."""
        return int(len(self) - np.bincount(self.codes).max())

    @property
    def n_scarce(self) -> int:
        return self.n_events

    @property
    def strata(self) -> np.ndarray:
        return self.codes

    @property
    def y(self) -> np.ndarray:
        return self.codes


@dataclass(frozen=True, eq=False)
class Survival(_PerPatient):
    """Right-censored follow-up: `time` in `unit`, and whether it ended in the event."""

    time: np.ndarray
    event: np.ndarray
    name: str = "survival"
    unit: str = "days"
    metric: ClassVar[str] = "c_index"

    @property
    def n_events(self) -> int:
        return int(self.event.sum())

    @property
    def n_scarce(self) -> int:
        return self.n_events

    @property
    def strata(self) -> np.ndarray:
        return self.event.astype(np.intp)

    @property
    def y(self) -> np.ndarray:
        """A record array with the fields `event` and `time`, as in scikit-survival."""
        records = np.empty(len(self.time), dtype=[("event", bool), ("time", float)])
        records["event"], records["time"] = self.event, self.time
        return records


@dataclass(frozen=True, eq=False, kw_only=True)
class CompetingRisks(Survival):
    """Survival free of several events. `cause` is 0 if censored, else 1 + a place in `causes`."""

    cause: np.ndarray
    causes: tuple[str, ...]

    @classmethod
    def of(
        cls, time: np.ndarray, cause: np.ndarray, causes: tuple[str, ...], *, name: str, unit: str
    ) -> Self:
        return cls(time, cause > 0, name, unit, cause=cause, causes=causes)


Outcome = Binary | Classes | Survival
