"""Timing Python and R on the same arrays, on one thread each."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
HEADER = (
    "| Task | Patients × features | R, ms | Ours, ms | Speed-up | Target | Agreement | Result |\n"
    "|---|---|--:|--:|--:|--:|---|---|"
)


@dataclass(frozen=True)
class Outcome:
    task: str
    inputs: str
    r_seconds: float
    seconds: float
    target: float
    agreement: str
    agrees: bool

    @property
    def passed(self) -> bool:
        return self.agrees and self.r_seconds >= self.target * self.seconds

    def __str__(self) -> str:
        return (
            f"| {self.task} | {self.inputs} | {1e3 * self.r_seconds:,.0f} "
            f"| {1e3 * self.seconds:,.1f} | {self.r_seconds / self.seconds:.1f}× "
            f"| {self.target:g}× | {self.agreement} | {'met' if self.passed else 'MISSED'} |"
        )


def report(outcomes: Iterable[Outcome]) -> int:
    """Print each race as it ends. The exit status is 1 if one disagrees or misses its target."""
    print(HEADER)
    missed = False
    for outcome in outcomes:
        print(outcome, flush=True)
        missed |= not outcome.passed
    return int(missed)


def run_r(rscript: str, script: Path, task: str, **arrays: ArrayLike) -> dict[str, Any]:
    """Call the function `task` of an R script with these numbers, and return the list it returns.

    The script can use `timed()` from racing.R. The task "versions" is always there.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        numbers = {key: np.array(values, dtype=float, ndmin=1) for key, values in arrays.items()}
        for key, values in numbers.items():
            (folder / key).write_bytes(values.tobytes(order="F"))
        shapes = {key: values.shape for key, values in numbers.items()}
        (folder / "shapes.json").write_text(json.dumps(shapes))
        command = [rscript, Path(__file__).with_suffix(".R"), script, task, folder]
        subprocess.run(command, check=True, env=os.environ | _ONE_THREAD)
        return json.loads((folder / "answer.json").read_text())


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median processor time of `work()` after one run to warm up, as `timed()` measures R."""
    seconds = []
    with threadpool_limits(1):
        work()
        for _ in range(repeats):
            # Not the process's time: BLAS's other threads go on spinning after earlier work.
            start = time.thread_time()
            work()
            seconds.append(time.thread_time() - start)
    return statistics.median(seconds)
