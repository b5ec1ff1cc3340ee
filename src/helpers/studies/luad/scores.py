"""The mul-score and the cln-score, and the risk groups that they make."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Survival
from helpers.evaluation.evaluator import refit
from helpers.evaluation.intervals import Interval
from helpers.evaluation.results import Result, Scored
from helpers.evaluation.survival import (
    SurvivalByGroup,
    hazard_ratios,
    risk_groups,
    survival_by_group,
)
from helpers.models.transforms import settled
from helpers.studies.luad.variables import EXPRESSION, MUTATIONS, follow_up, in_stage

MUL, CLN = "mul-score", "cln-score"
EVERYONE, TEST_SET = "All patients", "Test set"
STAGES = ("IA", "IB", "IIB", "III")
#: A stage with fewer patients is not split into risk groups.
SMALLEST_SUBGROUP = 20


@dataclass(frozen=True, eq=False)
class ChosenModel:
    """The model of one split. Its `score` is apparent for all but the patients `in_test`."""

    coefficients: pd.Series
    score: pd.Series
    in_test: pd.Series
    c_index: float

    @classmethod
    def nearest_the_mean(cls, result: Result, *, seed: int) -> Self:
        """The paper's choice: the model whose test C is nearest the mean over all splits."""
        cohort, repeat = result.cohort, int(np.nanargmin(settled(abs(result.means - result.mean))))
        fitted, split = refit(cohort, result.arm, result.splitter, seed=seed, repeat=repeat)
        return cls(
            fitted.coefficients()["score"].rename("log hazard ratio"),
            settled(fitted.frame(cohort)["score"]),
            pd.Series(cohort.patients.isin(cohort.patients[split.test]), cohort.patients),
            float(result.means[repeat]),
        )

    def summary(self) -> pd.Series:
        terms = self.coefficients.index
        genes = {
            name: sum(term.startswith(f"{name}:") for term in terms)
            for name in (EXPRESSION, MUTATIONS)
        }
        counts = {"clinical terms": len(terms) - sum(genes.values()), **genes}
        return pd.Series({"test C": self.c_index, **counts}, dtype=object)


def summary_table(models: Mapping[str, ChosenModel]) -> pd.DataFrame:
    """Each model's test C and its number of terms of each type."""
    rows = {name: model.summary() for name, model in models.items()}
    return pd.DataFrame(rows).T.infer_objects().rename_axis("score")


def out_of_sample_scores(results: Mapping[str, Result]) -> pd.DataFrame:
    """Each tested patient's percentile, by a model that never saw them, among its training set."""
    return pd.DataFrame(
        {name: each.out_of_sample()["percentile"] for name, each in results.items()}
    )


def outcome_of(cohort: Cohort, patients: pd.Index) -> Survival:
    return follow_up(cohort).take(cohort.patients.get_indexer(patients))


def cox_models(cohort: Cohort, scores: pd.DataFrame, *, joint_tests: bool = True) -> pd.DataFrame:
    """Hazard ratios for one standard deviation of each score, alone and with the other.

    Both scores are noisy measures of the clinical risk, so each gains from the other's noise: the
    `joint_tests` find added value too often in genes that have none.
    """
    outcome, terms = outcome_of(cohort, scores.index), per_sd(scores)
    rows = {("single", name): _alone(outcome, terms[name]) for name in terms}
    for name, ratio in hazard_ratios(outcome, terms).items():
        rows["joint", name] = ratio if joint_tests else Interval(ratio.estimate, np.nan, np.nan)
    table = pd.DataFrame(
        [(ratio.estimate, ratio.low, ratio.high, ratio.p) for ratio in rows.values()],
        columns=["hazard ratio", "low", "high", "p"],
    )
    return table.set_axis(pd.MultiIndex.from_tuples(rows, names=["model", "score"]))


def per_sd(scores: pd.DataFrame) -> pd.DataFrame:
    return scores / scores.std().where(scores.nunique() > 1, 1)


def _alone(outcome: Survival, score: pd.Series) -> Interval:
    return hazard_ratios(outcome, per_sd(score.to_frame("score")))["score"]


def subgroups(cohort: Cohort, stages: tuple[str, ...] = STAGES) -> dict[str, pd.Series]:
    """Marks the patients of each of these stages that is large enough."""
    marks = {f"Stage {stage}": in_stage(cohort, stage) for stage in stages}
    return {name: marked for name, marked in marks.items() if marked.sum() >= SMALLEST_SUBGROUP}


def above_median(score: pd.Series) -> pd.Series:
    return score > score.median()


@dataclass(frozen=True, eq=False)
class Stratified:
    """One score within one group of patients: its two risk groups, and its own Cox model."""

    curves: SurvivalByGroup
    #: The hazard ratio for one standard deviation of the score.
    trend: Interval

    @classmethod
    def of(cls, cohort: Cohort, score: pd.Series, high_risk: pd.Series) -> Self:
        outcome = outcome_of(cohort, score.index)
        return cls(survival_by_group(outcome, risk_groups(high_risk)), _alone(outcome, score))

    @classmethod
    def at_median(cls, cohort: Cohort, score: pd.Series) -> Self:
        """As the paper: split these patients at their own median."""
        return cls.of(cohort, score, above_median(score))

    @classmethod
    def out_of_sample(cls, result: Result, members: pd.Series) -> Self:
        """Split held-out patients at the median of the training patients of their own group."""
        marked = members.to_numpy()
        repeats = tuple(
            replace(repeat, splits=tuple(_among(split, marked) for split in repeat.splits))
            for repeat in result.repeats
        )
        scores = replace(result, repeats=repeats).out_of_sample()
        return cls.of(result.cohort, scores["percentile"], scores["high_risk"])

    def summary(self) -> dict[str, float]:
        curves = self.curves.curves
        return {
            "patients": sum(len(curve.outcome) for curve in curves.values()),
            "hazard ratio": self.trend.estimate,
            "p": self.trend.p,
            **{
                f"median days, {name.lower()}": each.median.estimate
                for name, each in curves.items()
            },
        }


def _among(split: Scored, marked: np.ndarray) -> Scored:
    train, test = marked[split.train], marked[split.test]
    return replace(
        split,
        train=split.train[train],
        test=split.test[test],
        train_output=split.train_output[train],
        test_output=split.test_output[test],
    )


def strata_table(strata: Mapping[tuple[str, str], Stratified]) -> pd.DataFrame:
    """A row for each (group, score). A median that is not reached is infinite."""
    index = pd.MultiIndex.from_tuples(strata, names=["group", "score"])
    return pd.DataFrame([each.summary() for each in strata.values()], index)


def curves_of(
    strata: Mapping[tuple[str, str], Stratified], score: str, kind: str
) -> dict[str, SurvivalByGroup]:
    """Each title names the `kind` of score, so that a figure says it without its caption."""
    return {
        f"{group} ({'as published' if group == TEST_SET else kind})": each.curves
        for (group, name), each in strata.items()
        if name == score
    }
