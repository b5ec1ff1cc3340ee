import numpy as np
import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.models.predictors import Predictor, find_columns


def test_order_case_spaces_and_layer_names_do_not_matter(examples):
    example = examples["binary"]
    patients = example.patients
    untidy = patients.assign(
        stage=patients["stage"].map(lambda level: f" {level.lower()} "),
        smoker=patients["smoker"].map({True: "Yes", False: "no"}),
        unrelated="x",
    )
    untidy = untidy.iloc[:, ::-1].rename(columns=lambda name: f" {name.split(':')[-1].swapcase()}")
    pd.testing.assert_frame_equal(example.model.predict(untidy), example.model.predict(patients))


def test_a_bare_name_is_not_shared_out():
    predictors = [
        Predictor(name="TP53", imputed=False),
        Predictor(name="rna:TP53", layer="rna", imputed=False),
        Predictor(name="rna:WT1", layer="rna", imputed=False),
    ]
    assert find_columns(predictors, ["wt1", "RNA:tp53", "tp53"]) == [2, 1, 0]
    assert find_columns(predictors, ["WT1", "rna:TP53", "TP53", "rna:WT1"]) == [2, 1, 3]
    with pytest.raises(InputError, match="no column for 'rna:TP53'"):
        find_columns(predictors, ["TP53", "WT1"])
    with pytest.raises(InputError, match="More than one column is named 'rna:WT1'"):
        find_columns(predictors, ["TP53", "rna:TP53", "WT1", "wt1"])


@pytest.mark.parametrize(
    ("name", "column", "value", "message"),
    [
        ("binary", "stage", "IIIC", "No training patient had that. The model knows 'I', 'II'"),
        ("binary", "stage", "IV", "No training patient"),  # a category, but nobody's
        ("binary", "age", np.nan, "no way to fill it in"),
        ("binary", "rna:G30", np.nan, "no way to fill it in"),
        ("binary", "CA125", "<0.5", "Give a number"),
        ("binary", "CA125", np.inf, "Give a number"),
        ("binary", "smoker", 2, "Give 0 or 1"),
        ("binary", "rna:G4", -1, "counts values of 0 or more"),
        ("stains", "stain:S0", 101, "percent values from 0 to 100"),
        ("survival", "plate", "Z", "never calibrated"),
        ("survival", "plate", None, "is empty"),
    ],
)
def test_a_value_that_cannot_be_scored_is_refused_by_name(examples, name, column, value, message):
    patients = examples[name].patients.astype(object)
    patients.loc["007", column] = value
    with pytest.raises(InputError, match=message) as refusal:
        examples[name].model.predict(patients)
    assert f"Column {column!r}" in str(refusal.value)
    assert "patient '007'" in str(refusal.value)


def test_what_was_filled_in_or_is_far_out_is_flagged(examples):
    example = examples["binary"]
    patients = example.patients.iloc[[0] * 5].assign(
        CA125=[21.5, np.nan, np.nan, 21.5, 9000],
        stage=["II", "II", None, "II", "II"],
        age=[60, 60, 60, 95, 6],
    )
    predicted = example.model.predict(patients)
    assert predicted["imputed"].tolist() == ["", "CA125", "CA125; stage", "", ""]
    assert predicted["out_of_range"].tolist() == ["", "", "", "", "age; CA125"]
    assert np.ptp(predicted["score"].iloc[:3]) < 1e-12


def test_no_training_patient_is_out_of_range(example):
    assert set(example.model.predict(example.patients)["out_of_range"]) == {""}


def test_counts_are_judged_on_the_log_scale():
    gene = Predictor(name="g", imputed=False, scale="counts", training_range=(99, 9_999))
    assert gene.plausible == pytest.approx((9, 99_999))
