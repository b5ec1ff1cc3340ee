"""Who does the repeats: this process, local workers or a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from concurrent.futures import Executor
from contextlib import ExitStack, suppress

import joblib
import psutil
import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which can be limited once loaded)
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from helpers.errors import InputError

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 120


def engage(jobs: int | None, scheduler: str | None) -> ExitStack:
    """Set joblib's backend until the result is closed.

    Every process has one thread: repeats fill the cores, and sums add up in the same order
    whatever the number of workers.
    """
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        # loky replaces a worker that has grown by 300 MB, as one fit can make it. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        if scheduler:
            _connect(scheduler, stack)
            stack.enter_context(joblib.parallel_config(_dask_backend(), n_jobs=-1))
        else:
            stack.enter_context(
                joblib.parallel_config(
                    "loky",
                    n_jobs=jobs or -1,
                    inner_max_num_threads=1,
                    initializer=_end_with,
                    initargs=(os.getpid(),),
                )
            )
        return stack.pop_all()


def assistant() -> Executor:
    """One more process, for light work that the notebook need not wait for."""
    return ProcessPoolExecutor(1, initializer=_assist, initargs=(os.getpid(),))


def _assist(pid: int) -> None:
    # Interrupting a cell signals all of the kernel's processes, and earlier cells' work must last.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with(pid)


def _end_with(pid: int) -> None:
    """In a worker: the workers of a killed run would stay, and keep its data in shared memory."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _connect(scheduler: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it with `pip install distributed`."
        ) from None
    try:
        client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). "
            "Give the address that `dask scheduler` printed."
        ) from None
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The scheduler at {scheduler!r} got no worker in {WORKER_WAIT_SECONDS} s. "
            "Start one with `dask worker`, or wait for yours to leave the queue."
        ) from None


def _dask_backend() -> joblib.ParallelBackendBase:
    from joblib._dask import DaskDistributedBackend

    class Remote(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            # Told of a single worker, joblib would do all the work in this process instead.
            return max(2, super().effective_n_jobs(n_jobs))

    return Remote(wait_for_workers_timeout=WORKER_WAIT_SECONDS)
