"""Downloading the public cohorts into the layout that their builders read."""

import gzip
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pooch

from helpers.cohorts.conversions import CONVERSIONS
from helpers.cohorts.public import Manifest, PublicFile, read_manifest
from helpers.errors import InputError, suggest

#: Within the data folder. A file saved here by hand is used in place of a download.
DOWNLOADS = "downloads"
TIMEOUT_SECONDS = 30


def fetch(studies: Sequence[str], data: Path | str, manifest: Manifest | None = None) -> None:
    """Fetch the files of these studies (of all, if none is named) that `data` lacks.

    One failure does not stop the other files; all are reported together at the end.
    """
    manifest, data = manifest or read_manifest(), Path(data)
    known = sorted({study for entry in manifest.files.values() for study in entry.studies})
    for study in studies:
        if study not in known:
            raise InputError(f"There is no public cohort for {study!r}. {suggest(study, known)}")
    failures: dict[str, None] = {}
    for name, entry in manifest.files.items():
        if studies and {*studies}.isdisjoint(entry.studies):
            continue
        if (data / name).is_file():
            print(f"Already there: {name}")
        elif not entry.inputs:
            print(f"No download: {name}. {entry.note}")
        else:
            try:
                _make(data / name, entry, [_input(each, data, manifest) for each in entry.inputs])
                print(f"Fetched: {name}. {entry.note}".rstrip())
            except InputError as error:
                failures[f"- {error}"] = None
    if failures:
        raise InputError(
            "\n".join(
                ["Some files could not be fetched.", *failures, "Then run the command again."]
            )
        )


def _input(name: str, data: Path, manifest: Manifest) -> Path:
    """A download, or a file that an earlier entry made."""
    if name not in manifest.downloads:
        if not (data / name).is_file():
            raise InputError(f"Other files are made from {data / name}, once it is there.")
        return data / name
    download, path = manifest.downloads[name], data / DOWNLOADS / name
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)
    by_hand = f"Download {download.url} and save it as {path}."
    try:
        # pooch writes to a temporary file, which it moves into place only once whole and checked.
        pooch.retrieve(download.url, download.sha256, name, path.parent, downloader=downloader)
    except ValueError as error:
        raise InputError(
            f"{name} came with the wrong checksum and was not kept. {by_hand}"
        ) from error
    except OSError as error:
        response = getattr(error, "response", None)
        cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise InputError(f"{name} did not arrive ({cause}). {by_hand}") from error
    return path


def _make(target: Path, entry: PublicFile, inputs: list[Path]) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            draft = Path(scratch) / target.name
            if entry.convert == "copy":
                _copy(inputs[0], draft)
            else:
                converted = CONVERSIONS[entry.convert](*inputs, **entry.options)
                # Without a time stamp, so that a file's checksum depends on its content alone.
                stamp = {"mtime": 0, "compresslevel": 3} if target.suffix == ".gz" else {}
                converted.to_csv(
                    draft, sep="\t", index=False, compression={"method": "infer", **stamp}
                )
            draft.replace(target)
    except (ValueError, LookupError, OSError, NotImplementedError) as error:
        raise InputError(
            f"{target} could not be made from {inputs[0]} ({error}). Delete that file to download "
            f"it afresh, or save as {target} {entry.layout}, from {entry.official}."
        ) from error


def _copy(source: Path, target: Path) -> None:
    if target.suffix == ".gz" and source.suffix != ".gz":
        with source.open("rb") as plain, gzip.GzipFile(target, "wb", mtime=0) as packed:
            shutil.copyfileobj(plain, packed)
    else:
        shutil.copyfile(source, target)
