"""Opening a user's file: the size limits, compression, and failures put into words."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import psutil

from helpers.errors import InputError

MAX_FILE_BYTES = 20 * 10**9
MAX_LINE_CHARACTERS = 64 * 10**6
MAX_ROWS = 20_000_000
MAX_PATIENTS = 200_000
MAX_FEATURES = 2_000_000
MAX_MATRIX_BYTES = psutil.virtual_memory().total // 2

#: UTF-8, with or without a byte-order mark.
ENCODING = "utf-8-sig"

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bgz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}


def check_limit(path: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{path} is past the limit of {limit:,} {what}. Split it or cut it down.")


def check_memory(path: Path, n_bytes: int) -> None:
    check_limit(
        path, n_bytes, MAX_MATRIX_BYTES, "bytes of numbers (half of this computer's memory)"
    )


def check_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    check_limit(path, path.stat().st_size, MAX_FILE_BYTES, "bytes")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if its suffix says so."""
    check_file(path)
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except UnicodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel) or as .xlsx, or "
            "give its `encoding` in a cohort file."
        ) from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error) as error:
        raise InputError(f"{path} cannot be read ({error}). Is it damaged or cut short?") from error


@contextmanager
def open_lines(path: Path, encoding: str = ENCODING) -> Iterator[Iterator[str]]:
    """The file's lines without their ends, whichever system wrote them."""

    def lines(text: IO[str]) -> Iterator[str]:
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            check_limit(path, len(line), MAX_LINE_CHARACTERS, "characters a line")
            yield line.removesuffix("\n")

    with open_bytes(path) as stream:
        yield lines(io.TextIOWrapper(stream, encoding))
