"""The paper's steps: score the stains, eliminate markers, fit the equation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Scale
from helpers.cohorts.outcomes import Classes
from helpers.evaluation.classes import Calls, class_aucs
from helpers.evaluation.results import Result
from helpers.models.elimination import Stage, eliminate
from helpers.models.fitted import Fitted
from helpers.models.multinomial import Problem, solve
from helpers.models.multinomial_step import WEAK_PENALTY, Multinomial
from helpers.models.recipe import Learned, Recipe, Sees, Step, Training, clinical, layer
from helpers.models.steps import Impute, Standardise, complete_values, indicators
from helpers.models.table import Table
from helpers.models.transforms import Bin, Select, settled
from helpers.studies.ihc.paper import CLINICAL_PREDICTORS, STAINS

TWO_TIERS = ("negative", "positive")
TP53_TIERS = ("absent", "1-50%", "over 50%")
STAIN_SCALES = ("percent", "binary", "dosage")


def cut_offs(marker: str) -> tuple[float, ...]:
    """The percentages above which a marker's score rises. It may go by its protein's name."""
    words = set(re.split(r"[\W_]+", marker.casefold()))
    if words & {"tp53", "p53"}:
        return (0.0, 50.0)
    return (75.0,) if words & {"cdkn2a", "p16", "p16ink4a"} else (1.0,)


def marker_name(column: str) -> str:
    return column.removeprefix(f"{STAINS}:")


@dataclass(frozen=True)
class ScoreStains(Step):
    """Positive is above 1% of cells, or above 75% for CDKN2A; TP53 has three unordered tiers.

    On the scale "binary" the values are scores already; on "dosage" TP53's may also be 2.
    """

    scale: Scale = "percent"
    sees: Sees = field(default=Sees.NOTHING, kw_only=True)
    kind: ClassVar[str] = "scoring"

    def fit(self, training: Training) -> Learned:
        edges = [cut_offs(marker_name(name)) for name in training.table.names]
        if self.scale != "percent":
            edges = [(0.0, 1.0)[: len(own) if self.scale == "dosage" else 1] for own in edges]
        labels = tuple(TWO_TIERS if len(own) == 1 else TP53_TIERS for own in edges)
        return Learned((Bin(tuple(edges), labels),))


@dataclass(frozen=True)
class ScoreAtMedian(Step):
    """For measurements that are no stains, such as mRNA: positive is above the median."""

    kind: ClassVar[str] = "scoring"

    def fit(self, training: Training) -> Learned:
        medians = np.median(training.table.values, axis=0)
        return Learned((Bin(tuple((float(m),) for m in medians), (TWO_TIERS,) * len(medians)),))


def scored_stains(cohort: Cohort, markers: tuple[str, ...] | None = None) -> Recipe:
    """The cohort's markers as categories, by the rule that suits their scale."""
    scale = cohort.layer(STAINS).scale
    if scale in STAIN_SCALES:
        return layer(STAINS, markers).then(ScoreStains(scale))
    return layer(STAINS, markers).then(ScoreAtMedian(sees=Sees.DEVELOPMENT))


def scoring_rule(cohort: Cohort) -> str:
    """How this cohort's markers were scored, so that a misread name shows."""
    stains = cohort.layer(STAINS)
    if stains.scale not in STAIN_SCALES:
        return f"The values are {stains.scale}, not percent stained: positive is above the median."
    if stains.scale != "percent":
        return "The values are taken as scores, and no cut-off is applied."
    special = [
        f"{marker} above {' and '.join(f'{edge:g}%' for edge in cut_offs(marker))}"
        for marker in stains.values
        if cut_offs(marker) != cut_offs("")
    ]
    return f"Scores rise above 1% of cells. Exceptions here: {'; '.join(special) or 'none'}."


def clinical_recipe(cohort: Cohort) -> Recipe | None:
    """The subtype from age and stage, or None if the cohort has neither."""
    columns = [name for name in CLINICAL_PREDICTORS if name in cohort.clinical]
    return clinical(*columns).then(Impute(), Standardise(), Multinomial()) if columns else None


@dataclass(frozen=True)
class Eliminate(Step):
    """Remove the weakest marker for as long as every class's apparent AUC stays at `auc_bar`.

    A full panel that is already below the bar is kept whole. Details: `panel`, `meets_bar`.
    """

    auc_bar: float = 0.95
    penalty: float = WEAK_PENALTY
    kind: ClassVar[str] = "selecting"

    def fit(self, training: Training) -> Learned:
        table, outcome = training.table, training.outcome_as(Classes)
        markers = tuple(map(marker_name, table.names))
        panel, meets_bar, converged = markers, False, True
        for stage, aucs in self.stages(table, outcome):
            converged &= stage.solution.converged
            if settled(aucs.min()) < self.auc_bar:
                break
            panel, meets_bar = stage.markers, True
        details = {"panel": panel, "meets_bar": meets_bar, "converged": converged}
        return Learned((Select(np.array([markers.index(name) for name in panel])),), details)

    def stages(self, scores: Table, outcome: Classes) -> Iterator[tuple[Stage, np.ndarray]]:
        """Each stage down to one marker, with the AUC of each class that is present."""
        present, codes = np.unique(outcome.codes, return_inverse=True)
        if len(present) < 2:
            return
        encoding = indicators(scores)
        full = solve(Problem.of(complete_values(encoding.apply(scores)), codes, self.penalty))
        for stage in eliminate(full, list(map(marker_name, scores.names)), encoding.columns):
            yield stage, class_aucs(codes, stage.solution.probabilities.T)


def panel_of(fitted: Fitted) -> tuple[str, ...]:
    """The markers that a fit's elimination kept."""
    return fitted.part(Eliminate).learned.details["panel"]


def staying_shares(result: Result) -> pd.Series:
    """The share of training sets in which each marker stays, for an arm that keeps `panel_of`."""
    markers = result.cohort.layer(STAINS).values.columns
    shares = {marker: np.mean([marker in panel for panel in result.kept]) for marker in markers}
    return pd.Series(shares).rename_axis("marker")


def model_notes(cohort: Cohort, held_out: Calls) -> tuple[str, ...]:
    """What whoever uses the exported model must know, as kappa hides a rare subtype's failure."""
    found, members = held_out.counts.diagonal(), held_out.counts.sum(axis=1)
    missed = [
        f"{label} ({hits} of {total} recognised)"
        for label, hits, total in zip(held_out.truth.labels, found, members, strict=True)
        if hits < total / 2
    ]
    entries = {
        "percent": "Enter the percentage of tumour cells stained; of two readings, the higher.",
        "binary": "Enter each stain's score, 0 or 1.",
        "dosage": "Enter each stain's score: 0 or 1, and for TP53 0 (absent), 1 or 2 (over 50%).",
    }
    return (
        entries.get(cohort.layer(STAINS).scale, "Enter values on the training cohort's scale."),
        "This is not COSP, the calculator of Kalloger et al., whose coefficients it does not use.",
        "The model names one of its own classes, even for a tumour that is none of them.",
        *([f"In cross-validation it missed most cases of: {'; '.join(missed)}."] if missed else []),
    )
