"""The paper's models: three types of data, 14 feature sets and a lasso Cox regression."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.errors import InputError
from helpers.evaluation.protocols import Arm
from helpers.models.fitting import fit
from helpers.models.recipe import Recipe, Sees, clinical, join, layer
from helpers.models.recommended import recommended
from helpers.models.steps import CoxScreen, ElasticNet, Impute, TakeLog
from helpers.studies.luad.steps import ExpressionFilter, Interactions, MutationFilter
from helpers.studies.luad.variables import ADJUVANT, BASELINE, EXPRESSION, MUTATIONS, present

CLINICAL = "clinical"

# The paper does not say which patients these steps saw. As published, we read it as all of them.
IMPUTE = Impute(draw=True, sees=Sees.DEVELOPMENT)
EXPRESSION_FILTER = ExpressionFilter(sees=Sees.DEVELOPMENT)
MUTATION_FILTER = MutationFilter(sees=Sees.DEVELOPMENT)
SCREENS = {
    EXPRESSION: CoxScreen(3e-4, sees=Sees.DEVELOPMENT),
    MUTATIONS: CoxScreen(0.08, sees=Sees.DEVELOPMENT),
}
#: The paper's glmnet broke ties by Breslow's rule.
LASSO = ElasticNet(folds=3, ties="breslow")

#: Genes that cannot pass a filter on any training set of this share or more are never read. The
#: smallest are those of the stability check, at two fifths give or take a patient.
SMALLEST_TRAINING_SHARE = 0.38


@dataclass(frozen=True)
class Inputs:
    """A recipe for each type of data: the clinical variables, and each layer after its filter."""

    clinical: Recipe
    filtered: dict[str, Recipe]

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        """What is known at baseline. A cohort without mutations has two types of data."""
        filtered = {EXPRESSION: _expression(cohort)}
        if MUTATIONS in cohort.layers:
            filtered[MUTATIONS] = _mutations(cohort)
        return cls(clinical(*present(cohort, BASELINE)).then(IMPUTE), filtered)

    def with_adjuvant(self, cohort: Cohort) -> Self:
        """The paper's own clinical variables, which include treatment given after baseline."""
        return replace(self, clinical=clinical(*present(cohort, BASELINE | ADJUVANT)).then(IMPUTE))

    @property
    def screened(self) -> dict[str, Recipe]:
        return {name: genes.then(SCREENS[name]) for name, genes in self.filtered.items()}

    @property
    def combined(self) -> Recipe:
        """The paper's final feature set: the clinical variables and every screened layer."""
        return join(self.clinical, *self.screened.values())

    def feature_sets(self) -> dict[str, Recipe]:
        """Five single sets, four combined and five with interactions, given all three types."""
        types = {CLINICAL: self.clinical, **self.screened}
        combined = {
            " + ".join(names): join(*(types[name] for name in names))
            for size in (2, 3)
            for names in combinations(types, size)
        }
        crossed, all_pairs = Interactions(), Interactions(within_types=True)
        return {
            CLINICAL: self.clinical,
            **self.filtered,
            **{f"{name}, screened": genes for name, genes in self.screened.items()},
            **combined,
            **{
                name.replace("+", "×"): features.then(crossed)
                for name, features in combined.items()
            },
            "all pairs, within and between types": self.combined.then(all_pairs),
        }

    def models(self) -> dict[str, Recipe]:
        """The paper's model, what it has to beat, and ours, by their protocols."""
        return {
            "leak_free": self.combined.then(LASSO),
            "clinical_only": self.clinical.then(LASSO),
            "recommended": recommended(self.clinical, self.filtered),
        }

    def gene_counts(self, cohort: Cohort) -> pd.DataFrame:
        """How many genes of each layer are left after each step, when it sees every patient."""
        counts = {}
        for name, genes in self.screened.items():
            screened = fit(genes, cohort, seed=0)
            counts[name] = {
                "measured": cohort.layer(name).values.shape[1],
                "filtered": screened.inputs[0].output.n_features,
                "screened": screened.output.n_features,
            }
        return pd.DataFrame.from_dict(counts, orient="index").rename_axis("layer")


def _expression(cohort: Cohort) -> Recipe:
    measured = cohort.layer(EXPRESSION)
    values, is_logged = measured.values.to_numpy(), measured.scale == "log2"
    could_pass = EXPRESSION_FILTER.could_pass(
        np.exp2(values) - 1 if is_logged else values, SMALLEST_TRAINING_SHARE * cohort.n_patients
    )
    if not could_pass.any():
        raise InputError(
            f"No gene of {cohort.name} is abundant enough for the paper's filter, which asks for a "
            "mean FPKM of about 1. Give FPKM or TPM, or log2 of them plus 1, not centred or scaled."
        )
    genes = layer(EXPRESSION, measured.values.columns[could_pass])
    logged = genes if is_logged else genes.then(TakeLog())
    return _complete(logged, cohort, EXPRESSION).then(EXPRESSION_FILTER)


def _mutations(cohort: Cohort) -> Recipe:
    mutated = cohort.layer(MUTATIONS).values
    # A missing call is never counted as a mutation, so imputing cannot help a gene to pass.
    could_pass = MUTATION_FILTER.could_pass(
        mutated.to_numpy(), SMALLEST_TRAINING_SHARE * cohort.n_patients
    )
    genes = layer(MUTATIONS, mutated.columns[could_pass])
    return _complete(genes.then(MUTATION_FILTER), cohort, MUTATIONS)


def _complete(genes: Recipe, cohort: Cohort, name: str) -> Recipe:
    """Imputation is no part of the paper's method for genes, so it is added only where needed."""
    cohorts = [each for each in (cohort, *cohort.validation.values()) if name in each.layers]
    gappy = any(np.isnan(each.layer(name).values.to_numpy().sum()) for each in cohorts)
    return genes.then(IMPUTE) if gappy else genes


def reading_arms(baseline: Inputs, papers: Inputs) -> dict[str, Arm]:
    """The arms beside the standard protocols: the paper's variables, and its penalty rule."""
    arms = {}
    for prefix, lasso in {"": LASSO, "one_se.": replace(LASSO, rule="1se")}.items():
        arms[f"{prefix}with_adjuvant.leak_free"] = Arm(papers.combined.then(lasso))
        arms[f"{prefix}with_adjuvant.clinical_only"] = Arm(papers.clinical.then(lasso))
        if prefix:
            arms[f"{prefix}as_published"] = Arm.as_published(papers.combined.then(lasso))
            arms[f"{prefix}leak_free"] = Arm(baseline.combined.then(lasso))
            arms[f"{prefix}clinical_only"] = Arm(baseline.clinical.then(lasso))
    return arms
