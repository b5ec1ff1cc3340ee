"""No paper: the recommended model, on whatever patients the user brings."""

from helpers.studies.base import Study
from helpers.studies.own.parameters import OwnParameters
from helpers.studies.own.patients import example, from_file, simulate

STUDY = Study(
    name="own",
    title="Your own cohort",
    citation="",
    parameters=OwnParameters,
    simulate=simulate,
    public=example,
    needs_workers=False,
    read=from_file,
)
