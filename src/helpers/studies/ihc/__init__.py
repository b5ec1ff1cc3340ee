"""Subtyping ovarian carcinoma with a panel of immunohistochemical stains."""

from helpers.studies.base import Study
from helpers.studies.ihc.paper import ROLES, Parameters
from helpers.studies.ihc.public import public
from helpers.studies.ihc.simulated import simulate

STUDY = Study(
    name="ihc",
    title="Ovarian carcinoma subtype from immunohistochemistry",
    citation="Kalloger et al., Mod Pathol 2011;24:512",
    parameters=Parameters,
    simulate=simulate,
    public=public,
    roles=ROLES,
)
