"""The score as the paper prints it, and the paper's claims."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtr, ndtri

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.power import log_rank_power
from helpers.models.fitting import fit
from helpers.models.freezing import freeze
from helpers.models.frozen import FrozenModel
from helpers.models.recipe import Learned, Recipe, Sees, Step, Training, clinical, join
from helpers.models.steps import FixedCutOff, Impute, Standardise
from helpers.models.transforms import Linear
from helpers.studies.claims import Above, Below, Claim, Within
from helpers.studies.oracle.parameters import LAYER

#: The weights of the centred and scaled predictors.
CLINICAL_WEIGHTS = {
    "advanced_stage": 0.58,
    "ca125": 0.56,
    "age": -0.24,
    "neoadjuvant": 0.10,
    "optimal_cytoreduction": -0.05,
}
PROTEIN_WEIGHTS = {"IFNg": 0.44, "BDNF": -0.32, "PDGFAA": 0.14, "PDGFABBB": -0.03}
CUT_OFF = 0.2733072
#: The hazard ratio that the paper's validation was powered for.
PLANNED_HAZARD_RATIO = 4.5

APPROXIMATE = (
    "The paper gives no means or standard deviations, so the predictors are scaled by a reference "
    f"cohort. The published cut-off of {CUT_OFF} is therefore approximate."
)


@dataclass(frozen=True)
class _PublishedWeights(Step):
    """Sum the predictors with the weights that the paper prints."""

    sees: Sees = field(default=Sees.NOTHING, kw_only=True)
    kind: ClassVar[str] = "fitting"

    def fit(self, training: Training) -> Learned:
        weights = CLINICAL_WEIGHTS | PROTEIN_WEIGHTS
        names = [name.removeprefix(f"{LAYER}:") for name in training.table.names]
        return Learned((Linear.score(np.array([weights.get(name, 0.0) for name in names])),))


def lacking(cohort: Cohort) -> list[str]:
    """The published score's predictors that a cohort does not have."""
    have = {*cohort.clinical.dropna(axis=1, how="all"), *cohort.layer(LAYER).values}
    return [name for name in CLINICAL_WEIGHTS | PROTEIN_WEIGHTS if name not in have]


def published_recipe(proteins: Recipe) -> Recipe:
    """The published score, from log-scale `proteins` that include the paper's four.

    It learns only how to impute and scale, and never sees an outcome.
    """
    predictors = join(clinical(*CLINICAL_WEIGHTS), proteins)
    return predictors.then(Impute(), Standardise(), _PublishedWeights(), FixedCutOff(CUT_OFF))


def published_model(proteins: Recipe, reference: Cohort) -> FrozenModel:
    """The published score, scaled by a reference cohort and ready to score new patients."""
    return freeze(
        fit(published_recipe(proteins), reference, seed=0),
        reference,
        study="oracle",
        title="The ORACLE score, with its published weights",
        performance={},
        horizons=(),  # the paper gives no baseline hazard
        notes=[APPROXIMATE],
    )


def wald_p(ratio: float, low: float, high: float) -> float:
    """The p-value that a hazard ratio's 95% interval implies."""
    error = np.log(high / low) / (2 * ndtri(0.975))
    return float(2 * ndtr(-abs(np.log(ratio)) / error))


def claims(metrics: Mapping[str, Any]) -> list[Claim]:
    """The paper's claims, with our figures from the notebook's metrics."""

    def ours(key: str) -> tuple[Any, Any]:
        return metrics.get(f"as_published.{key}"), metrics.get(f"leak_free.{key}")

    validated = {"TTR": (4.71, 1.75), "TTD": (4.05, 1.44), "PFS": (3.71, 1.40), "OS": (4.58, 1.58)}
    out_of_sample = "Leak-free: cross-validated."
    schoenfeld = "Schoenfeld's formula, equal groups, two-sided 5%."
    return [
        Claim("The best alpha is 0", "0", Within(0, 0), *ours("alpha")),
        Claim(
            "Concordance in discovery",
            "0.72",
            Within(0.72, 0.03),
            metrics.get("apparent.c_index"),
            metrics.get("leak_free.c_index"),
            note=out_of_sample,
        ),
        Claim(
            "TTR in discovery: HR",
            "4.66",
            Above(2.45),
            *ours("discovery.ttr_all.hr"),
            note=f"The rule is the paper's lower limit. {out_of_sample}",
        ),
        Claim(
            "TTR in discovery: p",
            "< 0.0001",
            Below(0.0001),
            metrics.get("as_published.discovery.ttr_all.log_rank_p"),
            metrics.get("cut_off_test.p"),
            note="Leak-free: by permutation.",
            format=".2g",
        ),
        *(
            Claim(
                f"{name} in validation: HR",
                f"{ratio}",
                Above(low),
                *ours(f"validation.{name.lower()}_all.hr"),
            )
            for name, (ratio, low) in validated.items()
        ),
        Claim("TTR with CA125 below 10: HR", "2.91", Above(1), *ours("subgroup.ca125_below_10.hr")),
        Claim(
            "TTR without BRCA or HRD: HR",
            "2.13",
            Above(1),
            *ours("subgroup.neither_brca_nor_hrd.hr"),
        ),
        Claim(
            "The score rises at recurrence: mean change",
            "p = 0.02",
            Above(0),
            metrics.get("over_time.remission_to_recurrence"),
            note="The paper prints only a p-value.",
        ),
        *(
            Claim(
                f"HR {ratio} ({low} to {high}): p",
                f"{p}",
                Within(p, 0.001),
                wald_p(ratio, low, high),
                from_papers_tables=True,
                format=".2g",
            )
            for ratio, low, high, p in ((4.71, 1.75, 12.7, 0.002), (3.16, 1.46, 6.84, 0.003))
        ),
        *(
            Claim(
                f"Power for HR {PLANNED_HAZARD_RATIO} with {events} events",
                f"{power}",
                Within(power, 0.05),
                log_rank_power(PLANNED_HAZARD_RATIO, events),
                from_papers_tables=True,
                note=schoenfeld,
            )
            for events, power in ((13, 0.8), (17, 0.996))
        ),
    ]
