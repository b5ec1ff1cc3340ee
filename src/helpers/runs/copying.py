"""Copying the notebooks out of the installation, for work in JupyterLab."""

from pathlib import Path

from helpers.errors import InputError, listing
from helpers.runs import places, publishing
from helpers.studies import NOTEBOOKS


def copy_notebooks(out: Path) -> Path:
    """Put the notebooks in `out/notebooks`, never over one that the user has changed."""
    folder = out / "notebooks"
    publishing.require_writable(folder)
    originals = {
        name: (places.notebooks_folder() / name).read_bytes() for name in NOTEBOOKS.values()
    }
    changed = [
        name
        for name, content in originals.items()
        if (folder / name).exists() and (folder / name).read_bytes() != content
    ]
    if changed:
        raise InputError(
            f"{folder} already holds other versions of {listing(changed)}. "
            "Move them away, or choose another folder with --out."
        )
    for name, content in originals.items():
        publishing.replace_file(folder / name, content)
    return folder
