"""A task packed once into one array, which workers receive once and unpack once."""

import pickle
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

_ALIGNMENT = 64
_unpacked = threading.local()


@dataclass(frozen=True)
class Label:
    """Which parcel this is, and where its parts lie."""

    key: str
    parts: tuple[slice, ...]


def pack(task: Callable[[int], Any]) -> tuple[Label, np.ndarray]:
    """The task's pickle and, outside it so that they can be used in place, its matrices."""
    matrices: list[pickle.PickleBuffer] = []
    pickled = cloudpickle.dumps(task, protocol=5, buffer_callback=matrices.append)
    contents = [memoryview(pickled), *(matrix.raw() for matrix in matrices)]
    parts, end = [], 0
    for content in contents:
        start = end + -end % _ALIGNMENT
        end = start + content.nbytes
        parts.append(slice(start, end))
    parcel = np.zeros(end, dtype=np.uint8)
    for part, content in zip(parts, contents, strict=True):
        parcel.data[part] = content
    return Label(uuid.uuid4().hex, tuple(parts)), parcel


def run_packed(label: Label, parcel: np.ndarray, repeat: int) -> tuple[int, Any]:
    """On a worker: one repeat of the packed task."""
    if getattr(_unpacked, "key", None) != label.key:
        _unpacked.task, _unpacked.key = _unpack(label, parcel), label.key
    return repeat, _unpacked.task(repeat)


def _unpack(label: Label, parcel: np.ndarray) -> Callable[[int], Any]:
    if isinstance(parcel, np.memmap):
        # Mapped anew: while joblib's own map is held, it waits a second to delete the file.
        parcel = np.memmap(str(parcel.filename), np.uint8, "c", parcel.offset, parcel.shape)
    else:
        # Off the network it may be read-only, for which numba would compile every kernel again.
        parcel = parcel.copy()
    pickled, *matrices = (parcel.data[part] for part in label.parts)
    task = pickle.loads(pickled, buffers=matrices)
    threadpool_limits(1)
    return task
