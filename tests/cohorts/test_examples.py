"""Each study's simulated cohort, written out and read back through both of its cohort files."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from helpers import studies
from helpers.cohorts.cohort_file import read_cohort
from helpers.cohorts.public import read_manifest
from helpers.cohorts.write_out import write_cohort

EXAMPLES = Path(__file__).parents[2] / "examples"
PAPERS = ["hgsc", "oracle", "endometrial", "luad", "ihc"]


def as_undeclared(cohort):
    """The cohort with the types that a cohort file gives when it declares none."""

    def floats(table):
        return table.astype(dict.fromkeys(table.select_dtypes(["integer", "bool"]), float))

    text = dict.fromkeys(cohort.clinical.select_dtypes(object), "category")
    return replace(
        cohort,
        clinical=floats(cohort.clinical).astype(text),
        tables={name: floats(table) for name, table in cohort.tables.items()},
        layers={
            name: layer
            if layer.features is None
            else replace(layer, features=floats(layer.features))
            for name, layer in cohort.layers.items()
        },
        validation={name: as_undeclared(other) for name, other in cohort.validation.items()},
    )


@pytest.mark.parametrize("name", PAPERS)
def test_the_written_file_and_the_example_give_the_simulated_cohort(
    name, tmp_path, assert_same_cohort
):
    study = studies.load(name)
    simulated = study.simulate(study.parameters())
    written = read_cohort(write_cohort(simulated, tmp_path, study.roles), study.roles)
    assert_same_cohort(written, simulated)
    example = read_cohort(shutil.copy(EXAMPLES / f"{name}.yml", tmp_path), study.roles)
    assert_same_cohort(example, as_undeclared(simulated))
    assert written.kind == example.kind == "simulated"


@pytest.mark.public
@pytest.mark.parametrize("name", PAPERS)
def test_a_public_cohort_is_built_from_no_more_than_can_be_fetched(name, public_data, tmp_path):
    for path, entry in read_manifest().files.items():
        if entry.inputs and name in entry.studies:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).symlink_to(public_data / path)
    study = studies.load(name)
    assert study.public(study.parameters(data=tmp_path)).n_patients > 100
