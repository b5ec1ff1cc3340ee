"""Unpacking a downloaded study without trusting the names or sizes inside it."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from helpers.errors import InputError
from helpers.formats.files import MAX_FILE_BYTES, check_file, check_limit

MAX_MEMBERS = 10_000


def unpack(archive: Path, folder: Path) -> None:
    """Copy the ordinary files of a tar or zip archive into `folder`. Links are passed over."""
    check_file(archive)
    total = 0
    try:
        for count, (name, size, stream) in enumerate(_files(archive), 1):
            # Windows' rules are the stricter: they know both slashes, and drives.
            inside = PureWindowsPath(name)
            if inside.anchor or ".." in inside.parts:
                raise InputError(
                    f"{archive} holds {name!r}, which lies outside its folder. Get a sound copy."
                )
            total += size
            check_limit(archive, total, MAX_FILE_BYTES, "bytes when unpacked")
            check_limit(archive, count, MAX_MEMBERS, "files")
            target = folder.joinpath(*inside.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise InputError(
            f"{archive} cannot be unpacked ({str(error).splitlines()[0]}). Give a whole .tar.gz "
            "or .zip archive, or the unpacked folder."
        ) from error


def _files(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
    else:
        with tarfile.open(archive) as tarred:
            for member in tarred:
                if member.isfile() and (stream := tarred.extractfile(member)):
                    yield member.name, member.size, stream
