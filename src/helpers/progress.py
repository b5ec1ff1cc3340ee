"""Progress bars that suit the terminal, JupyterLab and a notebook run in batch."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

# Set for a kernel run in batch: "terminal" draws past the notebook, "off" draws nothing.
PROGRESS_VARIABLE = "COMPENDIUM_PROGRESS"
LOG_INTERVAL_SECONDS = 30


def track(iterable: Iterable[Item], *, total: int, description: str) -> Iterator[Item]:
    """Yield the items, showing a bar that disappears when they end."""
    mode = os.environ.get(PROGRESS_VARIABLE)
    if mode == "off":
        yield from iterable
    elif mode == "terminal":
        from tqdm import tqdm

        # The kernel's sys.stderr leads to the notebook; the process's own leads to the user.
        stream = sys.__stderr__
        interval = 0.1 if stream and stream.isatty() else LOG_INTERVAL_SECONDS
        yield from tqdm(
            iterable,
            desc=description,
            total=total,
            leave=False,
            file=stream,
            delay=interval,
            mininterval=interval,
            maxinterval=LOG_INTERVAL_SECONDS,
            dynamic_ncols=True,
        )
    else:
        from tqdm.auto import tqdm as automatic_bar

        yield from automatic_bar(iterable, desc=description, total=total, leave=False)
