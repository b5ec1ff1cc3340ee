"""Where the public cohorts' files are, and what to do when one is not there."""

from pathlib import Path

from helpers.errors import InputError


def public_file(data: Path | str, name: str) -> Path:
    """The file `name` (such as "luad/tcga/tcga_cdr.tsv.gz") in the folder of public data."""
    path = Path(data) / name
    if not path.is_file():
        raise InputError(f"{path} is missing. Run `compendium fetch`, or give --data its folder.")
    return path
