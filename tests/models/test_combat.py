import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.cohorts.simulation import patient_ids
from helpers.errors import InputError
from helpers.models.combat import Calibration, Harmonise, combat
from helpers.models.fitting import fit
from helpers.models.recipe import clinical, join, layer

SVA = json.loads((Path(__file__).parents[1] / "r" / "combat.json").read_text())
BATCH, COVARIATES = np.array(SVA["batch"]), np.array(SVA["covariates"])
VALUES = np.array(SVA["cases"]["plain"]["values"])


@pytest.mark.parametrize("name", SVA["cases"])
def test_equals_sva(name):
    case = SVA["cases"][name]
    values = np.array(case["values"], dtype=float)
    covariates = COVARIATES if case["protect"] else None
    fitted = combat(values, BATCH, reference=case["reference"], covariates=covariates)
    adjusted = fitted.transform(values, BATCH, covariates)
    np.testing.assert_allclose(adjusted, np.array(case["adjusted"], dtype=float), rtol=0, atol=1e-8)
    assert list(fitted.passed_over) == ([1] if name == "constant_in_a_batch" else [])


def test_one_sample_is_adjusted_as_it_is_among_others():
    fitted = combat(VALUES, BATCH, covariates=COVARIATES)
    alone = fitted.transform(VALUES[4:5], BATCH[4:5], COVARIATES[4:5])
    np.testing.assert_allclose(alone, fitted.transform(VALUES, BATCH, COVARIATES)[4:5])


def test_features_that_all_spread_alike_stay_finite():
    twins = VALUES[:, [0, 0]]
    assert np.isfinite(combat(twins, BATCH).transform(twins, BATCH)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: combat(VALUES, ["lone", *BATCH[1:]]), "'lone' has one sample"),
        (lambda: combat(VALUES, [None, *BATCH[1:]]), "no batch"),
        (lambda: combat(VALUES, BATCH, reference="z"), "no batch 'z'"),
        (lambda: combat(VALUES, BATCH, covariates=BATCH == "a"), "confounded"),
        (lambda: combat(VALUES[:, :1], BATCH), "at least two"),
        (lambda: combat(VALUES, BATCH).transform(VALUES[:1], ["d"]), "'d' was never calibrated"),
        (lambda: combat(VALUES, BATCH, covariates=COVARIATES).transform(VALUES, BATCH), "2 cov"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def harmonised(values, calibration, estimable=()):
    """Batch "a" is learned from, and all patients are adjusted."""
    patients = patient_ids(len(values))
    cohort = Cohort(
        name="test",
        kind="simulated",
        source="",
        outcome=Binary(np.arange(len(values)) % 2 == 0),
        clinical=pd.DataFrame({"batch": BATCH}, patients),
        flow=PatientFlow("all", len(values)),
        layers={"serum": Layer(pd.DataFrame(values, patients), "continuous")},
    )
    recipe = join(layer("serum"), clinical("batch")).then(Harmonise(calibration, estimable))
    return fit(recipe, cohort, seed=0, train=np.flatnonzero(BATCH == "a")).output.values


CALIBRATION = Calibration(pd.DataFrame(VALUES).add_prefix("serum:"), pd.Series(BATCH))


def test_a_new_batch_is_brought_to_the_training_patients():
    expected = combat(VALUES, BATCH, reference="a").transform(VALUES, BATCH)
    adjusted = harmonised(VALUES, CALIBRATION)
    np.testing.assert_allclose(adjusted, expected)
    np.testing.assert_array_equal(adjusted[BATCH == "a"], VALUES[BATCH == "a"])


def test_a_scored_patient_changes_nobody_else():
    changed, patient = VALUES.copy(), np.flatnonzero(BATCH == "b")[0]
    changed[patient] += 50
    moved = (harmonised(changed, CALIBRATION) != harmonised(VALUES, CALIBRATION)).any(axis=1)
    assert list(np.flatnonzero(moved)) == [patient]


def test_a_batch_without_calibration_is_refused():
    with pytest.raises(InputError, match="'b', 'c' was never calibrated"):
        harmonised(VALUES, None)


def test_a_batch_that_one_training_set_happens_to_lack_is_left_as_it_is():
    np.testing.assert_array_equal(harmonised(VALUES, None, ("a", "b", "c")), VALUES)
