"""ORACLE: a score for the recurrence of ovarian cancer, from serum drawn in remission."""

from helpers.studies.base import Study
from helpers.studies.oracle.parameters import ROLES, OracleParameters
from helpers.studies.oracle.public import tcga_responders
from helpers.studies.oracle.simulated import simulate

STUDY = Study(
    name="oracle",
    title="ORACLE: recurrence of ovarian cancer from serum proteins in remission",
    citation=(
        "The ORACLE study (Ovarian Recurrence risk Assessment using Clinical and serum protein "
        "LEvels), Augusta University"
    ),
    parameters=OracleParameters,
    simulate=simulate,
    public=tcga_responders,
    roles=ROLES,
)
