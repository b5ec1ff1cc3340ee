import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.cohorts.simulation import feature_names, patient_ids
from helpers.errors import InputError
from helpers.models.fitting import fit
from helpers.models.recipe import layer
from helpers.models.size_factors import NormaliseCounts

DESEQ2 = json.loads((Path(__file__).parents[1] / "r" / "hgsc.json").read_text())["deseq2"]


def normalised(counts, n_training):
    counts = np.array(counts, dtype=float)
    patients = patient_ids(len(counts))
    values = pd.DataFrame(counts, patients, feature_names(counts.shape[1], "G"))
    cohort = Cohort(
        name="libraries",
        kind="simulated",
        source="",
        outcome=Binary(np.arange(len(counts)) % 2 == 0),
        clinical=pd.DataFrame(index=patients),
        flow=PatientFlow("", len(counts)),
        layers={"mrna": Layer(values, "counts")},
    )
    recipe = layer("mrna").then(NormaliseCounts())
    return fit(recipe, cohort, seed=1, train=np.arange(n_training)).output.values


def test_a_case_worked_by_hand():
    # The reference is (2, 8, 18); the last gene has a zero, and so no say. Sizes: 1/2, 2 and 3.
    counts = [[1, 4, 9, 0], [4, 16, 36, 10], [6, 24, 900, 3]]
    expected = [[2, 8, 18, 0], [2, 8, 18, 5], [2, 8, 300, 1]]
    np.testing.assert_allclose(normalised(counts, 2), expected)


def test_training_and_new_libraries_match_deseq2():
    expected = np.array(DESEQ2["counts"]) / np.array(DESEQ2["size_factors"])[:, None]
    ours = normalised(DESEQ2["counts"], DESEQ2["n_training"])
    np.testing.assert_allclose(ours, expected, rtol=1e-10)


def test_a_new_library_changes_no_other():
    counts = np.array(DESEQ2["counts"])
    before = normalised(counts, 12)
    counts[-1] = counts[-1][::-1]
    np.testing.assert_array_equal(normalised(counts, 12)[:-1], before[:-1])


def test_libraries_with_no_gene_in_common_are_refused():
    with pytest.raises(InputError, match="No feature of layer 'mrna' has reads in every patient"):
        normalised([[0, 3], [5, 0]], 2)
