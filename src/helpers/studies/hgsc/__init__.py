"""Predicting response to platinum in high-grade serous ovarian cancer from nine kinds of data."""

from helpers.studies.base import Study
from helpers.studies.hgsc.design import ROLES, HgscParameters
from helpers.studies.hgsc.public import public_cohort
from helpers.studies.hgsc.simulated import simulated_cohort

STUDY = Study(
    name="hgsc",
    title="Platinum response in serous ovarian cancer, from nine kinds of data",
    citation="Sci Rep 2021, doi:10.1038/s41598-021-85256-9",
    parameters=HgscParameters,
    simulate=simulated_cohort,
    public=public_cohort,
    roles=ROLES,
)
