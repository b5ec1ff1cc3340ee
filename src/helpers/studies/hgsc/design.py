"""The study's kinds of data, its clinical columns and its parameters."""

from typing import NamedTuple

from pydantic import Field

from helpers.evaluation.splits import KFold
from helpers.studies.base import Parameters


class DataType(NamedTuple):
    """A kind of data, with its row of the paper's Table 2."""

    label: str
    n_initial: int
    n_screened: int | None
    n_selected: int


#: By the name of the layer; "clinical" is the clinical table.
TYPES = {
    "clinical": DataType("Clinical", 45, None, 7),
    "mrna": DataType("mRNA", 23_528, 2_214, 62),
    "mirna": DataType("miRNA", 1_914, 12, 11),
    "exon": DataType("Exon", 63_677, 4_387, 61),
    "lncrna": DataType("lncRNA", 16_325, 773, 69),
    "copy_number": DataType("Copy number", 28_917, 1_098, 83),
    "variants": DataType("Variants", 13_840, 327, 54),
    "fusions": DataType("Fusions", 597, 147, 104),
    "methylation": DataType("Methylation", 66_042, 4_961, 35),
}
#: Layers for the ancestry adjustments: allele dosages, and components already made from them.
GENOTYPES, ANCESTRY = "genotypes", "ancestry"
#: The types that the paper's two cohorts measured on different platforms.
SHIFTED_TYPES = ("methylation", "lncrna")

#: What Table 1 lists that is known before chemotherapy starts.
BASELINE_ROLES = {
    "age": "age at diagnosis",
    "charlson": "Charlson comorbidity index",
    "stage": "FIGO stage",
    "upper_abdomen": "disease in the upper abdomen on imaging",
    "chest": "disease in the chest on imaging",
    "grade": "tumour grade",
    "residual": "residual disease after surgery",
    "optimal": "whether less than 1 cm of disease was left",
    "pelvic_nodes": "whether pelvic nodes were removed",
    "para_aortic_nodes": "whether para-aortic nodes were removed",
    "complexity": "surgical complexity score",
    "neoadjuvant": "whether chemotherapy came before surgery",
    "dose_dense": "whether dose-dense chemotherapy was planned",
}
#: Any clinical column whose name starts so is a predictor too.
BASELINE_PREFIX = "baseline_"
_OTHER_ROLES = {
    "cycles": "cycles of chemotherapy delivered; shown in Table 1, never a predictor",
    "platinum_end": "time of the last platinum dose, with the outcome's origin and unit",
    "survival_months": "months from diagnosis to death or last contact",
    "died": "whether the patient died: yes or no",
}
ROLES = {name: f"{text} (optional)" for name, text in (BASELINE_ROLES | _OTHER_ROLES).items()}

#: The headline model is evaluated at least this often, however few repeats the grid gets.
HEADLINE_REPEATS = 10


class HgscParameters(Parameters):
    """None leaves a count to the profile."""

    repeats: int | None = Field(default=None, ge=1)
    nested_repeats: int | None = Field(default=None, ge=1)
    shuffles: int | None = Field(default=None, ge=2)
    most_types: int = Field(default=3, ge=2, le=len(TYPES))

    @property
    def published_folds(self) -> KFold:
        return KFold(repeats=self.repeats or self.by_profile(quick=1, paper=1000))

    @property
    def nested_folds(self) -> KFold:
        return KFold(repeats=self.nested_repeats or self.by_profile(quick=1, paper=300))

    @property
    def headline_folds(self) -> KFold:
        return KFold(repeats=max(self.nested_folds.repeats, HEADLINE_REPEATS))

    @property
    def headline_shuffles(self) -> int:
        return self.shuffles or self.by_profile(quick=20, paper=200)

    @property
    def grid_shuffles(self) -> int:
        return -(-self.headline_shuffles // 20)
