"""What a result was made from."""

import hashlib
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from helpers.cohorts.cohort import Cohort

DISTRIBUTION = "biomarker-compendium"


def describe_data(cohort: Cohort) -> dict[str, Any]:
    """The cohort's edition, and the SHA-256 of each file that it was read from."""
    parts = (cohort, *cohort.validation.values())
    files = sorted({path.absolute() for part in parts for path in part.files})
    names = [path.name for path in files]
    return {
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


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    """Of Python, this package and all that it requires."""
    # A requirement with a marker belongs to an extra or a platform, and may not be installed.
    required = [line for line in metadata.requires(DISTRIBUTION) or [] if ";" not in line]
    names = [DISTRIBUTION, *(re.split(r"[^\w.-]", line)[0] for line in required)]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}
