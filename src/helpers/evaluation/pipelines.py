"""Optimism by step for a scikit-learn Pipeline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary, Survival
from helpers.errors import InputError, listing
from helpers.evaluation.optimism import Optimism, optimism_by_step
from helpers.evaluation.splits import KFold
from helpers.models.recipe import Learned, Sees, Step, Training, clinical
from helpers.models.response import survival_fields
from helpers.models.table import Table


def pipeline_optimism(
    pipeline: Pipeline,
    X: ArrayLike,
    y: ArrayLike,
    *,
    folds: int = 5,
    repeats: int = 5,
    seed: int = 1,
) -> Optimism:
    """What the AUC or C would gain if each transformer in turn were fitted on all patients.

    `y` holds zeros and ones, or is a record array with the fields `event` and `time`. The last
    step must give higher risks higher scores. Every transformer must return numbers.
    """
    table = pd.DataFrame(X).rename(columns=str).reset_index(drop=True).rename(index=str)
    cohort = Cohort(
        name="X",
        kind="own",
        source="The user's table.",
        outcome=_outcome(np.asarray(y)),
        clinical=table,
        flow=PatientFlow("Rows of X", len(table)),
    )
    *transformers, (name, estimator) = pipeline.steps
    steps = [
        _Estimator(name, transformer, scores=False, sees=Sees.DEVELOPMENT)
        for name, transformer in transformers
        if transformer not in (None, "passthrough")
    ]
    model = clinical(*table.columns).then(*steps, _Estimator(name, estimator, scores=True))
    return optimism_by_step(cohort, model, KFold(folds=folds, repeats=repeats), seed=seed)


def _outcome(y: np.ndarray) -> Binary | Survival:
    if y.dtype.names:
        event, time = survival_fields(y)
        return Survival(time, event)
    if y.ndim != 1 or not np.isin(y, (0, 1)).all():
        raise InputError(f"`y` holds {listing(pd.unique(y.ravel()))}. Code the outcome as 0 and 1.")
    return Binary(y.astype(bool))


@dataclass(frozen=True)
class _Estimator(Step):
    name: str
    estimator: Any
    scores: bool

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.name

    def fit(self, training: Training) -> Learned:
        fitted, seed = clone(self.estimator), int(training.rng.integers(2**31))
        unseeded = [
            k for k, v in fitted.get_params().items() if k.endswith("random_state") and v is None
        ]
        fitted.set_params(**dict.fromkeys(unseeded, seed))
        fitted.fit(_frame(training.table), training.outcome_as(Binary, Survival).y)
        return Learned((_Applied(self, fitted),))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class _Applied:
    """Stands where a transform would. It serves evaluation alone, and cannot be exported."""

    step: _Estimator
    fitted: Any

    def apply(self, table: Table) -> Table:
        frame = _frame(table)
        if self.step.scores:
            methods = ("decision_function", "predict_proba", "predict")
            score = next(getattr(self.fitted, m) for m in methods if hasattr(self.fitted, m))(frame)
            return Table.of(np.reshape(score, (len(frame), -1))[:, -1:].astype(float), ["score"])
        output = self.fitted.transform(frame)
        output = pd.DataFrame(output.toarray() if sparse.issparse(output) else output)
        try:
            return Table.of(output.to_numpy(dtype=float), output.columns.map(str))
        except ValueError:
            raise InputError(
                f"Step {self.step.name!r} returns text. Nest it in a Pipeline with its encoder."
            ) from None


def _frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(table.values, columns=table.names, copy=True)
    for name, levels in table.levels.items():
        frame[name] = frame[name].map(dict(enumerate(levels)))
    return frame
