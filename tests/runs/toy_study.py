"""A study small enough to run many times. As a script, it is `compendium` with this as "luad"."""

import os
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd

from helpers import cli, studies
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary
from helpers.errors import InputError
from helpers.runs import places
from helpers.studies.base import Parameters, Study


class ToyParameters(Parameters):
    repeats: int = 3
    shuffle: bool = True
    label: str = "toy"
    sizes: tuple[int, ...] = ()


def simulate(parameters):
    event = np.arange(10) < 4
    return Cohort(
        name="Toy",
        kind="simulated",
        source="Made up.",
        outcome=Binary(event),
        clinical=pd.DataFrame(index=[f"p{i}" for i in range(10)]),
        flow=PatientFlow("All", 10),
    )


def public(parameters):
    raise InputError("toy.csv has no column 'age'. Add it.")


def draw(seed, repeat):
    """Notes each call, and waits at the third while the file `hold` exists."""
    with Path("calls").open("a") as calls:
        calls.write(f"{repeat}\n")
    while repeat == 2 and Path("hold").exists():
        time.sleep(0.05)
    return np.random.default_rng([seed, repeat]).random()


STUDY = Study(
    name="luad",
    title="A toy <study>",
    citation="",
    parameters=ToyParameters,
    simulate=simulate,
    public=public,
    needs_workers=False,
)
CELLS = [
    'cohort = "simulated"\nprofile = "quick"\nseed = 1\nrepeats = 4\nshuffle = True\nlabel = "toy"',
    f"import sys\nsys.path.append({str(Path(__file__).parent)!r})\n"
    "from toy_study import STUDY, draw\nfrom helpers.runs import literal, start\n"
    "run = start(STUDY, globals())",
    "cohort = run.load_cohort()",
    "from functools import partial\nfrom helpers.evaluation.repeats import run_repeats\n"
    "draws = run_repeats(partial(draw, run.parameters.seed), run.parameters.repeats, 'Draws')\n"
    "run.record({'leak_free.auc': sum(draws) / len(draws), 'label': run.parameters.label})",
    "import pandas as pd\nfrom helpers.report.theme import new_figure\n"
    "figure, axes = new_figure(3, 2)\naxes.plot(draws)\nrun.figure('draws', figure, 'Draws.')\n"
    "run.table('draws', pd.DataFrame({run.parameters.label: draws}), run.parameters.label)\n"
    "run.say(f'The label is {literal(run.parameters.label)}.')",
    "assert run.parameters.label != 'fail', 'as asked'",
    "run.finish()",
]


def write_notebook(folder):
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    cells[0].metadata.tags = ["parameters"]
    heading = nbformat.v4.new_markdown_cell("# Toy\n## Draws\n[Docs](../docs/running.md)")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=[heading, *cells], metadata={"kernelspec": kernel})
    path = folder / studies.NOTEBOOKS["luad"]
    nbformat.write(notebook, path)
    return path


if __name__ == "__main__":
    home = Path(os.environ["TOY_HOME"])
    studies.load = lambda name: STUDY
    places.notebooks_folder = lambda: home
    places.records_folder = lambda: home / "expected"
    sys.exit(cli.main())
