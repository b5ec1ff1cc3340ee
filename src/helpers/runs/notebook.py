"""What a notebook calls to check its parameters, and to show and keep its results."""

import json
import math
import os
import re
import time
from collections.abc import Mapping
from concurrent.futures import Future
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers import studies
from helpers.cohorts.cohort import Cohort
from helpers.evaluation.checkpoints import Checkpoints
from helpers.evaluation.duplicates import without_duplicates
from helpers.evaluation.repeats import start_workers
from helpers.report.safe_csv import to_csv
from helpers.report.theme import use_theme
from helpers.runs import places, provenance, publishing, shown, workers
from helpers.runs.parameters import given_in_notebook, validate
from helpers.runs.printing import png_and_pdf
from helpers.studies.base import Study

if TYPE_CHECKING:
    from helpers.models.frozen import FrozenModel

Metric = float | int | str | bool | None

_RUN_IN_NAMESPACE = "_compendium_run"


def start(study: str | Study, namespace: dict[str, Any]) -> "Run":
    """Begin a run from the cell after the parameters cell: `run = start("luad", globals())`."""
    study = studies.load(study) if isinstance(study, str) else study
    earlier = namespace.get(_RUN_IN_NAMESPACE)
    given = given_in_notebook(study.parameters, namespace, earlier.given if earlier else {})
    if earlier:
        earlier.close()
    namespace[_RUN_IN_NAMESPACE] = run = Run(study, given)
    return run


