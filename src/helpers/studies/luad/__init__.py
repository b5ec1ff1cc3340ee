"""Lung adenocarcinoma: a score from clinical variables, gene expression and mutations."""

from pathlib import Path

from pydantic import Field

from helpers.cohorts.cohort import Cohort
from helpers.studies.base import Parameters, Study
from helpers.studies.luad.variables import GENE_SETS, IMMUNE_GENES, ROLES, SIGNATURE


class LuadParameters(Parameters):
    #: Random 70/30 splits; None follows the profile.
    splits: int | None = Field(default=None, ge=10, le=100_000)
    #: Skip the comparison of the 14 feature sets.
    headline_only: bool = False
    #: GMT files and a genes × cell types matrix, in place of any that come with the cohort.
    gene_sets: Path | None = None
    immune_genes: Path | None = None
    signature_matrix: Path | None = None

    @property
    def n_splits(self) -> int:
        return self.splits or self.by_profile(quick=30, paper=1000)

    @property
    def n_shuffles(self) -> int:
        return self.by_profile(quick=20, paper=100)

    @property
    def references(self) -> dict[str, Path]:
        names = (GENE_SETS, IMMUNE_GENES, SIGNATURE)
        return {name: path for name in names if (path := getattr(self, name))}


def _simulate(parameters: LuadParameters) -> Cohort:
    from helpers.studies.luad.simulated import simulated_cohort

    n_genes, n_mutated = parameters.by_profile(quick=(2000, 500), paper=(15_500, 16_980))
    return simulated_cohort(parameters.seed, n_genes=n_genes, n_mutated_genes=n_mutated)


def _public(parameters: LuadParameters) -> Cohort:
    from helpers.studies.luad.public import public_cohort

    return public_cohort(parameters.data)


STUDY = Study(
    name="luad",
    title="Lung adenocarcinoma: clinical variables, expression and mutations in one score",
    citation="World J Surg Oncol 2020, doi:10.1186/s12957-020-02025-0",
    parameters=LuadParameters,
    simulate=_simulate,
    public=_public,
    roles=ROLES,
)
