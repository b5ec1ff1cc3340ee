"""A task packed once into a few arrays, which workers receive once and unpack once."""

import pickle
import threading
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

#: joblib shares a larger array as a mapped file, and sends a smaller one with every repeat.
SHARED_BYTES = 2**20
#: A worker lets go of a task, and of its memory, when no repeat has come for this long.
KEPT_SECONDS = 2.0

Parcel = list[np.ndarray]

_unpacked = threading.local()


def pack(task: Callable[[int], Any]) -> Parcel:
    """The task's pickle and, outside it so that they are not copied, its large matrices."""
    matrices: list[memoryview] = []

    def is_small(buffer: pickle.PickleBuffer) -> bool:
        if (matrix := buffer.raw()).nbytes > SHARED_BYTES:
            matrices.append(matrix)
        return matrix.nbytes <= SHARED_BYTES

    pickled = cloudpickle.dumps(task, protocol=5, buffer_callback=is_small)
    return [np.frombuffer(part, np.uint8) for part in (pickled, *matrices)]


def run_packed(key: str, parcel: Parcel, repeat: int) -> tuple[int, Any]:
    """On a worker: one repeat of the packed task. The `key` tells one parcel from another."""
    held = vars(_unpacked)  # this thread's own, but within the timer's reach
    if timer := held.pop("timer", None):
        timer.cancel()
    task = held.pop(key, None)
    held.clear()  # so that two tasks are never held at once
    if task is None:
        pickled, *matrices = (_own(part).data for part in parcel)
        task = pickle.loads(pickled, buffers=matrices)
        threadpool_limits(1)
    result = task(repeat)
    timer = threading.Timer(KEPT_SECONDS, held.pop, (key, None))
    timer.daemon = True
    held.update({key: task, "timer": timer})
    timer.start()
    return repeat, result


def _own(part: np.ndarray) -> np.ndarray:
    if isinstance(part, np.memmap):
        # Mapped anew: while joblib's own map is held, it waits a second to delete the file.
        return np.memmap(str(part.filename), np.uint8, "c", part.offset, part.shape)
    # Off the network it may be read-only, for which numba would compile every kernel again.
    return part.copy()
