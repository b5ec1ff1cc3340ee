"""One package a paper: its steps, its simulated and public cohorts, and its claims."""

from importlib import import_module
from typing import TYPE_CHECKING

from helpers.errors import InputError, suggest

if TYPE_CHECKING:
    from helpers.studies.base import Study

NOTEBOOKS = {
    "hgsc": "01_hgsc_multiomics.ipynb",
    "oracle": "02_oracle_recurrence.ipynb",
    "endometrial": "03_endometrial_nodes.ipynb",
    "luad": "04_luad_integration.ipynb",
    "ihc": "05_ihc_subtyping.ipynb",
    "own": "06_your_own_cohort.ipynb",
    "summary": "07_summary.ipynb",
}


def load(name: str) -> "Study":
    """The `STUDY` of the package with this name."""
    if name not in NOTEBOOKS:
        raise InputError(f"There is no study {name!r}. {suggest(name, NOTEBOOKS)}")
    return import_module(f"helpers.studies.{name}").STUDY
