"""The paper's constants, and the notebook's parameters."""

from typing import Literal

from pydantic import Field

from helpers.models.multinomial_step import WEAK_PENALTY
from helpers.studies import base

HIGH_GRADE, LOW_GRADE = "high-grade serous", "low-grade serous"
SUBTYPES = (HIGH_GRADE, "clear cell", "endometrioid", "mucinous", LOW_GRADE)
#: The markers of the paper's calculator. Its coefficients are not in the paper.
COSP_MARKERS = ("CDKN2A", "DKK1", "HNF1B", "MDM2", "PGR", "TFF3", "TP53", "VIM", "WT1")
OTHER_MARKERS = (
    "CD44v6", "CDH6", "CDKN1A", "CTNNB1", "EPCAM", "ESR1", "GDF15",
    "IGF2BP3", "MSLN", "MUC5AC", "PAX2", "PTEN", "SCGB1A",
)  # fmt: skip
MARKERS = tuple(sorted(COSP_MARKERS + OTHER_MARKERS))
#: The probability from which the paper counts a call as confident.
CONFIDENT = 0.8

#: The layers: the stains, and a second pathologist's reading of them if there is one.
STAINS, SECOND_READING = "ihc", "ihc_second_reader"
ROLES = {
    "second_diagnosis": "a second pathologist's diagnosis, to exclude disputed cases (optional)",
    "specimen_age": "years from fixation to staining (optional)",
    "age": "age at diagnosis, for the clinical model (optional)",
    "stage": "stage, for the clinical model (optional)",
}
CLINICAL_PREDICTORS = ("age", "stage")


class Parameters(base.Parameters):
    stand_in: Literal["pancreatobiliary", "GSE8842", "GSE6822"] = "pancreatobiliary"
    markers: tuple[str, ...] | None = Field(default=None, min_length=1)
    outside: tuple[str, ...] = ()
    second_cohort: str = "tumour bank"
    merge: tuple[str, ...] | None = Field(default=None, min_length=2)
    auc_bar: float = Field(default=0.95, ge=0.5, le=1)
    penalty: float = Field(default=WEAK_PENALTY, ge=1e-3)
    repeats: int | None = Field(default=None, ge=2)
