import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary
from helpers.errors import InputError
from helpers.models.fitting import fit
from helpers.models.recipe import clinical
from helpers.models.steps import ElasticNet, Impute, SensitivityCutOff, Standardise, TakeLog


def cohort_of(event=None, **columns):
    table = pd.DataFrame(columns).rename(index=str)
    event = np.arange(len(table)) % 2 == 0 if event is None else np.array(event, dtype=bool)
    flow = PatientFlow("Made up", len(table))
    return Cohort(
        name="Made up",
        kind="simulated",
        source="",
        outcome=Binary(event),
        clinical=table,
        flow=flow,
    )


def output(cohort, *steps, train=None):
    return fit(clinical(*cohort.clinical).then(*steps), cohort, seed=0, train=train).frame(cohort)


def test_imputation_uses_the_training_patients_alone():
    cohort = cohort_of(age=[40, 60, np.nan, 50, 99, np.nan], stage=[*"ABAB", "B", None])
    imputed = output(cohort, Impute(), train=np.arange(4))
    assert imputed.loc["5"].to_dict() == {"age": 50, "stage=B": 0.5}


def test_a_draw_is_for_training_patients_and_its_expectation_for_others():
    cohort = cohort_of(stage=["A", "B", "B", "B", None, None])
    imputed = output(cohort, Impute(draw=True), train=np.arange(5))["stage=B"]
    assert imputed["4"] in (0, 1)
    assert imputed["5"] == 0.75


def test_an_unused_level_is_not_the_reference():
    cohort = cohort_of(stage=pd.Categorical([*"BCBC"], categories=[*"ABCD"]))
    assert list(output(cohort, Impute())) == ["stage=C"]


def test_a_constant_column_is_standardised_to_zero():
    scaled = output(cohort_of(flat=[0.1] * 3, dose=[1.0, 2, 3]), Standardise())
    np.testing.assert_allclose(scaled, [[0, -1], [0, 0], [0, 1]], atol=1e-15)


@pytest.mark.parametrize(("sensitivity", "cut_off"), [(0.5, 2.5), (0.4, 4.5), (0.75, 0.5)])
def test_the_cut_off_gives_more_than_the_sensitivity_asked(sensitivity, cut_off):
    cohort = cohort_of([0, 1, 0, 1, 0, 1, 1], score=np.arange(7.0))
    fitted = fit(clinical("score").then(SensitivityCutOff(sensitivity)), cohort, seed=0)
    assert fitted.learned.details["cut_off"] == cut_off


def test_a_separating_marker_gets_a_finite_weight():
    cohort = cohort_of(np.arange(40) >= 20, marker=np.arange(40.0))
    weight = fit(clinical("marker").then(ElasticNet()), cohort, seed=0).coefficients().iloc[0, 0]
    assert 0 < weight < np.inf


@pytest.mark.parametrize(
    ("step", "values", "message"),
    [
        (ElasticNet(), [1, np.nan, 2, 3], "'x' has missing values"),
        (ElasticNet(), [*"abab"], "'x' must be encoded"),
        (TakeLog(), [1, -2, 2, 3], "'x' must be above -1"),
    ],
)
def test_values_that_a_step_cannot_take_are_named(step, values, message):
    with pytest.raises(InputError, match=message):
        output(cohort_of(x=values), step)


def test_only_a_step_given_a_rule_for_ties_speaks_of_them():
    assert "ties" not in str(ElasticNet())
    assert "ties: breslow" in str(ElasticNet(ties="breslow"))