class Run:
    """One execution of a notebook. Its results stay in memory until `finish` publishes them all."""

    def __init__(self, study: Study, given: Mapping[str, Any]) -> None:
        self.study = study
        self.given = given
        checked = validate(study.parameters, given, study.name)
        self._as_given = checked.model_dump(mode="json")
        #: The validated parameters, with `data` and `out` resolved.
        self.parameters: Any = checked.model_copy(
            update={"data": self.path(checked.data), "out": self.path(checked.out)}
        )
        self.destination = places.Destination(
            self.parameters.out, study.name, places.cohort_label(str(checked.cohort))
        )
        publishing.require_writable(self.destination.out)
        self.cohort: Cohort | None = None
        self.metrics: dict[str, Metric] = {}
        self._files: dict[str, bytes] = {}
        self._figures: dict[str, bytes] = {}
        self._pdfs: dict[str, Future[bytes]] = {}
        self._captions: dict[str, str] = {}
        self._data: dict[str, Any] = {}
        self._started, self._clock = datetime.now(UTC), time.perf_counter()
        use_theme()
        self._resources = workers.engage(checked.jobs, checked.scheduler)
        self._printer = self._resources.enter_context(workers.assistant())
        self._checkpoints = self._resources.enter_context(Checkpoints(self.destination.checkpoints))

    @staticmethod
    def path(given: str | Path) -> Path:
        """A path from a parameter. A relative one starts from the project's folder."""
        return places.project_folder() / Path(given).expanduser()

    @property
    def is_simulated(self) -> bool:
        return self.cohort is not None and self.cohort.kind == "simulated"

    def load_cohort(self) -> Cohort:
        """The patients that the `cohort` parameter names: simulated, public or a cohort file.

        A patient who is there under two ids is kept once.
        """
        cohort = without_duplicates(self._read(str(self.parameters.cohort)))
        if self.study.needs_workers:
            start_workers()
        return self.use_cohort(cohort)

    def _read(self, choice: str) -> Cohort:
        if choice == "simulated":
            return self.study.simulate(self.parameters)
        if choice == "public":
            return self.study.public(self.parameters)
        places.require_cohort_file(path := self.path(choice))
        if self.study.read:
            return self.study.read(path, self.parameters)
        from helpers.cohorts.cohort_file import read_cohort

        return read_cohort(path, self.study.roles)

    def use_cohort(self, cohort: Cohort) -> Cohort:
        """Make these the run's patients: their counts, checksums and kind go with its results."""
        told = self.cohort.all_notes if self.cohort else []
        self.cohort = cohort
        self._data = provenance.describe_data(
            cohort, str(self.parameters.cohort), self.destination.out
        )
        publishing.require_same_cohort(self.destination.tables, self._data)
        self.record({"n_patients": cohort.n_patients, "n_events": cohort.outcome.n_events})
        if notes := "".join(f"\n- {shown.literal(n)}" for n in cohort.all_notes if n not in told):
            self.say(f"In reading this cohort:\n{notes}")
        return cohort

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure and keep it as PNG and PDF. The caption is plain text."""
        if self.is_simulated:
            # Above the canvas, where it can cover nothing; the tight box takes it in.
            figure.text(1, 1, "Simulated data", ha="right", va="bottom", size=8, color="0.35")
        plt.close(figure)
        png, self._pdfs[_file_name(f"{name}.pdf")] = png_and_pdf(figure, self._printer)
        self._figures[f"{name}.png"] = png
        caption = self._captions[f"{name}.png"] = self._labelled(caption)
        shown.show_figure(png, figure.get_figwidth(), caption)

    def table(
        self,
        name: str,
        table: pd.DataFrame | pd.Series,
        caption: str,
        *,
        digits: int = 3,
        rows: int = 60,
        from_paper: bool = False,
    ) -> None:
        """Keep a table in full as CSV, and show its first `rows` rounded to `digits` decimals.

        With `rows=0` nothing is shown, which suits a table of patients. An index that has no name
        and only numbers the rows is left out. The caption is plain text. A table `from_paper`
        holds the paper's own facts, and so is never labelled simulated.
        """
        table = pd.DataFrame(table)
        index = table.index.name is not None or not pd.api.types.is_integer_dtype(table.index)
        kept = table
        if self.is_simulated and not from_paper:
            kept, caption = table.assign(cohort_kind="simulated"), self._labelled(caption)
        self.attach(f"{name}.csv", to_csv(kept, index=index))
        self._captions[f"{name}.csv"] = caption
        if len(table) > rows:
            caption += f" The first {rows} of {len(table):,} rows; {name}.csv has them all."
        if rows:
            shown.show_table(table.head(rows), caption, digits=digits, index=index)

    def say(self, markdown: str) -> None:
        """Show sentences made from results. Pass users' own text through `literal` first."""
        shown.show_markdown(markdown)

    def record(self, metrics: Mapping[str, Any]) -> None:
        """Add to metrics.json: dotted keys, each with one number, truth value or piece of text."""
        self.metrics.update({key: _metric(key, value) for key, value in metrics.items()})

    def export(self, model: "FrozenModel") -> None:
        """Keep the model as model.json, for `compendium score`, and as a calculator page."""
        from helpers.report.calculator import calculator_page

        self.attach("model.json", model.to_json())
        self.attach("calculator.html", calculator_page(model))

    def attach(self, name: str, text: str) -> None:
        """Keep a text file, such as a checklist, beside the metrics."""
        self._files[_file_name(name)] = text.encode()

    def finish(self) -> None:
        """Publish everything kept so far, in place of the last run on this study and cohort."""
        files = self._files | {
            "metrics.json": _json(dict(sorted(self.metrics.items()))),
            "run.json": _json(self._describe()),
        }
        figures = self._figures | {name: pdf.result() for name, pdf in self._pdfs.items()}
        target = self.destination
        if handover := os.environ.get(places.HANDOVER_VARIABLE):
            target = places.Destination(Path(handover), target.study, target.cohort)
        with publishing.exclusive(target.out):
            publishing.replace_folders({target.tables: files, target.figures: figures})
        self._checkpoints.clear()
        where = shown.literal(f"{target.study}/{target.cohort}")
        self.say(
            f"Metrics and tables are in data/processed/{where}, and figures in "
            f"figures/{where}, under the `out` folder."
        )

    def close(self) -> None:
        """Let go of the workers, and restore joblib's and BLAS's settings."""
        self._resources.close()

    def _labelled(self, caption: str) -> str:
        needed = self.is_simulated and "simulated" not in caption.casefold()
        return f"{caption.rstrip('.')}. Simulated data." if needed else caption

    def _describe(self) -> dict[str, Any]:
        return {
            "study": self.study.name,
            "title": self.study.title,
            "parameters": self._as_given,
            "seed": self.parameters.seed,
            "data": self._data,
            "captions": self._captions,
            "versions": provenance.versions(),
            "timings": {
                "started": self._started.isoformat(timespec="seconds"),
                "seconds": round(time.perf_counter() - self._clock, 1),
            },
        }


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+ -]*", name):
        raise ValueError(f"{name!r} is no file name: use letters, digits, '_', '-' and '.'.")
    return name


def _metric(key: str, value: object) -> Metric:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no NaN
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(f"Metric {key!r} is a {type(value).__name__}, not a single value.")


def _json(content: Mapping[str, Any]) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()
