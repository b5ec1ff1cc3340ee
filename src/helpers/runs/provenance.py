"""What a result was made from."""

import hashlib
import os
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from helpers.cohorts.cohort import Cohort
from helpers.runs.places import BUILT_IN_COHORTS

DISTRIBUTION = "biomarker-compendium"


def describe_data(cohort: Cohort, choice: str, out: Path) -> dict[str, Any]:
    """The cohort's edition, and the SHA-256 of each file that it was read from.

    `choice` is the parameter `cohort`. A user's file is also named by its path from `out`, which
    holds when both are moved together.
    """
    parts = (cohort, *cohort.validation.values())
    files = sorted({path.absolute() for part in parts for path in part.files})
    names = [path.name for path in files]
    is_users = cohort.files and choice not in BUILT_IN_COHORTS
    return ({"path": _path_from(out, cohort.files[0])} if is_users else {}) | {
        "name": cohort.name,
        "kind": cohort.kind,
        "source": cohort.source,
        "edition": cohort.edition,
        "notes": list(cohort.notes),
        "checksums": {
            (name if names.count(name) == 1 else f"{path.parent.name}/{name}"): _checksum(path)
            for name, path in zip(names, files, strict=True)
        },
    }


def _path_from(folder: Path, path: Path) -> str:
    try:
        return os.path.relpath(path.resolve(), folder.resolve())
    except ValueError:  # on another drive
        return str(path.resolve())


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    """Of Python, this package and all that it requires."""
    # A requirement with a marker belongs to an extra or a platform, and may not be installed.
    required = [line for line in metadata.requires(DISTRIBUTION) or [] if ";" not in line]
    names = [DISTRIBUTION, *(re.split(r"[^\w.-]", line)[0] for line in required)]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}
