"""Would another cohort have given the same model?

Cross-validation's training sets share most of their patients, so they agree far more than two
cohorts would. Here twin models learn from disjoint patients and score the same held-out ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Classes, Outcome
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.forecasts import probabilities
from helpers.evaluation.protocols import Arm
from helpers.evaluation.results import Result, Scored
from helpers.evaluation.splits import Splitter
from helpers.models.fitted import Fitted
from helpers.models.fitting import Split
from helpers.models.folds import stratified_folds
from helpers.models.pruning import prune
from helpers.models.recipe import Recipe
from helpers.models.transforms import settled

#: Each twin needs a few patients of the rarer outcome.
FEWEST_EVENTS = 10


@dataclass(frozen=True)
class Twins(Splitter):
    """Two disjoint training sets of two fifths each, and one test set."""

    resamples = True

    @property
    def description(self) -> str:
        return "pairs of models, each fitted on its own two fifths of the patients"

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        part = stratified_folds(outcome.strata, 5, rng) // 2
        return [Split(np.flatnonzero(part == twin), np.flatnonzero(part == 2)) for twin in (0, 1)]


@dataclass(frozen=True, eq=False)
class Stability:
    #: A row for each test of a patient: the `first` and `second` twin's probability, and
    #: whether they `agree` on the class or the risk group.
    predictions: pd.DataFrame
    #: The share of fits that use each feature, most frequent first.
    features: pd.Series
    #: Features used by both twins over those used by either; NaN if all models are empty.
    overlap: float
    n_empty: int
    n_fits: int

    @property
    def typical_gap(self) -> float:
        """The mean difference between the twins' probabilities for one patient."""
        return float((self.predictions["first"] - self.predictions["second"]).abs().mean())

    @property
    def disagreement(self) -> float:
        return float(1 - self.predictions["agree"].mean())

    def metrics(self, key: str = "stability") -> dict[str, float]:
        return {
            f"{key}.{name}": getattr(self, name)
            for name in ("overlap", "typical_gap", "disagreement")
        }


def features_used(fitted: Fitted) -> frozenset[str]:
    """The measurements that reach the output, apart from those that only adjust the others."""
    pruned = prune(fitted)
    batches = pruned.batches
    used = (
        measurement
        for number, measurement in enumerate(pruned.measurements)
        if not measurement.reference_only and number not in batches
    )
    return frozenset(m.source.output.names[m.position] for m in used)


def stability(
    cohort: Cohort, model: Recipe, horizon: float | None, *, pairs: int, seed: int
) -> Stability:
    arms = {"twins": Arm(model, repeats=pairs, keep=features_used)}
    result = evaluate(cohort, arms, Twins(), seed=seed, description="Stability")["twins"]
    twins = [repeat.kept for repeat in result.repeats]
    either = sum(len(first | second) for first, second in twins)
    used = pd.Series([name for names in result.kept for name in names], dtype=object)
    shares = used.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return Stability(
        predictions=pd.concat(
            _compared(result, r.splits, horizon) for r in result.repeats if r.splits
        ),
        features=(shares / len(result.kept)).rename("share of fits").rename_axis("feature"),
        overlap=sum(len(first & second) for first, second in twins) / either if either else np.nan,
        n_empty=result.n_empty,
        n_fits=len(result.kept),
    )


def _compared(result: Result, twins: tuple[Scored, ...], horizon: float | None) -> pd.DataFrame:
    outcome, (first, second) = result.cohort.outcome, twins
    risks = [probabilities(outcome, twin, horizon) for twin in twins]
    if isinstance(outcome, Classes):
        calls = [settled(risk).argmax(axis=1) for risk in risks]
        risks = [risk[np.arange(len(risk)), outcome.codes[first.test]] for risk in risks]
    else:
        calls = [first.high_risk, second.high_risk]
    return pd.DataFrame(
        {"first": risks[0].ravel(), "second": risks[1].ravel(), "agree": calls[0] == calls[1]}
    )
