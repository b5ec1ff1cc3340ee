import threading
import weakref

import numpy as np

from helpers.evaluation import parcels


class Task:
    def __init__(self):
        self.large, self.small = np.arange(200_000.0), np.arange(3)

    def __call__(self, repeat):
        return weakref.ref(self), self.large[repeat] + self.small[repeat]


def test_a_large_matrix_is_packed_without_a_copy():
    task = Task()
    _, matrix = parcels.pack(task)
    assert np.shares_memory(matrix, task.large)


def test_a_task_is_unpacked_once_and_let_go_when_repeats_stop_coming(monkeypatch):
    parcel = parcels.pack(Task())
    monkeypatch.setattr(parcels, "KEPT_SECONDS", 600)
    _, (first, _) = parcels.run_packed("key", parcel, 1)
    _, (second, value) = parcels.run_packed("key", parcel, 2)
    assert first() is second() is not None and value == 4

    monkeypatch.setattr(parcels, "KEPT_SECONDS", 0)
    parcels.run_packed("key", parcel, 0)
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.interval == 0:
            thread.join()
    assert first() is None
    assert parcels.run_packed("key", parcel, 1)[1][1] == 2
