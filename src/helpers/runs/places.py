"""Where a run finds its inputs and puts its results."""

import os
from dataclasses import dataclass
from pathlib import Path

from helpers.errors import InputError

#: Overrides the folder that a notebook's relative paths start from.
ROOT_VARIABLE = "COMPENDIUM_ROOT"
#: Set by the command line, which takes a notebook's results from this folder and publishes them.
HANDOVER_VARIABLE = "COMPENDIUM_HANDOVER"
BUILT_IN_COHORTS = ("simulated", "public")

_PACKAGE = Path(__file__).parents[1]


def project_folder() -> Path:
    """The folder that a notebook's relative paths start from."""
    if ROOT_VARIABLE in os.environ:
        return Path(os.environ[ROOT_VARIABLE])
    here = Path.cwd()
    # JupyterLab starts a kernel in the notebook's own folder.
    return here.parent if here.name == "notebooks" else here


def notebooks_folder() -> Path:
    return _shipped("notebooks")


def records_folder() -> Path:
    return _shipped("tests/expected")


def record_path(study: str, cohort: str, profile: str) -> Path:
    return records_folder() / study / cohort / f"{profile}.json"


def recorded_figures_folder() -> Path:
    return _shipped("figures/recorded")


def is_checkout() -> bool:
    return not (_PACKAGE / "shipped").is_dir()


def _shipped(folder: str) -> Path:
    """A folder of the checkout, or the copy of it that a wheel carries."""
    return (_PACKAGE.parents[1] if is_checkout() else _PACKAGE / "shipped") / folder


def require_cohort_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(
            f"There is no cohort file {path}. "
            "The cohort is 'simulated', 'public' or the path of a YAML file."
        )


def cohort_label(cohort: str) -> str:
    """The folder name for a cohort: `simulated`, `public`, or its file's stem."""
    if cohort in BUILT_IN_COHORTS:
        return cohort
    path = Path(cohort)
    # Many folders hold a file named cohort.yml, and their results must not replace each other.
    stem = (path.parent.name if path.stem == "cohort" else path.stem).lstrip(".") or "cohort"
    return f"own-{stem}" if stem.casefold() in BUILT_IN_COHORTS else stem


@dataclass(frozen=True)
class Destination:
    """The folders of one study's run on one cohort."""

    out: Path
    study: str
    cohort: str

    @property
    def tables(self) -> Path:
        return self.out / "data" / "processed" / self.study / self.cohort

    @property
    def figures(self) -> Path:
        return self.out / "figures" / self.study / self.cohort

    @property
    def pages(self) -> Path:
        return self.out / "reports" / self.study / self.cohort

    @property
    def front_page(self) -> Path:
        return self.out / "reports" / "index.html"

    @property
    def checkpoints(self) -> Path:
        return self.out / "data" / "processed" / ".unfinished"
