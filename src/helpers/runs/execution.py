"""Executing one notebook with papermill."""

import ast
import logging
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from helpers.errors import InputError
from helpers.runs.parameters import assignments

KERNEL_START_SECONDS = 300
_WIDGET = "application/vnd.jupyter.widget-view+json"
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class NotebookError(RuntimeError):
    """A notebook stopped for a reason other than bad input."""


def read_notebook(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def default_parameters(notebook: NotebookNode) -> dict[str, Any]:
    """The values in the notebook's parameters cell."""
    return {
        name: ast.literal_eval(value)
        for cell in notebook.cells
        if "parameters" in cell.metadata.get("tags", [])
        for name, value in assignments(cell.source).items()
    }


def execute(
    notebook: NotebookNode,
    parameters: Mapping[str, Any],
    environment: Mapping[str, str],
    on_section: Callable[[str], None],
) -> NotebookNode:
    """Run a notebook on this Python, with `environment` added to the kernel's variables."""

    def announce(cell: NotebookNode, cell_index: int) -> None:
        if cell.cell_type == "markdown":
            for heading in re.findall(r"^## +(.+)", cell.source, re.MULTILINE):
                on_section(heading)

    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # what it logs, it also raises
    with _kernel_manager(environment) as manager:
        try:
            executed = papermill.execute_notebook(
                notebook,
                None,
                dict(parameters),
                kernel_name="python3",
                progress_bar=False,
                start_timeout=KERNEL_START_SECONDS,
                kernel_manager_class=manager,
                on_cell_start=announce,
                store_widget_state=False,
                # Progress bars go to the kernel's own standard error, which is the user's.
                # Its own logs are kept out, as shutting down can show there as an error.
                extra_arguments=[
                    "--IPKernelApp.capture_fd_output=False",
                    "--IPKernelApp.log_level=CRITICAL",
                    "--IPKernelApp.exec_lines=__import__('logging').getLogger('asyncio').setLevel(50)",
                ],
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise NotebookError(_TERMINAL_COLOUR.sub("", "\n".join(error.traceback))) from None
        except DeadKernelError:
            raise NotebookError(
                "The notebook's process died, most often for lack of memory. Try fewer --jobs."
            ) from None
    # A widget is nothing without its kernel; readers get its plain text instead.
    for cell in executed.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(_WIDGET, None)
    return executed


@contextmanager
def _kernel_manager(environment: Mapping[str, str]) -> Iterator[type[AsyncKernelManager]]:
    """A class that starts a kernel on this Python. An interruption ends that kernel."""
    kernels: list[subprocess.Popen] = []
    interrupted = threading.Event()

    class Manager(AsyncKernelManager):
        def __init__(self, **settings: Any) -> None:
            # A kernel that the user installed as "python3" may belong to another environment.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **settings)
            if os.name == "posix":
                # No port for two runs to race for, or for other users to listen on.
                self.transport, self.ip = "ipc", str(Path(sockets, "kernel"))

        async def start_kernel(self, **settings: Any) -> None:  # type: ignore[override]
            # joblib would warn of each file that it clears up after the kernel.
            quiet = {"PYTHONWARNINGS": f"{os.getenv('PYTHONWARNINGS', '')},ignore:resource_tracker"}
            await super().start_kernel(env={**os.environ, **quiet, **environment}, **settings)
            kernels.append(self.provisioner.process)  # type: ignore[union-attr]

        async def shutdown_kernel(self, **_: Any) -> None:  # type: ignore[override]
            # Asked politely, it waits seconds for joblib's tracker, which is waiting for it.
            kernels[0].terminate()
            kernels[0].wait()

    def interrupt(*_: object) -> None:
        # Raised inside papermill's event loop, the interruption would strand its tasks, noisily.
        interrupted.set()
        if not kernels:
            raise KeyboardInterrupt
        kernels[0].terminate()

    with tempfile.TemporaryDirectory() as sockets, ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield Manager
        finally:
            if interrupted.is_set():
                raise KeyboardInterrupt
