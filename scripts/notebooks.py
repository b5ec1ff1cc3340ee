"""Refresh the notebooks' stored outputs, or check them with strict nbval.

    python scripts/notebooks.py refresh|check [STUDY ...]

Either way the results go to a temporary folder, so that no real run is replaced.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from helpers.progress import PROGRESS_VARIABLE
from helpers.runs import execution, places
from helpers.studies import NOTEBOOKS

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def refresh(path: Path, environment: dict[str, str]) -> None:
    print(path.name, flush=True)
    notebook = execution.execute(execution.read_notebook(path), {}, environment, lambda _: None)
    # Timings and versions would change the file at every refresh.
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                sys.exit(f"{path.name} was not saved, because a cell warns:\n{output.text}")
    nbformat.write(notebook, path)


def check(paths: list[Path], environment: dict[str, str]) -> int:
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", *map(str, paths)]
    return subprocess.run(command, env=os.environ | environment, check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["refresh", "check"])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help="all, if none is named")
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(NOTEBOOKS):
        parser.error(f"no study {min(unknown)!r}: choose from {', '.join(NOTEBOOKS)}")
    paths = [places.notebooks_folder() / NOTEBOOKS[name] for name in arguments.studies or NOTEBOOKS]
    with tempfile.TemporaryDirectory() as scratch:
        environment = {places.ROOT_VARIABLE: scratch, PROGRESS_VARIABLE: "off"}
        if arguments.action == "check":
            return check(paths, environment)
        for path in paths:
            refresh(path, environment)
    return 0


if __name__ == "__main__":
    sys.exit(main())
