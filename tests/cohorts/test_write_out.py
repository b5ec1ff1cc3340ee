import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.cohort_file import read_cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes, CompetingRisks, Survival
from helpers.cohorts.write_out import write_cohort
from helpers.errors import InputError

TIME = np.array([1 / 3, 2e-7, 1234.5678901234, 9.0])
OUTCOMES = [
    Binary(np.array([True, False, False, True]), "response", "resistant", "sensitive"),
    Classes(np.array([2, 0, 1, 0]), ("serous", "clear cell", "mucinous", "never seen")),
    Survival(TIME, np.array([True, False, True, False]), "relapse", "months"),
    CompetingRisks.of(TIME, np.array([2, 0, 1, 1]), ("relapse", "death"), name="efs", unit="days"),
]


def make(outcome, ids, **more):
    rng = np.random.default_rng(0)
    patients = pd.Index(ids, name="patient")
    clinical = pd.DataFrame(
        {
            "time": rng.normal(size=4),
            "year": [2001, 2002, 2003, 2004],
            "smoker": [True, False, False, True],
            "stage": pd.Categorical(["II", "yes", None, "1"], ["yes", "II", "1", "unused"]),
            "seen": pd.to_datetime(["2020-02-01", None, "2021-12-31", "2019-01-02"]),
            "plate_id": [1.5, np.nan, 2, 3],
            "code": ["007", "1E5", np.nan, "3"],
        },
        patients,
    )
    return Cohort(
        name="Simulated: a test",
        kind="simulated",
        source="Drawn at random.",
        outcome=outcome,
        clinical=clinical,
        flow=PatientFlow("Drawn", 4),
        **more,
    )


def whole(outcome):
    ids, genes = ["007", "7", "1E5", "P-4"], ["B, long", "A"]
    values = pd.DataFrame([[np.pi, np.nan], [1e-300, -7.0]], ["P-4", "007"], genes)
    described = pd.DataFrame({"length": [10, 20], "symbol": ["TP53", np.nan]}, genes)
    return make(
        outcome,
        ids,
        layers={"rna/seq": Layer(values, "log2", described)},
        tables={"draws": pd.DataFrame({"patient": ["007", "007"], "day": [0.5, 30]})},
        design={"date": "seen"},
        validation={"Later years": make(outcome, ["a", "b", "c", "d"])},
    )


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_cohort_is_read_back_exactly(outcome, tmp_path, assert_same_cohort):
    cohort = whole(outcome)
    assert_same_cohort(read_cohort(write_cohort(cohort, tmp_path / "out")), cohort)


def test_text_that_a_spreadsheet_would_run_is_not_written_as_csv(tmp_path, assert_same_cohort):
    cohort = make(OUTCOMES[0], ["=1+1", "@b", "c", "d"])
    path = write_cohort(cohort, tmp_path)
    assert not list(tmp_path.glob("*.csv"))
    assert_same_cohort(read_cohort(path), cohort)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "patients.csv").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        write_cohort(whole(OUTCOMES[0]), tmp_path)
    assert (tmp_path / "patients.csv").read_text() == "mine"
