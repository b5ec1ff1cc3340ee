"""The one place where repeats are handed to workers."""

import sys
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from copy import copy
from functools import partial
from importlib import import_module
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from helpers.evaluation.checkpoints import Checkpoints
from helpers.evaluation.parcels import SHARED_BYTES, Parcel, pack, run_packed
from helpers.progress import track

Outcome = TypeVar("Outcome")

#: What a new worker spends on imports and on loading the kernels.
START_UP_SECONDS = 3.0
#: joblib stops a worker that has been idle for this long.
IDLE_SECONDS = 300.0

_inside_repeat = ContextVar("inside_repeat", default=False)
_workers_last_used = float("-inf")


def run_repeats(task: Callable[[int], Outcome], n_repeats: int, description: str) -> list[Outcome]:
    """`task(0)`, `task(1)`, ... in order, on the workers of joblib's `parallel_config`.

    A task holds its data and draws its random numbers from its repeat alone, so neither workers
    nor resuming from `Checkpoints` change anything.
    """
    if _inside_repeat.get():  # the outer repeats already fill the workers
        return [task(repeat) for repeat in range(n_repeats)]
    kept = Checkpoints.active.of(task) if Checkpoints.active else None
    results = kept.read(n_repeats) if kept else {}
    pending = deque(repeat for repeat in range(n_repeats) if repeat not in results)
    if not pending:
        return [results[repeat] for repeat in range(n_repeats)]
    if results:
        description += f" (resumed after {len(results):,})"
    for repeat, result in track(_work(task, pending), total=len(pending), description=description):
        results[repeat] = result
        if kept:
            kept.write(repeat, result)
    return [results[repeat] for repeat in range(n_repeats)]


def start_workers() -> None:
    """Have local workers start and import in the background, while this process goes on."""
    global _workers_last_used
    if _on_cluster() or (n_workers := effective_n_jobs(None)) == 1:
        return
    needed = ("helpers.models", "helpers.evaluation.evaluator")
    modules = [name for name in sys.modules if name.startswith(needed)]
    started = _locally()(delayed(_import_all)(modules) for _ in range(n_workers))
    threading.Thread(target=list, args=(started,), daemon=True).start()
    _workers_last_used = time.monotonic()


def _import_all(modules: list[str]) -> None:
    for name in modules:
        import_module(name)


def _locally() -> Parallel:
    # A backend serves one call at a time, and its copies share their workers. These share the
    # files of a parcel, mapped copy-on-write.
    backend = copy(get_active_backend()[0])
    return Parallel(
        effective_n_jobs(None),
        backend,
        "generator_unordered",
        max_nbytes=SHARED_BYTES,
        mmap_mode="c",
    )


def _work(task: Callable[[int], Outcome], pending: deque[int]) -> Iterator[tuple[int, Outcome]]:
    """Repeats as they finish: here at first, and on workers once those would save time."""
    durations: list[float] = []
    while pending and not _workers_pay(len(pending), durations):
        repeat, started = pending.popleft(), time.perf_counter()
        result = _run_one(task, repeat)
        durations.append(time.perf_counter() - started)
        yield repeat, result
    if pending:
        yield from _on_workers(task, pending)


def _run_one(task: Callable[[int], Outcome], repeat: int) -> Outcome:
    token = _inside_repeat.set(True)
    try:
        return task(repeat)
    finally:
        _inside_repeat.reset(token)


def _workers_pay(n_pending: int, durations: list[float]) -> bool:
    if _on_cluster():
        return True
    n_workers = min(effective_n_jobs(None), n_pending)
    if n_workers == 1:
        return False
    if time.monotonic() - _workers_last_used < IDLE_SECONDS:
        return True
    # The first repeat also loads the kernels, so alone it proves little unless it is long.
    if len(durations) < 2 and sum(durations) <= START_UP_SECONDS:
        return False
    return durations[-1] * n_pending * (1 - 1 / n_workers) > START_UP_SECONDS


def _on_cluster() -> bool:
    return hasattr(get_active_backend()[0], "client")


def _on_workers(
    task: Callable[[int], Outcome], pending: deque[int]
) -> Iterator[tuple[int, Outcome]]:
    global _workers_last_used
    key, parcel = uuid.uuid4().hex, pack(partial(_run_one, task))
    if _on_cluster():
        # All repeats are queued at once, so that workers which join later find work.
        sent = _sent_to_cluster(parcel)
        parallel = Parallel(return_as="generator_unordered", pre_dispatch="all", batch_size=1)
    else:
        sent, parallel = parcel, _locally()
    yield from parallel(delayed(run_packed)(key, sent, repeat) for repeat in pending)
    _workers_last_used = time.monotonic()


def _sent_to_cluster(parcel: Parcel) -> object:
    """Give the parcel to the scheduler. Scattered to the workers, it would be lost with them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return get_active_backend()[0].client.submit(list, parcel, pure=False)
