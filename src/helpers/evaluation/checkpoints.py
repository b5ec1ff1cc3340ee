"""Finished repeats kept on disk, so that a run that is killed can go on where it stopped."""

import pickle
import shutil
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import cloudpickle

from helpers.evaluation.fingerprint import code_at_start, fingerprint

ABANDONED_AFTER_SECONDS = 14 * 24 * 3600


@dataclass(frozen=True)
class Finished:
    """The finished repeats of one task, a file each."""

    folder: Path

    def read(self, n_repeats: int) -> dict[int, Any]:
        results = {}
        for repeat in range(n_repeats):
            # A repeat that is absent, or was cut short by a power failure, is done again.
            with suppress(FileNotFoundError, EOFError, pickle.UnpicklingError):
                results[repeat] = pickle.loads((self.folder / str(repeat)).read_bytes())
        return results

    def write(self, repeat: int, result: object) -> None:
        # An identical run may finish first, and clear the folder at any moment.
        with suppress(FileNotFoundError):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            draft = self.folder / f".{uuid.uuid4().hex}"
            draft.write_bytes(cloudpickle.dumps(result))
            draft.replace(self.folder / str(repeat))


class Checkpoints:
    """Inside `with Checkpoints(folder)`, `run_repeats` keeps each repeat and reuses those it finds.

    Repeats are filed under their task's fingerprint, so other data, settings or code find nothing.
    """

    active: ClassVar["Checkpoints | None"] = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._used: set[Path] = set()
        code_at_start()

    def __enter__(self) -> Self:
        Checkpoints.active = self
        return self

    def __exit__(self, *_: object) -> None:
        Checkpoints.active = None

    def of(self, task: object) -> Finished:
        folder = self.folder / fingerprint(task)
        self._used.add(folder)
        return Finished(folder)

    def clear(self) -> None:
        """Delete this run's repeats, and those of runs that nobody came back to."""
        for folder in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                age = time.time() - folder.stat().st_mtime
                if folder in self._used or age > ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):  # another run's repeats are still there
            self.folder.rmdir()
