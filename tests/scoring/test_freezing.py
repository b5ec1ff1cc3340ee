from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.outcomes import Survival
from helpers.errors import InputError
from helpers.models import transforms as t
from helpers.models.fitting import fit
from helpers.models.freezing import freeze
from helpers.models.recipe import clinical


def names(model, **wanted):
    return {p.name for p in model.predictors if wanted.items() <= dict(p).items()}


def test_the_examples_use_every_transform(examples):
    used = {type(step.transform) for e in examples.values() for step in e.model.operations}
    assert used | {t.Select} == set(get_args(t.Transform))


def test_predictions_equal_the_fitted_recipes(example):
    expected = example.fitted.frame(example.cohort)
    predicted = example.model.predict(example.patients)
    if "score" in expected:
        np.testing.assert_allclose(predicted[expected.columns], expected, rtol=0, atol=1e-10)
    else:
        shares = np.exp(expected).div(np.exp(expected).sum(axis=1), axis=0)
        np.testing.assert_allclose(predicted.filter(like="probability"), shares, rtol=0, atol=1e-10)
        assert predicted["predicted"].tolist() == expected.idxmax(axis=1).tolist()


def test_one_patient_alone_scores_as_in_a_batch(example):
    alone = [example.model.predict(example.patients.iloc[[row]]) for row in range(12)]
    together = example.model.predict(example.patients).iloc[:12]
    pd.testing.assert_frame_equal(pd.concat(alone), together, rtol=0, atol=1e-12)


def test_only_what_reaches_the_output_is_asked_for(examples):
    proteins = {f"protein:P{j}" for j in (3, 11, 70, 499)}
    assert names(examples["survival"].model) == proteins | {"plate"}
    model = examples["binary"].model
    assert names(model, role="predictor") == {
        "age",
        "CA125",
        "stage",
        "smoker",
        "rna:G4",
        "rna:G31",
    }
    assert names(model, role="reference") == {f"rna:G{j}" for j in (30, 32, 33, 34, 35)}
    assert names(model, imputed=True) == {"CA125", "stage"}


def test_a_null_model_gives_everyone_the_prevalence(examples):
    model = examples["null"].model
    assert model.predictors == ()
    assert "no predictor" in model.notes[0]
    assert model.predict(pd.DataFrame({"x": [1, 2]}))["probability"].tolist() == pytest.approx(
        [0.25] * 2
    )


@pytest.fixture
def thirteen(examples, given):
    """Hazard ratios 2, 1, 2 for events at 3, 1, 3; then ten with 1 censored at 9; one held out."""
    cohort = examples["binary"].cohort.take(np.arange(14))
    time = np.array([3, 1, 3, *[9] * 10, 2.0])
    cohort = replace(
        cohort,
        outcome=Survival(time, time < 9, "death", "years"),
        clinical=cohort.clinical.assign(x=[2, 1, 2, *[1] * 10, 1000]),
    )
    recipe = clinical("x").then(given(t.Log(np.e, 0), t.Linear.score(np.ones(1))))
    train = np.arange(13)
    fitted = fit(recipe, cohort, seed=0, train=train)
    return lambda **options: freeze(
        fitted, cohort, study="s", performance={}, train=train, **options
    )


def test_breslow_probabilities_by_hand(thirteen):
    predicted = thirteen(horizons=[4, 2]).predict(pd.DataFrame({"x": [2.0]})).iloc[0]
    assert predicted["probability_by_2_years"] == pytest.approx(1 - np.exp(-2 / 15))
    assert predicted["probability_by_4_years"] == pytest.approx(1 - np.exp(-2 * (1 / 15 + 2 / 14)))


def test_only_training_patients_are_described(thirteen):
    model = thirteen()
    assert (model.cohort.n_patients, model.cohort.n_events) == (13, 3)
    assert model.predictors[0].training_range == (1, 2)
    assert [horizon.time for horizon in model.outcome.horizons] == [1, 2, 3, 5]


@pytest.mark.parametrize("horizon", [0.5, 10])
def test_a_horizon_outside_the_follow_up_is_refused(thirteen, horizon):
    with pytest.raises(InputError, match=f"by {horizon} years"):
        thirteen(horizons=[horizon])


def test_the_file_holds_no_patients_value(examples):
    example = examples["binary"]
    text = example.model.to_json()
    assert not [age for age in example.cohort.clinical["age"] if str(age)[:7] in text]
    assert not [patient for patient in example.cohort.patients if f'"{patient}"' in text]
