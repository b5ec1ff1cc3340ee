"""The endometrial notebook's own parameters."""

from typing import Literal

from pydantic import Field

from helpers.studies.base import Parameters


class EndometrialParameters(Parameters):
    #: Which of TCGA's measurements the public cohort takes as its expression layer.
    assay: Literal["rna", "protein"] = "rna"
    screen_p: float = Field(default=0.01, gt=0, le=1)
    alteration_filter: bool = True
    repeats: int | None = Field(default=None, ge=1)

    @property
    def n_repeats(self) -> int:
        return self.repeats or self.by_profile(quick=5, paper=100)

    @property
    def n_shuffles(self) -> int:
        return self.by_profile(quick=20, paper=200)
