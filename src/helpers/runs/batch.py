"""`compendium run`: notebooks executed in turn, each published with its page in the report."""

import json
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nbformat import NotebookNode

from helpers import studies
from helpers.cohorts.cohort import Cohort
from helpers.errors import InputError
from helpers.progress import PROGRESS_VARIABLE
from helpers.runs import execution, places, publishing, site
from helpers.runs.parameters import validate
from helpers.runs.regression import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE, Drift, Record
from helpers.studies.base import Parameters

Mode = Literal["run", "check", "record"]

#: A record is committed, so it takes only figures that show no patient's measurements.
RECORDED_FIGURES = {
    f"{name}.png"
    for name in (
        *("summary", "protocols", "optimism", "added_value", "calibration"),
        *("ranked_models", "permutation_test", "roc", "feature_sets", "marker_stability"),
    )
}
CLAIMS = "claims.csv"


@dataclass(frozen=True)
class Job:
    """A notebook whose parameters have been checked."""

    notebook: NotebookNode
    #: Every parameter, and the names of those that the user gave.
    parameters: Mapping[str, Any]
    given: tuple[str, ...]
    destination: places.Destination

    @property
    def record_path(self) -> Path:
        target = self.destination
        return places.record_path(target.study, target.cohort, self.parameters["profile"])


@dataclass(frozen=True)
class Report:
    front_page: Path
    drifted: bool


def run_notebooks(names: Sequence[str], given: Mapping[str, Any], mode: Mode = "run") -> Report:
    """Run the named notebooks, or all. Whatever can be refused is refused before the first."""
    jobs = _plan(names or _all_for(str(given.get("cohort", "simulated")), mode), given)
    if mode == "record" and not places.is_checkout():
        raise InputError("Records are kept in the repository. Run --record from a clone of it.")
    if mode == "check":
        for job in jobs:
            Record.read(job.record_path).require_parameters(job.parameters, job.record_path)
    drifted = [_run(job, mode) for job in jobs]
    return Report(jobs[-1].destination.front_page, any(drifted))


def simulated_cohort(name: str, given: Mapping[str, Any]) -> Cohort:
    """The patients that the study's notebook would simulate with these parameters."""
    return studies.load(name).simulate(_parameterised(name, given)[1])


def _all_for(cohort: str, mode: Mode) -> list[str]:
    if cohort not in places.BUILT_IN_COHORTS:
        raise InputError(
            f"Name the study to run on the cohort file {cohort!r}, or give --cohort simulated "
            "or --cohort public."
        )
    # The own-cohort example needs no public data, and the summary has only others' metrics.
    left_out = {"own": cohort == "public", "summary": mode != "run"}
    return [name for name in studies.NOTEBOOKS if not left_out.get(name)]


def _plan(names: Sequence[str], given: Mapping[str, Any]) -> list[Job]:
    models = {name: studies.load(name).parameters for name in names}
    known = {field for model in models.values() for field in model.model_fields}
    jobs = []
    for name, model in models.items():
        # A parameter goes to the notebooks that have it. One that none has is refused by the first.
        own = {key: given[key] for key in given if key in model.model_fields or key not in known}
        notebook, checked = _parameterised(name, own)
        if checked.cohort not in places.BUILT_IN_COHORTS:
            places.require_cohort_file(Path(checked.cohort).expanduser())
        out = Path(checked.out).expanduser()
        publishing.require_writable(out)
        destination = places.Destination(out, name, places.cohort_label(str(checked.cohort)))
        jobs.append(Job(notebook, checked.model_dump(mode="json"), tuple(own), destination))
    return jobs


def _parameterised(name: str, given: Mapping[str, Any]) -> tuple[NotebookNode, Parameters]:
    model = studies.load(name).parameters
    notebook = execution.read_notebook(places.notebooks_folder() / studies.NOTEBOOKS[name])
    return notebook, validate(model, {**execution.default_parameters(notebook), **given}, name)


def _run(job: Job, mode: Mode) -> bool:
    """Execute and publish one notebook, and say whether it drifted."""
    target, started = job.destination, time.perf_counter()
    _tell(f"{target.study}: cohort {target.cohort}, profile {job.parameters['profile']}")
    executed, tables, figures = _execute(job)
    found = Record.of_run(json.loads(tables["run.json"]), json.loads(tables["metrics.json"]))
    record = Record.read(job.record_path) if mode == "check" else None
    if record:
        record.require_inputs(found.data, job.record_path)

    pages = site.pages(executed, target.cohort, tables, figures)
    with publishing.exclusive(target.out):
        publishing.replace_folders(
            {target.tables: tables, target.figures: figures, target.pages: pages}
        )
        site.write_front_page(target.out)
    _tell(f"  Done in {time.perf_counter() - started:.0f} s. {_headline(found.metrics)}".rstrip())

    if mode == "record":
        _record(job, found, tables, figures)
    return record is not None and _report_drift(record.drift(found.metrics), len(record.metrics))


def _execute(job: Job) -> tuple[NotebookNode, publishing.Files, publishing.Files]:
    study, cohort = job.destination.study, job.destination.cohort
    with tempfile.TemporaryDirectory() as handover:
        executed = execution.execute(
            job.notebook,
            {name: job.parameters[name] for name in job.given},
            {
                places.ROOT_VARIABLE: str(Path.cwd()),
                places.HANDOVER_VARIABLE: handover,
                PROGRESS_VARIABLE: "terminal",
            },
            on_section=lambda heading: _tell(f"  {heading}"),
        )
        left = places.Destination(Path(handover), study, cohort)
        if not left.tables.exists():
            raise execution.NotebookError(f"The {study} notebook never called run.finish().")
        return executed, publishing.read_folder(left.tables), publishing.read_folder(left.figures)


def _record(job: Job, found: Record, tables: publishing.Files, figures: publishing.Files) -> None:
    found.write(job.record_path)
    _tell(f"  Recorded in {job.record_path}")
    study, cohort = job.destination.study, job.destination.cohort
    if study == "summary" or (cohort, job.parameters["profile"]) == ("public", "paper"):
        for name in RECORDED_FIGURES & figures.keys():
            publishing.replace_file(places.recorded_figures_folder() / study / name, figures[name])
        if CLAIMS in tables:
            publishing.replace_file(job.record_path.with_name(CLAIMS), tables[CLAIMS])


def _report_drift(drift: Sequence[Drift], n_recorded: int) -> bool:
    tolerance = f"relative tolerance {RELATIVE_TOLERANCE:g}, absolute {ABSOLUTE_TOLERANCE:g}"
    if drift:
        _tell("\n    ".join([f"  Drift from the record ({tolerance}):", *map(str, drift)]))
    else:
        _tell(f"  All {n_recorded} metrics match the record ({tolerance}).")
    return bool(drift)


def _headline(metrics: Mapping[str, Any]) -> str:
    metric, scores = site.headline(metrics)
    listed = ", ".join(
        f"{site.PROTOCOLS[key].lower()} {score:.3f}" for key, score in scores.items()
    )
    return f"{metric}: {listed}." if scores else ""


def _tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
