"""The public cohorts' files: what the manifest says of each, and where to find it."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from helpers.errors import InputError

MANIFEST = Path(__file__).with_name("public_files.yml")


class Download(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str
    sha256: str | None = None


class PublicFile(BaseModel):
    """One file as the builders read it. The manifest's opening comment explains the fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    studies: tuple[str, ...]
    producer: str
    official: str
    layout: str
    inputs: tuple[str, ...] = ()
    convert: str = "copy"
    options: dict[str, Any] = {}
    note: str = ""


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    downloads: dict[str, Download]
    files: dict[str, PublicFile]


@cache
def read_manifest() -> Manifest:
    return Manifest.model_validate(yaml.safe_load(MANIFEST.read_text(encoding="utf-8")))


def public_file(data: Path | str, name: str) -> Path:
    """The file `name` (such as "luad/tcga/tcga_cdr.tsv.gz") in the folder of public data."""
    path = Path(data) / name
    if path.is_file():
        return path
    entry = read_manifest().files[name]
    fetching = f"Run `compendium fetch {entry.studies[0]} --data {data}`"
    raise InputError(
        f"{path} is missing. {fetching if entry.inputs else 'It cannot be fetched'}. You can also "
        f"give --data the folder that holds {name}, or put there {entry.layout}, from "
        f"{entry.producer} ({entry.official}). The simulated cohort needs no data."
    )


def has_public_files(data: Path | str, *names: str) -> bool:
    """Whether all are there. A builder goes on without a part that cannot be fetched."""
    return all((Path(data) / name).is_file() for name in names)
