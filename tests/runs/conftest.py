import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def toy():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(HERE)
        return importlib.import_module("toy_study")


@pytest.fixture(scope="session")
def launch(toy, tmp_path_factory):
    """Starts `compendium run luad ...` on the toy study, in the given folder."""
    home = tmp_path_factory.mktemp("toy")
    toy.write_notebook(home)

    def launch(folder, *arguments):
        return subprocess.Popen(
            [sys.executable, toy.__file__, "run", "luad", "--jobs", "1", *arguments],
            cwd=folder,
            env=os.environ | {"TOY_HOME": str(home)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    launch.home = home
    return launch
