"""The learned steps that are particular to this paper."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from helpers.cohorts.outcomes import Survival
from helpers.models.recipe import Learned, Sees, Step, Training
from helpers.models.screening import cox_p_values
from helpers.models.steps import ElasticNet
from helpers.models.transforms import Linear, Product, Select
from helpers.studies.luad.variables import EXPRESSION, MUTATIONS

#: The paper's sums and counts hold as printed for this many patients, the whole of the public
#: cohort, and in proportion for any other number.
FULL_COHORT = 491

Rule = Literal["min", "1se"]
RULES: tuple[Rule, ...] = ("min", "1se")


@dataclass(frozen=True)
class ExpressionFilter(Step):
    """Keep genes whose ln(FPKM + 1) has a standard deviation above `log_sd` and which, for every
    491 patients, have an FPKM sum above `fpkm_sum` and are detected in at least `detected_in`.

    It takes log2(FPKM + 1).
    """

    fpkm_sum: float = 500
    detected_in: float = 200
    log_sd: float = 0.4
    kind: ClassVar[str] = "filtering"

    def fit(self, training: Training) -> Learned:
        passes = [self._passes(logged) for logged in training.table.blocks()]
        return Learned((Select(np.flatnonzero(np.concatenate(passes))),))

    def _passes(self, logged: np.ndarray) -> np.ndarray:
        share, passes = (
            len(logged) / FULL_COHORT,
            logged.std(axis=0, ddof=1) * np.log(2) > self.log_sd,
        )
        logged = logged.compress(passes, axis=1)
        detected = np.count_nonzero(logged, axis=0) >= self.detected_in * share
        abundant = np.exp2(logged).sum(axis=0) - len(logged) > self.fpkm_sum * share
        passes[passes] = detected & abundant
        return passes

    def could_pass(self, fpkm: np.ndarray, n_training: float) -> np.ndarray:
        """Marks the genes that could pass on some `n_training` or more of these patients."""
        return fpkm.sum(axis=0, where=fpkm > 0) > self.fpkm_sum * n_training / FULL_COHORT


@dataclass(frozen=True)
class MutationFilter(Step):
    """Keep genes that are mutated in at least `mutated_in` of every 491 patients."""

    mutated_in: float = 30
    kind: ClassVar[str] = "filtering"

    def fit(self, training: Training) -> Learned:
        passes = self.could_pass(training.table.values, training.table.n_patients)
        return Learned((Select(np.flatnonzero(passes)),))

    def could_pass(self, mutated: np.ndarray, n_training: float) -> np.ndarray:
        """Marks the genes that could pass on some `n_training` or more of these patients."""
        return (mutated == 1).sum(axis=0) >= self.mutated_in * n_training / FULL_COHORT


@dataclass(frozen=True)
class Interactions(Step):
    """Add products of the features.

    They join two or three types of data or, with `within_types`, any two features.
    A product is unbalanced, and dropped, if it is non-zero in under `min_share` of the patients.
    Only the `most_factors` features of a type with the smallest Cox p-values are multiplied.
    """

    within_types: bool = False
    min_share: float = 0.05
    most_factors: int = 100
    kind: ClassVar[str] = "forming interactions"

    def fit(self, training: Training) -> Learned:
        table = training.table
        layers = np.array([name.partition(":")[0] for name in table.names], dtype=object)
        types = 1 * (layers == EXPRESSION) + 2 * (layers == MUTATIONS)
        factors = self._factors(training, types)
        types, non_zero = types[factors], (table.values[:, factors] != 0).astype(np.float32)
        enough = self.min_share * table.n_patients

        paired = (non_zero.T @ non_zero >= enough) & (self.within_types | (types[:, None] != types))
        first, second = np.nonzero(np.triu(paired, k=1))
        products = [
            np.column_stack([np.arange(table.n_features), np.full((table.n_features, 2), -1)]),
            np.column_stack([factors[first], factors[second], np.full(len(first), -1)]),
        ]
        if not self.within_types:
            # Each clinical × mutation product that was kept, times each expressed gene.
            ends = (types[first] != 1) & (types[second] != 1)
            first, second, genes = first[ends], second[ends], np.flatnonzero(types == 1)
            together = (non_zero[:, first] * non_zero[:, second]).T @ non_zero[:, genes]
            pair, gene = np.nonzero(together >= enough)
            products.append(factors[np.column_stack([first[pair], genes[gene], second[pair]])])
        return Learned((Product(np.vstack(products)),))

    def _factors(self, training: Training, types: np.ndarray) -> np.ndarray:
        chosen = np.ones(len(types), dtype=bool)
        for crowded in np.flatnonzero(np.bincount(types) > self.most_factors):
            columns = np.flatnonzero(types == crowded)
            values = training.table.select(columns).values
            p_values = cox_p_values(values, training.outcome_as(Survival).y)
            chosen[columns[np.argsort(p_values, kind="stable")[self.most_factors :]]] = False
        return np.flatnonzero(chosen)


@dataclass(frozen=True)
class LassoByBothRules(ElasticNet):
    """One cross-validated path, with a score for each of `RULES`. `UseRule` picks one."""

    def fit(self, training: Training) -> Learned:
        details = super().fit(training).details
        weights = np.zeros((training.table.n_features, len(RULES)))
        if "search" in details:
            weights = np.column_stack([details["search"].coef(rule) for rule in RULES])
        return Learned((Linear(weights, np.zeros(len(RULES)), ("score",) * len(RULES)),), details)


@dataclass(frozen=True)
class UseRule(Step):
    """Take the score of the penalty rule `rule`."""

    rule: Rule
    sees: Sees = field(default=Sees.NOTHING, kw_only=True)
    kind: ClassVar[str] = "choosing a penalty"

    def fit(self, training: Training) -> Learned:
        return Learned((Select(np.array([RULES.index(self.rule)])),))
