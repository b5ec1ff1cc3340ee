import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from helpers.evaluation.association import logistic_tests

GLM = json.loads((Path(__file__).parents[1] / "r" / "hgsc.json").read_text())["glm"]


def test_numbers_and_levels_match_glm():
    tests = logistic_tests(pd.DataFrame(GLM["clinical"]), np.array(GLM["event"], dtype=bool))
    for name, expected in GLM["p"].items():
        np.testing.assert_allclose(tests.loc[name].iloc[1:], expected, rtol=1e-6)


@pytest.mark.parametrize("values", [["b", "a", "b", "a", None], [1, 0, 1, 0, np.nan]])
def test_separation_has_a_likelihood_ratio_but_no_wald_test(values):
    event = np.array([True, False, True, False, True])
    patients, wald, ratio = logistic_tests(pd.DataFrame({"x": values}), event).loc["x"]
    assert patients == 4
    assert np.isnan(wald)
    assert ratio == pytest.approx(chi2.sf(8 * np.log(2), 1))


def test_a_constant_variable_has_no_test():
    tests = logistic_tests(pd.DataFrame({"x": [2, 2, 2]}), np.array([True, False, True]))
    assert tests.iloc[0, 1:].isna().all()
