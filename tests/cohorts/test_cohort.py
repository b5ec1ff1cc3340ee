from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Survival
from helpers.errors import InputError


def cohort(ids="abc", unit="days", genes="xy"):
    ids = list(ids)
    values = pd.DataFrame(1.0, ids[:0:-1], list(genes))
    return Cohort(
        name="".join(ids),
        kind="simulated",
        source="",
        outcome=Survival(np.arange(1.0, 4), np.array([True, False, True]), unit=unit),
        clinical=pd.DataFrame({"stage": pd.Categorical([*"213"], [*"321"])}, ids),
        flow=PatientFlow("All", 3),
        layers={"genes": Layer(values, "linear")},
    )


def test_a_layer_follows_the_patients_and_keeps_no_row_for_the_unassayed():
    assert list(cohort().layer("genes").values.index) == ["b", "c"]


def test_an_exclusion_is_counted_and_reaches_every_table():
    rest = cohort().exclude(np.array([False, True, False]), "Censored")
    assert rest.flow.table().loc["Censored"].tolist() == [1, 2]
    assert rest.outcome.time.tolist() == [1, 3]
    assert list(rest.layer("genes").values.index) == ["c"]


def test_pooling_keeps_shared_features_and_the_reference_level():
    pooled = replace(cohort(), validation={"v": cohort("def", genes="yz")}).pooled_with("v")
    assert list(pooled.layer("genes").values) == ["y"]
    assert pooled.column("stage").cat.categories[0] == "3"


@pytest.mark.parametrize(
    ("other", "message"),
    [(cohort("cde"), "'c' are in both"), (cohort("def", unit="years"), "time unit")],
)
def test_cohorts_that_cannot_be_pooled_are_refused(other, message):
    with pytest.raises(InputError, match=message):
        replace(cohort(), validation={"v": other}).pooled_with("v")


@pytest.mark.parametrize(("scale", "value"), [("log2", 5000), ("counts", -1), ("binary", 0.5)])
def test_values_that_contradict_the_scale_are_refused(scale, value):
    with pytest.raises(InputError, match=f"'TP53' of patient 'a' is {value}"):
        Layer(pd.DataFrame({"TP53": [value]}, ["a"]), scale)
