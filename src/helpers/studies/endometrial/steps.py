"""The paper's procedure, from two t-tests to a cut-off."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import logit

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.errors import InputError
from helpers.models.components import PrincipalComponents
from helpers.models.fitted import Fitted
from helpers.models.folds import stratified_folds
from helpers.models.recipe import Learned, Recipe, Sees, Step, Training, layer
from helpers.models.regression import fit_logistic
from helpers.models.screening import anova_p_values
from helpers.models.steps import Impute
from helpers.models.transforms import Select, settled
from helpers.studies.endometrial.sets import LAYER, in_first_set

#: A predicted probability below this is low risk.
LOW_RISK = 0.04
CUT_OFF = float(logit(LOW_RISK))
#: The share of TCGA's tumours in which a gene must be altered.
ALTERED_SHARE = 0.05
COMPONENTS = PrincipalComponents(share=0.6)


def probes(cohort: Cohort) -> Recipe:
    """The expression layer, imputed if it has gaps."""
    expression = cohort.layer(LAYER)
    if expression.scale in ("counts", "linear"):
        raise InputError(
            f"Layer {LAYER!r} is on the scale {expression.scale!r}, but the t-tests need "
            "normalised, logged values. Give them as 'log2'."
        )
    gappy = np.isnan(expression.values.to_numpy().sum())
    return layer(LAYER).then(Impute()) if gappy else layer(LAYER)


@dataclass(frozen=True)
class TwoSetScreen(Step):
    """Keep the probes with a pooled-variance t-test below `p` in both sets, best mean p first.

    As in the paper, the two differences need not share a direction. Details: `p_values`.
    """

    p: float
    kind: ClassVar[str] = "screening"

    def fit(self, training: Training) -> Learned:
        event, first = training.outcome_as(Binary).event, in_first_set(training.clinical)
        halves = [np.flatnonzero(first), np.flatnonzero(~first)]
        p_values = np.array(
            [anova_p_values(training.table.take(rows).values, event[rows]) for rows in halves]
        )
        passed = np.flatnonzero((p_values < self.p).all(axis=0))
        rank = np.argsort(p_values[:, passed].mean(axis=0).astype(np.float32), kind="stable")
        return Learned((Select(passed[rank]),), {"p_values": p_values})


@dataclass(frozen=True)
class Among(Step):
    """Keep the probes on a list that was made without any outcome."""

    listed: frozenset[str] = field(repr=False)
    description: str
    sees: Sees = field(default=Sees.NOTHING, kw_only=True)
    kind: ClassVar[str] = "filtering"

    def __str__(self) -> str:
        return f"Keep the probes {self.description[0].lower()}{self.description[1:]}"

    def fit(self, training: Training) -> Learned:
        listed = [name in self.listed for name in training.table.names]
        return Learned((Select(np.flatnonzero(listed)),))


def gene_filters(expression: Layer, *, alteration: bool) -> list[Among]:
    """The paper's two filters, as far as the layer's `symbol` and `altered` columns allow."""
    features = pd.DataFrame() if expression.features is None else expression.features
    passing = {}
    if "symbol" in features:
        passing["Annotated with a gene"] = features["symbol"].notna()
    if alteration and "altered" in features:
        if not pd.api.types.is_numeric_dtype(altered := features["altered"]) or altered.max() > 1:
            raise InputError("The feature column 'altered' must be a share between 0 and 1.")
        passing[f"Altered in over {ALTERED_SHARE:.0%} of tumours"] = altered > ALTERED_SHARE
    return [
        Among(frozenset(f"{LAYER}:" + features.index[passes]), description)
        for description, passes in passing.items()
    ]


@dataclass(frozen=True)
class BestSize(Step):
    """Keep the leading probes whose model has the best Youden index at the cut-off.

    The index is the mean of two: cross-validated in the first set, and on the second. Ties go to
    fewer probes, which have the smaller mean p. Details: `youden`, by the number of probes.
    """

    smallest: int = 10
    largest: int = 60
    folds: int = 5
    kind: ClassVar[str] = "selecting"

    def fit(self, training: Training) -> Learned:
        values, event = training.table.values, training.outcome_as(Binary).event
        sizes = range(self.smallest, min(values.shape[1], self.largest) + 1)
        if len(sizes) < 2:
            return Learned((), {"youden": pd.Series(dtype=float)})
        is_first = in_first_set(training.clinical)
        first, second = np.flatnonzero(is_first), np.flatnonzero(~is_first)
        folds = stratified_folds(event[first], min(self.folds, len(first)), training.rng)
        splits = [(first[folds != k], first[folds == k]) for k in range(folds.max() + 1)]
        youden = []
        for size in sizes:
            called = np.empty(len(event), dtype=bool)
            for train, test in [*splits, (first, second)]:
                called[test] = _high_risk(values[train, :size], event[train], values[test, :size])
            youden.append(np.mean([_youden(event[rows], called[rows]) for rows in (first, second)]))
        best = sizes[settled(np.array(youden)).argmax()]
        return Learned((Select(np.arange(best)),), {"youden": pd.Series(youden, sizes)})


def _high_risk(trained: np.ndarray, event: np.ndarray, tested: np.ndarray) -> np.ndarray:
    projection, _ = COMPONENTS.project(trained)
    fit = fit_logistic(trained @ projection.weights, event)
    return tested @ projection.weights @ fit.coefficients + fit.intercept > CUT_OFF


def _youden(event: np.ndarray, called: np.ndarray) -> float:
    if event.all() or not event.any():
        return 0.0
    return float(called[event].mean() - called[~event].mean())


@dataclass(frozen=True)
class InFirstSet(Step):
    """Another step, fitted on the first set alone."""

    step: Step
    kind: ClassVar[str] = "fitting"

    def __str__(self) -> str:
        return f"{self.step}, from the first set alone"

    def fit(self, training: Training) -> Learned:
        return self.step.fit(training.take(np.flatnonzero(in_first_set(training.clinical))))


def funnel(fitted: Fitted) -> pd.Series:
    """How many probes are left after each stage of a fitted signature."""
    screen = fitted.part(TwoSetScreen)
    assert isinstance(screen.recipe.step, TwoSetScreen)
    p, p_values = screen.recipe.step.p, screen.learned.details["p_values"]
    counts = {
        "Measured": p_values.shape[1],
        f"p < {p:g} in the training set": int((p_values[0] < p).sum()),
        f"p < {p:g} in the evaluation set too": screen.output.n_features,
    }
    for part in reversed(list(fitted.parts())):
        if isinstance(part.recipe.step, Among):
            counts[part.recipe.step.description] = part.output.n_features
    counts["In the signature"] = fitted.part(BestSize).output.n_features
    return pd.Series(counts, name="probes").rename_axis("stage")


def chosen_probes(fitted: Fitted) -> list[str]:
    """The probes of a fitted signature, best first."""
    return [name.removeprefix(f"{LAYER}:") for name in fitted.part(BestSize).output.names]


def probe_table(fitted: Fitted, expression: Layer) -> pd.DataFrame:
    """The chosen probes with their genes and p-values."""
    p_values = fitted.part(TwoSetScreen).learned.details["p_values"]
    table = pd.DataFrame(p_values.T, expression.values.columns, ["training p", "evaluation p"])
    if expression.features is not None:
        table = table.join(expression.features.filter(["symbol", "altered"]))
    return table.loc[chosen_probes(fitted)].rename_axis("probe")
