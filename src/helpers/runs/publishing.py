"""Replacing a run's folders all at once, or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from helpers.errors import InputError

#: File contents by file name.
Files = Mapping[str, bytes]

# Lists what a run wrote, so that the next run replaces that and keeps whatever the user added.
_MANIFEST = ".written.json"
_DESCRIPTION = "run.json"


def require_writable(out: Path) -> None:
    """Refuse, before any work is done, a folder that could not take the results."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(
            f"Results cannot go to {out}: {nearest} is not a folder that you can write to. "
            "Choose another with --out."
        )


def require_same_cohort(folder: Path, data: Mapping[str, Any]) -> None:
    """Refuse to replace the results of another file that has the same name.

    `data` is that of run.json. A file is the same if it is in the same place, or if all that was
    read then is read now, as when it has been moved or a cohort file has been written for it.
    """
    try:
        earlier = json.loads((folder / _DESCRIPTION).read_bytes())["data"]
    except (OSError, ValueError, KeyError):
        return
    if "path" not in earlier or earlier["path"] == data.get("path"):
        return
    if not {*earlier["checksums"].values()} <= {*data.get("checksums", {}).values()}:
        raise InputError(
            f"{folder} holds the results of {earlier['path']}, and those of {data.get('path')} "
            "would replace them. Choose another folder with --out, rename one of the files, or "
            "delete those results."
        )


@contextmanager
def exclusive(out: Path) -> Iterator[None]:
    """Keep other runs from publishing into `out` meanwhile."""
    folder = out / "data" / "processed"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield


def replace_folders(contents: Mapping[Path, Files]) -> None:
    """Give every folder its new files or, on any failure, leave all as they were.

    Call it inside `exclusive`. All is written beside the folders first; only renames follow.
    """
    for folder, files in contents.items():
        _settle(folder)
        if _DESCRIPTION in files:  # another run may have published since this one began
            require_same_cohort(folder, json.loads(files[_DESCRIPTION])["data"])
    try:
        for folder, files in contents.items():
            _prepare(folder, files)
        _swap(list(contents))
    finally:
        for folder in contents:
            _settle(folder)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader sees either all the old or all the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(content)
        draft.replace(path)


def read_folder(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != _MANIFEST}


def _beside(folder: Path, state: str) -> Path:
    return folder.with_name(f".{folder.name}.{state}")


def _prepare(folder: Path, files: Files) -> None:
    new = _beside(folder, "new")
    if folder.exists():
        manifest = folder / _MANIFEST
        earlier = json.loads(manifest.read_bytes()) if manifest.exists() else []
        shutil.copytree(
            folder,
            new,
            symlinks=True,
            ignore=lambda parent, _: [*earlier, *files] if Path(parent) == folder else [],
        )
    new.mkdir(parents=True, exist_ok=True)
    for name, content in {**files, _MANIFEST: json.dumps(sorted(files)).encode()}.items():
        (new / name).write_bytes(content)


def _swap(folders: list[Path]) -> None:
    try:
        for folder in folders:
            if folder.exists():
                folder.rename(_beside(folder, "old"))
            _beside(folder, "new").rename(folder)
    except BaseException:
        for folder in folders:
            if not _beside(folder, "new").exists():
                folder.rename(_beside(folder, "new"))
        raise


def _settle(folder: Path) -> None:
    """Clear away a swap, putting the old folder back if no new one took its place."""
    old = _beside(folder, "old")
    if old.exists() and not folder.exists():
        old.rename(folder)
    for leftover in (old, _beside(folder, "new")):
        if leftover.exists():
            shutil.rmtree(leftover)
