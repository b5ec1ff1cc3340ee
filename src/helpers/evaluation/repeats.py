"""The one place where repeats are handed to workers."""

from collections.abc import Callable
from typing import TypeVar

from joblib import Parallel, delayed

from helpers.progress import track

Outcome = TypeVar("Outcome")


def run_repeats(task: Callable[[int], Outcome], n_repeats: int, description: str) -> list[Outcome]:
    """`task(0)`, `task(1)`, ... in order, on the workers of joblib's `parallel_config`.

    A task draws its random numbers from its repeat alone, so workers change nothing.
    """
    finished = Parallel(return_as="generator")(delayed(task)(i) for i in range(n_repeats))
    return list(track(finished, total=n_repeats, description=description))
