"""What the ORACLE notebook can be told, and the clinical columns that it reads."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from helpers.cohorts.standard_curves import Form
from helpers.models.best_cut_off import Criterion
from helpers.studies.base import Parameters

_HOLDS = {
    "age": "age at diagnosis, in years",
    "advanced_stage": "stage III or IV: yes or no",
    "optimal_cytoreduction": "under 1 cm of disease left after surgery: yes or no",
    "neoadjuvant": "chemotherapy before surgery: yes or no",
    "ca125": "CA125 at the blood draw, in U/mL",
    "brca_or_hrd": "a BRCA1/2 mutation or homologous recombination deficiency: yes or no",
    "batch": "the run, kit lot or plate in which the proteins were measured",
    "time_to_death": "from the blood draw to death or last contact, in discovery's time unit",
    "died": "whether time_to_death ended in death: yes or no",
    "time_to_draw": "from diagnosis to the blood draw, in discovery's time unit",
}
#: An analysis that needs a missing role is left out.
ROLES = {role: f"optional: {holds}" for role, holds in _HOLDS.items()}
YES_OR_NO = ("advanced_stage", "optimal_cytoreduction", "neoadjuvant", "brca_or_hrd", "died")
NUMBERS = ("age", "ca125", "time_to_death", "time_to_draw")
#: The paper's clinical predictors.
PREDICTORS = ("age", "advanced_stage", "optimal_cytoreduction", "neoadjuvant", "ca125")

LAYER = "proteins"
#: The visit that the model is fitted at, and the one that marks a sample for calibration.
REMISSION, CALIBRATION = "remission", "calibration"
#: The paper's Figure 4.
VISIT_PAIRS = (
    (REMISSION, "recurrence"),
    ("partial response", REMISSION),
    (REMISSION, "second remission"),
)


def _split(value: object) -> object:
    """A list may also be typed as text, with commas between its items."""
    if isinstance(value, str):
        return [item.strip(" '\"") for item in value.strip("[] ").split(",") if item.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]


class OracleParameters(Parameters):
    #: The clinical predictors; None is those of the paper's five that the cohort has.
    predictors: Names | None = None
    #: The proteins to choose from; None is all that were measured in nearly every patient.
    candidates: Names | None = None
    n_proteins: int = Field(default=4, ge=1)
    harmonise: bool = True
    #: Validation patients whose proteins calibrate their batch.
    calibration: Names = ()
    cut_off_by: Criterion = "log_rank"
    #: None is 99 for `quick` and 999 for `paper`. Fewer than 19 could never reach p = 0.05.
    permutations: int | None = Field(default=None, ge=19, le=100_000)
    #: Luminex exports, and a table of their standards where they lack it or have it wrong.
    plates: Names = ()
    standards: Path | None = None
    curve: Form = "log2"

    @model_validator(mode="after")
    def _files_belong_to_own_cohort(self) -> Self:
        if self.plates and self.cohort in ("simulated", "public"):
            raise ValueError("`plates` goes with a cohort file")
        if self.standards and not self.plates:
            raise ValueError("`standards` goes with `plates`")
        return self
