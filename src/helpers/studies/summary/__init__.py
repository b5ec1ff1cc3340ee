"""The five studies side by side. It has no patients of its own, only their runs' metrics."""

from typing import Literal, NoReturn

from helpers.errors import InputError
from helpers.studies.base import Parameters, Study


class SummaryParameters(Parameters):
    #: "recorded" is the public cohorts in the `paper` profile; "runs" is what `out` holds.
    source: Literal["recorded", "runs"] = "recorded"


def _no_cohort(parameters: Parameters) -> NoReturn:
    raise InputError("The summary has no cohort of its own. Name one of the five studies.")


STUDY = Study(
    name="summary",
    title="The five studies at a glance",
    citation="",
    parameters=SummaryParameters,
    simulate=_no_cohort,
    public=_no_cohort,
)
