"""Kang et al.: a gene signature that rules out node metastasis in endometrial cancer."""

from helpers.studies.base import Study
from helpers.studies.endometrial.parameters import EndometrialParameters
from helpers.studies.endometrial.public import public_cohort
from helpers.studies.endometrial.sets import ROLES
from helpers.studies.endometrial.simulated import simulate

STUDY = Study(
    name="endometrial",
    title="Endometrial cancer: a gene signature that rules out node metastasis",
    citation="Kang et al., Int J Gynecol Cancer 2018;28:260, doi:10.1097/IGC.0000000000001152",
    parameters=EndometrialParameters,
    simulate=simulate,
    public=public_cohort,
    roles=ROLES,
)
