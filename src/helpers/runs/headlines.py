"""Finding the five studies' metrics, for the summary."""

import json
from pathlib import Path

from helpers.errors import InputError
from helpers.runs import places
from helpers.runs.regression import Record
from helpers.studies.summary.headlines import PAPERS, Headline


def recorded_headlines() -> list[Headline]:
    """The public cohorts in the `paper` profile, as recorded with this release."""
    records = {study: Record.read(places.record_path(study, "public", "paper")) for study in PAPERS}
    return [Headline(study, record.data, record.metrics) for study, record in records.items()]


def headlines_in(out: Path, cohort: str) -> list[Headline]:
    """The studies that have been run on this cohort into the folder `out`."""
    label = places.cohort_label(cohort)
    folders = {study: places.Destination(out, study, label).tables for study in PAPERS}
    headlines = [
        Headline(
            study,
            json.loads((folder / "run.json").read_bytes())["data"],
            json.loads((folder / "metrics.json").read_bytes()),
        )
        for study, folder in folders.items()
        if folder.is_dir()
    ]
    if not headlines:
        raise InputError(f"{out} holds no run on the cohort {label!r}. Run a study first.")
    return headlines
